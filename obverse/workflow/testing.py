"""Running behaviour tests on any classifier: the work of `obverse test`."""

from dataclasses import dataclass

from obverse.audit.behaviour import Outcomes, built_in_tests, cure_tests, run_behaviour_tests
from obverse.audit.options import MAX_FAILURES, TEST_ROWS
from obverse.cures.registry import cures_of
from obverse.errors import ObverseError, warn
from obverse.evaluation.scorer import Scorer
from obverse.io.columns import each_place, find_column, named_column
from obverse.io.examples import Examples, clean
from obverse.io.inputs import Inputs
from obverse.io.labels import single_label
from obverse.io.phrases import with_listed_phrases
from obverse.io.table import Table
from obverse.io.text_columns import read_text, text_columns
from obverse.records import Record
from obverse.spec import TrainSpec, names_of
from obverse.workflow.scorers import spec_of


@dataclass(frozen=True)
class Expectations:
    """What a classifier must do to pass.

    Attributes:
        max_failures: The share of each test's cases that may fail.
        strict: Whether the built-in tests can fail the build too.
        rows: The most texts to give each kind of change.
    """

    max_failures: float = MAX_FAILURES
    strict: bool = False
    rows: int = TEST_ROWS


def check_behaviour(
    scorer: Scorer, inputs: Inputs, spec: TrainSpec, expected: Expectations, built_in: bool = True
) -> Outcomes:
    """Run the tests of the cures that the user names and of the model's own, and built-in ones.

    Args:
        scorer: The classifier.
        inputs: The texts to make cases from, and pairs with labels as places among the model's.
        spec: Names the user's cures, and seeds the choice of texts and of changes.
        expected: What the classifier must do.
        built_in: Whether to run the built-in tests even if they cannot change the verdict.
    """
    texts, choice = inputs.training.texts, (expected.rows, spec.seed)
    if expected.rows < 1 or not any(texts):
        raise ObverseError("There is no text to make test cases from.")
    trained, given = spec_of(scorer), with_listed_phrases(spec).changed
    for name in set(given) & set(names_of("cure")):
        own = getattr(trained, name)
        trained = trained.but(**{name: own + given[name] if isinstance(own, list) else given[name]})
    cures = cures_of(trained, inputs)
    for problem in (problem for cure in cures for problem in cure.problems()):
        if problem.kind != "absent_phrase":  # the tests add what the texts lack
            warn(problem)
    tests = cure_tests(cures, texts, *choice)
    if expected.strict or built_in:
        tests += built_in_tests(texts, expected.strict, *choice)
    return run_behaviour_tests(scorer, tests, expected.max_failures)


def read_texts(
    table: Table, text: Record | None, label: str | None, usual: tuple[Record | None, str]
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
