"""`audit`, `test`, `compare`, `evaluate` and `augment` for Python. `obverse` exports these."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from obverse.api.arguments import as_column, as_examples, as_pairs, as_production, as_texts
from obverse.api.results import AuditResult, BehaviourResult, ComparisonResult, EvaluationResult
from obverse.audit.cure_trial import try_cure
from obverse.audit.options import COPIES, TO_LABEL, TOP
from obverse.errors import ObverseError, ObverseWarning
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT, Calls
from obverse.evaluation.scorer import Scorer
from obverse.extras import require
from obverse.hardware import Device, Precision
from obverse.io.examples import Examples, clean
from obverse.io.inputs import Inputs
from obverse.io.phrases import with_listed_phrases
from obverse.io.questions import each_label
from obverse.model.scoring import score
from obverse.model.trained import Model, spec_of
from obverse.proof.gate import answers_of, compare
from obverse.proof.options import MAX_FAILURES, TEST_ROWS, TOLERANCE, Expectations
from obverse.proof.suite import without_cures
from obverse.records import fields_of
from obverse.spec import TrainSpec, names_of, python_parameters
from obverse.workflow.auditing import AuditOptions, audit_examples
from obverse.workflow.copies import Copier
from obverse.workflow.scorers import Loading, open_scorer, renamed
from obverse.workflow.testing import check_behaviour

Texts = Iterable[str] | Iterable[tuple[str, str]]
"""A list or column of texts. Two fields are a list of tuples, or a data frame of two columns."""

GivenPairs = str | Path | Iterable[Sequence[Any] | Mapping[str, Any]] | None
"""A pairs file, or tuples or dicts of `text`, `label`, `revised` and `revised_label`."""


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def takes_cures(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Spell out a function's `**cures` as the cures of `TrainSpec`, and refuse any other name."""
    *own, _ = signature(function).parameters.values()
    cures = python_parameters(names_of("cure", but=names_of("table")))
    whole = signature(function).replace(parameters=[*own, *cures])

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        whole.bind(*args, **kwargs)
        return function(*args, **kwargs)

    vars(call)["__signature__"] = whole
    return call


def load_scorer(
    model: Any,
    *,
    labels: Sequence[Any] = (),
    rename: Mapping[str, str] | None = None,
    batch_size: int = BATCH_SIZE,
    timeout: float | None = TIMEOUT,
    device: Device = "auto",
    precision: Precision = "auto",
    fields: int = 1,
    multi_label: bool = False,
) -> Scorer:
    """Any classifier as an object with `labels` and `predict_proba(texts)`.

    Args:
        model: An Obverse folder, a Hugging Face classifier's name or folder, an MLflow model's
            URI, a scoring server's URL, or `module:function`. Or a function that takes a list of
            texts and returns for each a dict from label to probability. Or a fitted `Classifier`
            or scikit-learn pipeline, or any other object with `labels` and `predict_proba`.
        labels: All the labels. Only an MLflow model that gives no probabilities needs them.
        rename: New names for some of the model's labels, by their old names.
        batch_size: The most texts in one call of a model that is not Obverse's.
        timeout: The seconds that one call of a function or a server may take, or None.
        device: Where an Obverse or Hugging Face model runs.
        precision: The number format of an Obverse model's encoder.
        fields: With 2, a model that is not Obverse's is given each text as a tuple of two fields.
        multi_label: Whether a function or a server gives each label a probability of its own.
    """
    loading = Loading(device, precision, Calls(batch_size, timeout, fields, multi_label))
    return renamed(open_scorer(model, labels, loading, _load_mlflow_model), rename or {})


