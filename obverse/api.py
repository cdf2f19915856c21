"""`audit`, `test`, `evaluate` and `augment` for Python. `obverse` exports these functions."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from obverse.audit.behaviour import Outcomes
from obverse.audit.copies import Copier
from obverse.audit.findings import Audit
from obverse.audit.options import COPIES, MAX_FAILURES, TEST_ROWS, TOP
from obverse.errors import ObverseError
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT, Calls
from obverse.evaluation.scorer import Scorer
from obverse.fields import split_fields, two_fields
from obverse.hardware import Device, Precision
from obverse.io.examples import Examples, clean
from obverse.io.pairs import COLUMNS, collect_pairs, read_pairs
from obverse.model.arguments import as_text, as_texts
from obverse.model.scoring import score
from obverse.model.trained import Model
from obverse.pipeline.tracking.mlflow_scorer import load_mlflow_model
from obverse.task import Pair
from obverse.workflow.auditing import AuditOptions, audit_examples
from obverse.workflow.scorers import Loading, open_scorer, renamed, task_of
from obverse.workflow.testing import Expectations, check_behaviour

Texts = Iterable[str] | Iterable[tuple[str, str]]
"""A list or column of texts. Two fields are a list of tuples, or a data frame of two columns."""

GivenPairs = str | Path | Iterable[Sequence[Any] | Mapping[str, Any]] | None
"""A pairs file, or tuples or dicts of `text`, `label`, `revised` and `revised_label`."""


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
    """
    loading = Loading(device, precision, Calls(batch_size, timeout, fields))
    return renamed(open_scorer(model, labels, loading, load_mlflow_model), rename or {})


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
) -> Audit:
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
    """
    examples = _examples(texts, labels)
    scorer = _scorer_for(model, examples.text_column, list(examples.counts))
    descriptions = {str(label): text for label, text in (describe or {}).items()}
    options = AuditOptions(descriptions, _listed(terms), top, encoder, seed=seed)
    return audit_examples(scorer, examples, _pairs(pairs, scorer), options)


def run_tests(
    model: Any,
    texts: Texts,
    *,
    ignore: Iterable[str] = (),
    swap: Iterable[str] = (),
    pairs: GivenPairs = None,
    max_failures: float = MAX_FAILURES,
    strict: bool = False,
    rows: int = TEST_ROWS,
    seed: int = 0,
) -> Outcomes:
    """Run behaviour tests. The result's `passed` says whether all that gate have passed.

    Args:
        model: Anything that `load_scorer` takes or returns.
        texts: The texts to make cases from.
        ignore: Phrases whose adding or removing should not change a prediction.
        swap: Sets of terms whose swapping should not: `identity`, `gender`, `names`, or terms
            joined by commas.
        pairs: Pairs of either kind.
        max_failures: The share of each test's cases that may fail.
        strict: Whether the built-in tests, such as typing slips, gate too.
        rows: The most texts to give each kind of change.
        seed: Seeds the choice of texts and of changes.
    """
    rows_given, name = _texts(texts)
    scorer = _scorer_for(model, name)
    given = _listed(ignore), _listed(swap), _pairs(pairs, scorer)
    expected = Expectations(*given, max_failures, strict, rows, seed)
    return check_behaviour(scorer, rows_given, expected)


def evaluate_model(
    model: Any, texts: Texts, labels: Iterable[Any], *, groups: Iterable[Any] | None = None
) -> dict[str, Any]:
    """A classifier's scores, as `obverse evaluate --json` gives them.

    Args:
        model: Anything that `load_scorer` takes or returns.
        texts: The texts.
        labels: Their labels.
        groups: Each text's group, to also score each group by label.
    """
    examples = _examples(texts, labels, groups)
    return score(_scorer_for(model, examples.text_column, list(examples.counts)), examples)


def augment_rows(
    texts: Texts,
    labels: Iterable[Any],
    *,
    ignore: Iterable[str] = (),
    swap: Iterable[str] = (),
    copies: int = COPIES,
    seed: int = 0,
) -> tuple[list[Any], list[Any]]:
    """Texts and labels to train any model on: each row, followed by its counterfactual copies.

    Args:
        texts: The texts.
        labels: Their labels.
        ignore: Phrases that should not matter.
        swap: Sets of terms that should be interchangeable.
        copies: The most phrases to copy one text under.
        seed: Seeds the draws.
    """
    examples = _examples(texts, labels)
    copier = Copier(examples.texts, _listed(ignore), _listed(swap), copies, seed)
    rows = [
        (copy, label)
        for text, label in zip(examples.texts, examples.labels, strict=True)
        for copy in (text, *dict(copier.copies_of(text)))
    ]
    two = len(split_fields(examples.text_column)) > 1
    return [two_fields(text) if two else text for text, _ in rows], [label for _, label in rows]


def _listed(values: Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _is_missing(value: Any) -> bool:
    return value is None or str(value) == "<NA>" or value != value


def _texts(texts: Texts) -> tuple[list[str], str]:
    """The texts, and the name of their one or two columns."""
    if isinstance(texts, str):
        raise ObverseError("Give the texts as a list or as one column.")
    rows, name = as_texts(texts if hasattr(texts, "__len__") else list(texts))
    return list(map(clean, rows)), name


def _scorer_for(model: Any, text_column: str, labels: Sequence[Any] = ()) -> Scorer:
    fields = len(split_fields(text_column))
    scorer = load_scorer(model, labels=labels, fields=fields)
    if isinstance(scorer, Model) and scorer.fields != fields:
        raise ObverseError(f"The model reads {scorer.fields} text fields, and a row has {fields}.")
    return scorer


def _examples(texts: Texts, labels: Iterable[Any], groups: Iterable[Any] | None = None) -> Examples:
    """The rows that have both a text and a label."""
    rows, name = _texts(texts)
    columns = [rows, list(labels), *([] if groups is None else [list(groups)])]
    if len(lengths := {len(column) for column in columns}) > 1:
        raise ObverseError(f"The texts, labels and groups differ in length: {sorted(lengths)}.")
    examples = Examples("The data", text_column=name)
    for row, (text, label, *group) in enumerate(zip(*columns, strict=True)):
        if examples.add(row, text, "" if _is_missing(label) else label):
            examples.groups += map(str, group)
    if not examples.texts:
        raise ObverseError("No row has both a text and a label.")
    return examples


def _pairs(pairs: GivenPairs, scorer: Scorer) -> list[Pair]:
    if pairs is None:
        return []
    if isinstance(pairs, str | Path):
        found = read_pairs(pairs, scorer.labels, task_of(scorer).columns)
    else:
        found = collect_pairs("the pairs", enumerate(map(_pair_cells, pairs), 1), scorer.labels)
    if not found.both_kinds:
        raise ObverseError(f"There is no usable pair in {found.name}.")
    return found.both_kinds


def _pair_cells(pair: Sequence[Any] | Mapping[str, Any]) -> list[Any]:
    if isinstance(pair, Mapping):
        pair = [pair.get(name) for name in COLUMNS]
    if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) not in (3, 4):
        raise ObverseError(f"A pair is a tuple or a dict of {COLUMNS}, and not {pair!r:.80}.")
    text, label, revised, target, *_ = ("" if _is_missing(cell) else cell for cell in (*pair, None))
    return [as_text(text), label, as_text(revised), target]
