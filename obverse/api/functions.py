"""`audit`, `test`, `compare`, `evaluate` and `augment` for Python. `obverse` exports these."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from obverse.api.arguments import as_pairs, as_production
from obverse.api.labels import as_matrix
from obverse.api.results import AuditResult, BehaviourResult, ComparisonResult, EvaluationResult
from obverse.api.rows import GivenRows
from obverse.api.scorers import Task, task_of
from obverse.audit.cure_trial import try_cure
from obverse.audit.options import COPIES, TO_LABEL, TOP
from obverse.errors import ObverseError, ObverseWarning
from obverse.evaluation.scorer import questions_of
from obverse.io.inputs import Inputs
from obverse.io.phrases import with_listed_phrases
from obverse.model.scoring import score
from obverse.model.trained import Model, spec_of
from obverse.proof.gate import answers_of, compare
from obverse.proof.options import MAX_FAILURES, TEST_ROWS, TOLERANCE, Expectations
from obverse.proof.suite import without_cures
from obverse.spec import TrainSpec, names_of, python_parameters
from obverse.workflow.auditing import AuditOptions, audit_examples
from obverse.workflow.copies import Copier
from obverse.workflow.testing import check_behaviour

Texts = Iterable[str] | Iterable[tuple[str, str]]
"""A list or column of texts, or a data frame. Two fields are a list of tuples, or two columns."""

Labels = Iterable[Any] | str | None
"""One for each text, or the name of their column. Many a row are lists, or a matrix of 0 and 1."""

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


def audit_model(
    model: Any,
    texts: Texts,
    labels: Labels = None,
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
    multi_label: bool = False,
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
        multi_label: Whether a row may have any number of labels, if no argument shows that.
    """
    task = task_of([model], texts, labels, None, multi_label)
    [scorer], examples = task.scorers, task.examples
    rows = as_production(
        production, production_labels, examples, questions_of(scorer), task.columns
    )
    for problem in rows.problems if rows else ():
        warnings.warn(str(problem), ObverseWarning, 2)
    asked = [terms] if isinstance(terms, str) else list(terms)
    spec = TrainSpec.of(describe=describe, seed=seed)
    options = AuditOptions(spec, asked, top, encoder, None, rows, max(0, to_label))
    found = audit_examples(scorer, examples, _inputs(task, pairs).every_pair, options)
    return AuditResult(found, try_cure(found, examples, rows, spec))


@takes_cures
def run_tests(
    model: Any,
    texts: Texts,
    labels: Labels = None,
    *,
    pairs: GivenPairs = None,
    max_failures: float = MAX_FAILURES,
    min_accuracy: float | None = None,
    strict: bool = False,
    rows: int = TEST_ROWS,
    seed: int = 0,
    multi_label: bool = False,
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
        multi_label: As for `audit_model`.
        cures: What should not change a prediction, such as `ignore` and `swap`, as in `train`.
    """
    task = task_of([model], texts, labels, None, multi_label, needs_labels=False)
    spec = TrainSpec.of(seed=seed, **cures)
    expected = Expectations(max_failures, strict, rows, min_accuracy, seed=spec.seed)
    inputs = _inputs(task, pairs)
    return BehaviourResult(check_behaviour(task.scorers[0], inputs, spec, expected))


@takes_cures
def compare_models(
    old: Any,
    new: Any,
    texts: Texts,
    labels: Labels = None,
    *,
    groups: Labels = None,
    tolerance: float = TOLERANCE,
    retire: Iterable[str] = (),
    pairs: GivenPairs = None,
    max_failures: float = MAX_FAILURES,
    min_accuracy: float | None = None,
    strict: bool = False,
    rows: int = TEST_ROWS,
    seed: int = 0,
    multi_label: bool = False,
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
        multi_label: As for `audit_model`.
        cures: What the new model was cured of, such as `ignore`, if it does not record that.
    """
    spec = TrainSpec.of(seed=seed, **cures)
    scorers, examples, _ = task_of([old, new], texts, labels, groups, multi_label)
    before, after = answers_of(scorers, [examples])
    expected = Expectations(max_failures, strict, rows, min_accuracy, tolerance, spec.seed)
    inherited = without_cures(spec_of(scorers[0]), [retire] if isinstance(retire, str) else retire)
    given = as_pairs(pairs, after.questions, examples.columns)
    added = with_listed_phrases(spec)
    return ComparisonResult(compare(before, after, [examples], expected, added, inherited, given))


def evaluate_model(
    model: Any,
    texts: Texts,
    labels: Labels = None,
    *,
    groups: Labels = None,
    multi_label: bool = False,
) -> EvaluationResult:
    """A classifier's scores, as `obverse evaluate --json` gives them.

    Args:
        model: Anything that `load_scorer` takes or returns.
        texts: The texts.
        labels: Their labels.
        groups: Each text's group, to also score each group by label.
        multi_label: As for `audit_model`.
    """
    [scorer], examples, _ = task_of([model], texts, labels, groups, multi_label)
    return EvaluationResult(score(scorer, examples))


@takes_cures
def augment_rows(
    texts: Texts,
    labels: Labels = None,
    *,
    copies: int = COPIES,
    seed: int = 0,
    multi_label: bool = False,
    **cures: Any,
) -> tuple[list[Any], Any]:
    """Texts and labels to train any model on: each row, followed by its counterfactual copies.

    Args:
        texts: The texts.
        labels: Their labels.
        copies: The most phrases to copy one text under.
        seed: Seeds the draws.
        multi_label: As for `audit_model`.
        cures: What should not matter, such as `ignore` and `swap`, as in `train`.
    """
    given = GivenRows.of(texts, labels)
    examples = given.labelled(multi_label or given.has_many_labels)
    copier = Copier(TrainSpec.of(seed=seed, **cures), Inputs(examples), copies)
    questions, rows = examples.questions, []
    for text, label in zip(
        examples.texts, questions.indices(examples.labels, "labels"), strict=True
    ):
        made = [(new, label if y is None else y) for new, y, _ in copier.copies_of(text, label)]
        rows += [(text, label), *made]
    named = [questions.name(label) for _, label in rows]
    if questions.multi_label:
        columns = given.matrix_columns()
        return [text for text, _ in rows], as_matrix(named, columns) if columns else list(
            map(list, named)
        )
    return [text for text, _ in rows], named


def _inputs(task: Task, pairs: GivenPairs) -> Inputs:
    """The rows of a `task`, and the `pairs` with their labels as its classifier numbers them."""
    [scorer], examples = task.scorers, task.examples
    columns = scorer.columns if isinstance(scorer, Model) else examples.columns
    inputs = Inputs(examples, as_pairs(pairs, questions_of(scorer), columns))
    if pairs is not None and not inputs.every_pair:
        raise ObverseError("There is no usable pair among those that were given.")
    return inputs
