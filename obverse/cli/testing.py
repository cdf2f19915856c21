"""The command `test`."""

# ruff: noqa: PT028  (the command is not a pytest test)

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from obverse.cli.any_model import (
    AnyModel,
    BatchSize,
    GivenModel,
    Rename,
    Timeout,
    guard_report,
    pairs_to_test,
    write_report,
)
from obverse.cli.choices import CURES, MACHINE, TABLE, takes
from obverse.cli.options import AsJson, File, print_json
from obverse.errors import ObverseError, warn
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.io import limits
from obverse.proof.options import MAX_FAILURES, TEST_ROWS
from obverse.records import quoted_columns
from obverse.spec import TrainSpec

_NO_LABELS = "No column has the model's labels, so accuracy is not tested. --label names one."

MaxFailures = Annotated[
    float, Option(min=0, max=1, metavar="SHARE", help="Of each test's cases, from 0 to 1.")
]
MinAccuracy = Annotated[
    float | None,
    Option(min=0, max=1, metavar="SHARE", help="From 0 to 1. By default, it must beat chance."),
]
Strict = Annotated[
    bool, Option("--strict", help="Require the built-in tests too, such as typing slips.")
]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Also write the results as JUnit XML.")]
Rows = Annotated[
    int, Option(min=1, metavar="N", help="The most texts to give each kind of change.")
]


@takes(*CURES, *TABLE, "seed", *MACHINE)
def test(
    spec: TrainSpec,
    model: AnyModel,
    file: File,
    max_failures: MaxFailures = MAX_FAILURES,
    min_accuracy: MinAccuracy = None,
    strict: Strict = False,
    as_json: AsJson = False,
    junit: Junit = None,
    rows: Rows = TEST_ROWS,
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Test a model. Exits with 1 if it fails, and with 2 if there is too little evidence."""
    from obverse.evaluation.predictions import class_indices, own_questions
    from obverse.io.inputs import Inputs
    from obverse.io.messages import counted
    from obverse.io.table import open_table
    from obverse.proof.options import Expectations
    from obverse.report.behaviour import failure_lines, junit_cases, outcome_facts, outcome_grid
    from obverse.report.junit import junit_xml
    from obverse.report.terminal import print_grid
    from obverse.workflow.testing import check_behaviour, guess_labels, label_names, read_texts

    guard_report(junit, "--junit", model, [file, *spec.paths()])
    column, label = spec.text_column, spec.label
    given = GivenModel(model, rename, batch_size, timeout, spec)
    usual = given.columns[0] or (None if column else "text"), given.columns[1] or "label"
    wanted = column or usual[0] or "text"
    saved_as = replace(given.saved_as, lines=isinstance(wanted, str))
    with open_table(
        file, wanted, label, most_rows=limits.LABELLED_ROWS, saved_as=saved_as
    ) as table:
        found = read_texts(table, column, label, usual)
        print(
            f"Read {table.name} ({table.description}): {counted(len(found.texts), 'text')} in "
            f"{quoted_columns(found.text_column)}.",
            file=sys.stderr,
        )
        for problem in table.problems:
            warn(problem)
        guessed = None if set(found.labels) - {""} else guess_labels(table, found)
    if guessed:  # a column such as `topic` may only look like the labels
        with suppress(ObverseError):
            labels = label_names(guessed)
            class_indices(given.scorer(labels), labels, guessed.name)
            found = guessed
    labels = label_names(found)
    said = f"Labels are in {found.label_column!r}." if labels else _NO_LABELS
    print(said, file=sys.stderr)
    scorer = given.scorer(labels)
    questions = own_questions(scorer, labels, found.name)
    inputs = Inputs(found, pairs_to_test(spec, questions, found.columns))
    expected = Expectations(max_failures, strict, rows, min_accuracy, seed=spec.seed)
    outcomes = check_behaviour(scorer, inputs, spec, expected)
    for note in outcomes.notes:
        warn(note)
    if junit:
        write_report(junit, junit_xml(junit_cases(outcomes)))
    if as_json:
        print_json(outcome_facts(outcomes))
    else:
        print_grid(outcome_grid(outcomes))
        print(*failure_lines(outcomes), sep="\n")
    if not outcomes.passed:
        raise Exit(1 if outcomes.failed else 2)
