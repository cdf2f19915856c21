"""Running behaviour tests on any classifier: the work of `obverse test`."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from obverse.cures.registry import cures_of
from obverse.errors import ObverseError
from obverse.evaluation.predictions import class_indices
from obverse.evaluation.scorer import Scorer
from obverse.io.examples import Examples, clean
from obverse.io.inputs import Inputs
from obverse.io.phrases import with_listed_phrases
from obverse.io.questions import NONE, each_label
from obverse.io.table import Table
from obverse.io.table_labels import find_labels, named_labels
from obverse.io.text_columns import read_text, text_columns
from obverse.model.trained import spec_of
from obverse.proof.answers import Answers
from obverse.proof.options import Expectations
from obverse.proof.outcomes import Outcomes
from obverse.proof.suite import all_cures, run_suite
from obverse.records import Record
from obverse.spec import TrainSpec


def check_behaviour(
    scorer: Scorer, inputs: Inputs, spec: TrainSpec, expected: Expectations, built_in: bool = True
) -> Outcomes:
    """Run the tests of the cures that the user names and of the model's own, and all the others.

    Args:
        scorer: The classifier.
        inputs: The texts, with any labels; and pairs, with labels as places among the model's.
        spec: Names the user's cures.
        expected: What the classifier must do.
        built_in: Whether to run the built-in tests even if they cannot change the verdict.
    """
    rows, given = inputs.training, with_listed_phrases(spec)
    labelled = {at: label for at, label in enumerate(rows.labels) if label != ""}
    known = dict(zip(labelled, class_indices(scorer, [*labelled.values()], rows.name), strict=True))
    labels = [known.get(at, NONE) for at in range(len(rows.texts))]
    cures = all_cures(spec_of(scorer), given)
    notes = doubts(given, rows)
    found = run_suite(Answers(scorer), rows.texts, labels, cures, expected, inputs.pairs, built_in)
    return replace(found, notes=[*notes, *found.notes])


def doubts(spec: TrainSpec, rows: Examples) -> list[str]:
    """What seems wrong with the cures that a `spec` names, for these `rows`."""
    cures = cures_of(spec, Inputs(Examples(rows.name, rows.texts)))
    return [str(problem) for cure in cures for problem in cure.problems()]


def label_names(rows: Examples) -> list[Any]:
    """The distinct labels of the `rows` that `read_texts` gives."""
    return sorted({name for label in set(rows.labels) - {""} for name in each_label(label)})


def guess_labels(table: Table, found: Examples) -> Examples | None:
    """The rows `found` in a `table`, with labels from the column that `evaluate` would take."""
    noticed = len(table.problems)
    with suppress(ObverseError):
        labels = find_labels(table, text_columns(table, found.text_column))
        if len(table.problems) == noticed:
            return read_texts(table, found.text_column, labels.name, (None, "label"))
    return None


def read_texts(
    table: Table, text: Record | None, label: str | None, usual: tuple[Record | None, str]
) -> Examples:
    """A table's texts, which need no labels. A row that has none gets an empty one.

    Args:
        table: The open table.
        text: The column that `--text` names, if any.
        label: The column that `--label` names, if any.
        usual: The text and label columns to take where none is named.
    """
    text_at = text_columns(table, text, usual[0])
    labels = named_labels(table, text_at, label, usual[1])
    name = labels.report().name if labels else usual[1]
    found = Examples(table.name, text_column=read_text(table.columns, text_at), label_column=name)
    for _, row in table.rows():
        if cell := clean(read_text(row, text_at)):
            found.texts.append(cell)
            found.labels.append(labels.of(row) if labels else "")
    return found