def audit_model(
    model: Any,
    texts: Texts,
    labels: Iterable[Any],
    *,
    describe: Mapping[Any, str] | None = None,
    terms: Iterable[str] = (),
    pairs: GivenPairs = None,
    top: int = TOP,
    encoder: str | None = None,
    seed: int = 0,
    production: Texts | str | Path | None = None,
    production_labels: Iterable[Any] | None = None,
    to_label: int = TO_LABEL,
) -> AuditResult:
    """Find the phrases that a classifier leans on. The result's `shortcuts` lists the bad ones.

    Args:
        model: Anything that `load_scorer` takes or returns.
        texts: Texts, best those that it was trained on.
        labels: Their labels.
        describe: What labels mean, for those whose names do not say.
        terms: Phrases to measure even if no text holds them.
        pairs: Pairs of either kind, which show what the label depends on.
        top: How many phrases to list.
        encoder: The sentence encoder that compares phrases with the labels' meanings.
        seed: Seeds the choice of rows.
        production: Texts from production, or a file of them. The result's `production` then says
            whether they differ, and with labels, how accurate the classifier is there.
        production_labels: The label of each of those texts, with None where it has none.
        to_label: How many of them to choose for labelling, as `production.to_label`.
    """
    examples = _examples(texts, labels)
    scorer, rows = (
        _scorer_for(model, examples),
        as_production(production, production_labels, examples),
    )
    for problem in rows.problems if rows else ():
        warnings.warn(str(problem), ObverseWarning, 2)
    asked = [terms] if isinstance(terms, str) else list(terms)
    spec = TrainSpec.of(describe=describe, seed=seed)
    options = AuditOptions(spec, asked, top, encoder, None, rows, max(0, to_label))
    found = audit_examples(scorer, examples, _inputs(examples, pairs, scorer).every_pair, options)
    return AuditResult(found, try_cure(found, examples, rows, spec))


@takes_cures
def run_tests(
    model: Any,
    texts: Texts,
    labels: Iterable[Any] | None = None,
    *,
    pairs: GivenPairs = None,
    max_failures: float = MAX_FAILURES,
    min_accuracy: float | None = None,
    strict: bool = False,
    rows: int = TEST_ROWS,
    seed: int = 0,
    **cures: Any,
) -> BehaviourResult:
    """Run behaviour tests. What it returns has `passed`, and `result`, which says why not.

    Args:
        model: Anything that `load_scorer` takes or returns.
        texts: The texts to make cases from.
        labels: Their labels, if they have any. The model must then beat chance.
        pairs: Pairs of either kind.
        max_failures: The share of each test's cases that may fail.
        min_accuracy: The share of the labelled texts to get right, in place of beating chance.
        strict: Whether the built-in tests, such as typing slips, are required too.
        rows: The most texts to give each kind of change.
        seed: Seeds the choice of texts and of changes.
        cures: What should not change a prediction, such as `ignore` and `swap`, as in `train`.
    """
    given, name = as_texts(texts)
    known = [] if labels is None else as_column(labels, "labels")
    if labels is not None and len(known) != len(given):
        raise ObverseError(f"There are {len(given)} texts and {len(known)} labels.")
    examples = Examples("the texts", list(map(clean, given)), known, text_column=name)
    scorer, spec = _scorer_for(model, examples), TrainSpec.of(seed=seed, **cures)
    expected = Expectations(max_failures, strict, rows, min_accuracy, seed=spec.seed)
    inputs = _inputs(examples, pairs, scorer)
    return BehaviourResult(check_behaviour(scorer, inputs, spec, expected))


