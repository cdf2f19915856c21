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
    Seed,
    Timeout,
    given_pairs,
    guard_report,
    write_report,
)
from obverse.cli.guidance import Ignore, IgnoreFile, Swap, ignored_phrases
from obverse.cli.options import (
    AsJson,
    DeviceName,
    Encoding,
    File,
    Label,
    NoHeader,
    PairsFile,
    PrecisionName,
    Text,
    print_json,
)
from obverse.errors import ObverseError, warn
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.fields import join_columns, quoted_columns, split_fields
from obverse.io.limits import LABELLED_ROWS
from obverse.io.options import TableOptions


def test(
    model: AnyModel,
    file: File,
    ignore: Ignore = None,
    ignore_file: IgnoreFile = None,
    swap: Swap = None,
    pairs: PairsFile = None,
    max_failures: Annotated[
        float, Option(min=0, max=1, metavar="SHARE", help="Of each test's cases, from 0 to 1.")
    ] = MAX_FAILURES,
    strict: Annotated[
        bool, Option("--strict", help="Let the built-in tests, such as typing slips, gate too.")
    ] = False,
    as_json: AsJson = False,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the results as JUnit XML.")
    ] = None,
    rows: Annotated[
        int, Option(min=1, metavar="N", help="The most texts to give each kind of change.")
    ] = TEST_ROWS,
    text: Text = None,
    label: Label = None,
    no_header: NoHeader = False,
    encoding: Encoding = None,
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
    seed: Seed = 0,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
) -> None:
    """Test that predictions change only when they should. Exits with 1 if a gating test fails."""
    from obverse.evaluation.predictions import class_indices, classes_in_file
    from obverse.io.messages import counted
    from obverse.io.table import open_table
    from obverse.report.behaviour import failure_lines, junit_xml, outcome_facts, outcome_grid
    from obverse.report.terminal import print_grid
    from obverse.workflow.testing import Expectations, check_behaviour, read_texts

    guard_report(junit, "--junit", model, [file, pairs, ignore_file])
    phrases = ignored_phrases(ignore, ignore_file)
    column = join_columns(text)
    given = GivenModel(model, rename, batch_size, timeout, device, precision, column)
    usual = given.columns[0] or (None if column else "text"), given.columns[1] or "label"
    wanted = column or usual[0] or "text"
    saved_as = TableOptions(not no_header, encoding, lines=len(split_fields(wanted)) == 1)
    with open_table(file, wanted, label, most_rows=LABELLED_ROWS, saved_as=saved_as) as table:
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
    columns = found.text_column, found.label_column
    read = given_pairs(pairs, classes, columns, TableOptions(encoding=encoding))
    if pairs and not read:
        raise ObverseError(f"{pairs} has no usable pair to test.")
    expected = Expectations(phrases, swap or (), read, max_failures, strict, rows, seed)
    outcomes = check_behaviour(scorer, found.texts, expected)
    if junit:
        write_report(junit, junit_xml(outcomes))
    if as_json:
        print_json(outcome_facts(outcomes))
    else:
        print_grid(outcome_grid(outcomes))
        print(*failure_lines(outcomes), sep="\n")
    if not outcomes.passed:
        raise Exit(1)
