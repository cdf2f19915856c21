"""Running behaviour tests on any classifier: the work of `obverse test`."""

from collections.abc import Sequence
from dataclasses import dataclass

from obverse.audit.behaviour import Outcomes, built_in_tests, requested_tests, run_behaviour_tests
from obverse.audit.options import MAX_FAILURES, TEST_ROWS
from obverse.errors import ObverseError, warn
from obverse.evaluation.scorer import Scorer
from obverse.io.columns import each_place, find_column, named_column
from obverse.io.examples import Examples, clean
from obverse.io.labels import single_label
from obverse.io.table import Table
from obverse.io.text_columns import read_text, text_columns
from obverse.language.identification import mostly_english
from obverse.language.word_sets import BUILT_IN
from obverse.task import Pair
from obverse.workflow.scorers import task_of


@dataclass(frozen=True)
class Expectations:
    """What a classifier must do to pass.

    Attributes:
        ignore: Phrases that should not matter, beside those that the model was trained to ignore.
        swap: Sets of terms that should be interchangeable, likewise.
        pairs: Pairs of either kind, with labels as places among the classifier's.
        max_failures: The share of each test's cases that may fail.
        strict: Whether the built-in tests gate too.
        rows: The most texts to give each kind of change.
        seed: Seeds the choice of texts and of changes.
    """

    ignore: Sequence[str] = ()
    swap: Sequence[str] = ()
    pairs: Sequence[Pair] = ()
    max_failures: float = MAX_FAILURES
    strict: bool = False
    rows: int = TEST_ROWS
    seed: int = 0


def check_behaviour(
    scorer: Scorer, texts: Sequence[str], expected: Expectations, gating_only: bool = False
) -> Outcomes:
    """Run the tests that the user and the model's task ask for, and the built-in ones.

    Args:
        scorer: The classifier.
        texts: The texts to make cases from.
        expected: What it must do.
        gating_only: Whether to leave out the tests that cannot change the verdict.
    """
    if expected.rows < 1 or not any(map(str.strip, texts)):
        raise ObverseError("There is no text to make test cases from.")
    task, choice = task_of(scorer), (expected.rows, expected.seed)
    ignore, swap = [*task.ignore, *expected.ignore], [*task.swap, *expected.swap]
    if (english := [s for s in swap if s.strip().lower() in BUILT_IN]) and not mostly_english(
        texts
    ):
        warn(
            f"most texts are not in English, and --swap {english[0]} knows English only. Give your "
            "own terms, joined by commas."
        )
    tests = requested_tests(texts, ignore, swap, expected.pairs, *choice)
    if expected.strict or not gating_only:
        tests += built_in_tests(texts, expected.strict, *choice)
    return run_behaviour_tests(scorer, tests, expected.max_failures)


def read_texts(
    table: Table, text: str | None, label: str | None, usual: tuple[str | None, str]
) -> Examples:
    """A table's texts, which need no labels. `labels` holds each distinct one that it has.

    Args:
        table: The open table.
        text: The column that `--text` names, if any.
        label: The column that `--label` names, if any.
        usual: The text and label columns to take where none is named.
    """
    text_at = text_columns(table, text, usual[0])
    label_at = named_column(table, label, "--label") if label else find_column(table, usual[1])
    found = Examples(
        table.name, text_column=read_text(table.columns, text_at), label_column=label or usual[1]
    )
    labels = set()
    for _, row in table.rows():
        if cell := clean(read_text(row, text_at)):
            found.texts.append(cell)
            labels.add(
                ""
                if label_at in (None, *each_place(text_at))
                else single_label(row[label_at or 0]).strip()
            )
    found.labels = sorted(labels - {""})
    return found