@takes_cures
def compare_models(
    old: Any,
    new: Any,
    texts: Texts,
    labels: Iterable[Any],
    *,
    groups: Iterable[Any] | None = None,
    tolerance: float = TOLERANCE,
    retire: Iterable[str] = (),
    pairs: GivenPairs = None,
    max_failures: float = MAX_FAILURES,
    min_accuracy: float | None = None,
    strict: bool = False,
    rows: int = TEST_ROWS,
    seed: int = 0,
    **cures: Any,
) -> ComparisonResult:
    """May the new model replace the old one? What it returns has `passed` and `reasons`.

    Args:
        old: The model in use, as anything that `load_scorer` takes or returns.
        new: The model that is to replace it.
        texts: Texts that neither was trained on.
        labels: Their labels.
        groups: Each text's group, to also judge each group.
        tolerance: The points of accuracy that the new model may lose.
        retire: The names of tests of the old model's that no longer apply.
        pairs: As for `run_tests`, as are `max_failures`, `min_accuracy`, `strict` and `rows`.
        seed: Seeds the choice of texts and of changes.
        cures: What the new model was cured of, such as `ignore`, if it does not record that.
    """
    examples, spec = _examples(texts, labels, groups), TrainSpec.of(seed=seed, **cures)
    scorers = [_scorer_for(model, examples) for model in (old, new)]
    before, after = answers_of(scorers, [examples])
    expected = Expectations(max_failures, strict, rows, min_accuracy, tolerance, spec.seed)
    inherited = without_cures(spec_of(scorers[0]), [retire] if isinstance(retire, str) else retire)
    given = as_pairs(pairs, after.labels, examples.columns)
    added = with_listed_phrases(spec)
    return ComparisonResult(compare(before, after, [examples], expected, added, inherited, given))


def evaluate_model(
    model: Any, texts: Texts, labels: Iterable[Any], *, groups: Iterable[Any] | None = None
) -> EvaluationResult:
    """A classifier's scores, as `obverse evaluate --json` gives them.

    Args:
        model: Anything that `load_scorer` takes or returns.
        texts: The texts.
        labels: Their labels.
        groups: Each text's group, to also score each group by label.
    """
    examples = _examples(texts, labels, groups)
    return EvaluationResult(score(_scorer_for(model, examples), examples))


@takes_cures
def augment_rows(
    texts: Texts,
    labels: Iterable[Any],
    *,
    copies: int = COPIES,
    seed: int = 0,
    **cures: Any,
) -> tuple[list[Any], list[Any]]:
    """Texts and labels to train any model on: each row, followed by its counterfactual copies.

    Args:
        texts: The texts.
        labels: Their labels.
        copies: The most phrases to copy one text under.
        seed: Seeds the draws.
        cures: What should not matter, such as `ignore` and `swap`, as in `train`.
    """
    examples = _examples(texts, labels)
    copier = Copier(TrainSpec.of(seed=seed, **cures), Inputs(examples), copies)
    classes, rows = list(examples.counts), []
    for text, label in zip(examples.texts, examples.classes.tolist(), strict=True):
        made = [(new, label if y is None else y) for new, y, _ in copier.copies_of(text, label)]
        rows += [(text, label), *made]
    return [text for text, _ in rows], [classes[label] for _, label in rows]


def _load_mlflow_model(*arguments: Any) -> Any:
    require("An MLflow model", "mlflow")
    from obverse.pipeline.tracking.mlflow_scorer import load_mlflow_model

    return load_mlflow_model(*arguments)


def _scorer_for(model: Any, examples: Examples) -> Scorer:
    fields = len(fields_of(examples.text_column))
    labels = list({y: None for row in examples.labels for y in each_label(row) if y != ""})
    scorer = load_scorer(model, labels=labels, fields=fields, multi_label=examples.multi_label)
    if isinstance(scorer, Model) and scorer.fields != fields:
        raise ObverseError(f"The model reads {scorer.fields} text fields, and a row has {fields}.")
    return scorer


def _examples(texts: Texts, labels: Iterable[Any], groups: Iterable[Any] | None = None) -> Examples:
    """The rows that have both a text and a label."""
    examples = as_examples(texts, list(labels), groups)
    if not examples.texts:
        raise ObverseError("No row has both a text and a label.")
    return examples


def _inputs(examples: Examples, pairs: GivenPairs, scorer: Scorer) -> Inputs:
    """The `examples`, and the `pairs` with their labels as places among those of the `scorer`."""
    columns = scorer.columns if isinstance(scorer, Model) else examples.columns
    inputs = Inputs(examples, as_pairs(pairs, scorer.labels, columns))
    if pairs is not None and not inputs.every_pair:
        raise ObverseError("There is no usable pair among those that were given.")
    return inputs
