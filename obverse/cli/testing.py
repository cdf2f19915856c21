"""The command `test`."""

# ruff: noqa: PT028  (the command is not a pytest test)

import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from obverse.audit.options import MAX_FAILURES, TEST_ROWS
from obverse.cli.any_model import (
    AnyModel,
    BatchSize,
    GivenModel,
    Rename,
    Timeout,
    given_pairs,
    guard_report,
    write_report,
)
from obverse.cli.choices import CURES, MACHINE, TABLE, takes
from obverse.cli.options import AsJson, File, print_json
from obverse.errors import ObverseError, warn
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.io import limits
from obverse.io.options import TableOptions
from obverse.records import quoted_columns
from obverse.spec import TrainSpec


@takes(*CURES, *TABLE, "seed", *MACHINE)
def test(
    spec: TrainSpec,
    model: AnyModel,
    file: File,
    max_failures: Annotated[
        float, Option(min=0, max=1, metavar="SHARE", help="Of each test's cases, from 0 to 1.")
    ] = MAX_FAILURES,
    strict: Annotated[
        bool, Option("--strict", help="Require the built-in tests too, such as typing slips.")
    ] = False,
    as_json: AsJson = False,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the results as JUnit XML.")
    ] = None,
    rows: Annotated[
        int, Option(min=1, metavar="N", help="The most texts to give each kind of change.")
    ] = TEST_ROWS,
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Test that predictions change only as they should. Exits with 1 if a required test fails."""
    from obverse.evaluation.predictions import class_indices, classes_in_file
    from obverse.io.inputs import Inputs
    from obverse.io.messages import counted
    from obverse.io.table import open_table
    from obverse.report.behaviour import failure_lines, junit_xml, outcome_facts, outcome_grid
    from obverse.report.terminal import print_grid
    from obverse.workflow.testing import Expectations, check_behaviour, read_texts

    guard_report(junit, "--junit", model, [file, *spec.paths()])
    column, label = spec.text_column, spec.label
    given = GivenModel(model, rename, batch_size, timeout, spec)
    usual = given.columns[0] or (None if column else "text"), given.columns[1] or "label"
    wanted = column or usual[0] or "text"
    saved_as = TableOptions.of(spec, lines=isinstance(wanted, str))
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
    scorer = given.scorer(found.labels)
    # The tests need no labels, but labels that the model lacks show a wrong model or file.
    class_indices(scorer, found.labels, found.name)
    classes = classes_in_file(scorer, found.labels, found.name)
    inputs = Inputs(found, given_pairs(spec, classes, found.columns))
    if spec.pairs and not inputs.every_pair:
        raise ObverseError(f"{spec.pairs} has no usable pair to test.")
    outcomes = check_behaviour(scorer, inputs, spec, Expectations(max_failures, strict, rows))
    if junit:
        write_report(junit, junit_xml(outcomes))
    if as_json:
        print_json(outcome_facts(outcomes))
    else:
        print_grid(outcome_grid(outcomes))
        print(*failure_lines(outcomes), sep="\n")
    if not outcomes.passed:
        raise Exit(1)
