"""The command `compare`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from obverse.cli.any_model import (
    BatchSize,
    GivenModel,
    Rename,
    Timeout,
    guard_report,
    pairs_to_test,
    write_report,
)
from obverse.cli.choices import CURES, MACHINE, TABLE, takes
from obverse.cli.options import AsJson, print_json
from obverse.cli.testing import Junit, MaxFailures, MinAccuracy, Rows, Strict
from obverse.errors import ObverseError, warn
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.proof.options import MAX_FAILURES, TEST_ROWS, TOLERANCE, Expectations
from obverse.records import fields_of
from obverse.spec import TrainSpec

if TYPE_CHECKING:
    from obverse.proof.gate import Comparison

Tolerance = Annotated[
    float,
    Option(min=0, max=100, metavar="POINTS", help="The accuracy that the new model may lose."),
]

_ROWS_PRINTED = 5


@takes(*CURES, *TABLE, "seed", *MACHINE)
def compare(
    spec: TrainSpec,
    old: Annotated[str, Argument(metavar="OLD", help="The model in use: any MODEL of `audit`.")],
    new: Annotated[str, Argument(metavar="NEW", help="The model that is to replace it.")],
    files: Annotated[list[str], Argument(metavar="FILE...", help="Labelled test files.")],
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Also judge each value of this column.")
    ] = None,
    tolerance: Tolerance = TOLERANCE,
    retire: Annotated[
        list[str] | None,
        Option(metavar="TEST", help="A test of OLD's to drop, by its name. May be repeated."),
    ] = None,
    trained_on: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Training rows, to leave out of FILE. May be repeated."),
    ] = None,
    max_failures: MaxFailures = MAX_FAILURES,
    min_accuracy: MinAccuracy = None,
    strict: Strict = False,
    rows: Rows = TEST_ROWS,
    as_json: AsJson = False,
    junit: Junit = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Also write Markdown, for a pull request.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML page.")] = None,
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Say whether NEW may replace OLD. Exits with 1 if it may not."""
    from obverse.io.examples import read_examples
    from obverse.io.inputs import refuse_untrainable
    from obverse.io.phrases import with_listed_phrases
    from obverse.io.problems import reading_problems, without_seen_rows
    from obverse.model.trained import spec_of
    from obverse.proof import gate
    from obverse.proof.suite import all_cures, without_cures
    from obverse.report import comparison as shown
    from obverse.report.terminal import describe_examples
    from obverse.workflow.testing import doubts

    outputs = {"--junit": junit, "--markdown": markdown, "--report": report}
    paths = [out.resolve() for out in outputs.values() if out]
    if len(set(paths)) < len(paths):
        raise ObverseError("--junit, --markdown and --report each need a file of their own.")
    for flag, out in outputs.items():
        for name in (old, new):
            guard_report(out, flag, name, [*files, *(trained_on or ()), *spec.paths()])
    given = [GivenModel(name, rename, batch_size, timeout, spec) for name in (old, new)]
    usual = next((one.columns for one in given[::-1] if one.columns[0]), (None, None))
    if not spec.text and isinstance(usual[0], tuple):  # a function is then given both fields too
        for one in given:
            one.expect(fields=2)
    own = {one.columns[0] for one in given} - {None}
    if len({len(fields_of(one)) for one in (spec.text_column, *own) if one}) > 1:
        raise ObverseError("OLD, NEW and --text disagree on whether a row has two text fields.")
    if not spec.text and len(own) > 1:
        warn(f"OLD and NEW were trained on different text columns. Both now read {usual[0]!r}.")
    columns, saved_as, tests = (spec.text_column, spec.label), GivenModel.saved_for(given), []
    seen = [read_examples(f, *columns, usual=usual, saved_as=saved_as) for f in trained_on or ()]
    for file in dict.fromkeys(files):
        test = read_examples(file, *columns, group, usual, saved_as=saved_as)
        print(describe_examples(test), file=sys.stderr)
        refuse_untrainable(test.problems)
        for training in seen:
            test = without_seen_rows(test, training)
        if not test.texts:
            raise ObverseError(f"Every row of {test.name} was trained on. Give rows that were not.")
        tests.append(test)
    spec = with_listed_phrases(spec)
    for test in tests:
        for problem in (*reading_problems(test), *doubts(spec, test)):
            warn(problem)

    labels = list(dict.fromkeys(label for test in tests for label in test.counts))
    scorers = GivenModel.together(given, labels)
    before, after = gate.answers_of(scorers, tests)
    pairs = pairs_to_test(spec, after.questions, tests[0].columns)
    expected = Expectations(max_failures, strict, rows, min_accuracy, tolerance, spec.seed)
    old_cures = all_cures(spec_of(scorers[0]))
    inherited = without_cures(old_cures, retire or ())
    for name in retire or ():
        if without_cures(old_cures, [name]).changed == old_cures.changed:
            warn(f"--retire names {name!r}, which is no test of OLD's.")
    found = gate.compare(before, after, tests, expected, spec, inherited, pairs)

    if junit:
        write_report(junit, shown.comparison_junit(found))
    if markdown:
        write_report(markdown, shown.comparison_markdown(found).encode(errors="replace"))
    if report:
        about = f"Old: {getattr(scorers[0], 'name', old)}. New: {getattr(scorers[1], 'name', new)}."
        write_report(report, shown.comparison_page(found, about).encode(errors="replace"))
    print_comparison(found, as_json)
    if not found.passed:
        raise Exit(1)


def print_comparison(found: "Comparison", as_json: bool) -> None:
    """Print the verdict that was `found` with its evidence, as tables or `as_json`."""
    from obverse.report import comparison as shown
    from obverse.report.terminal import print_grid

    if as_json:
        print_json(shown.comparison_facts(found))
        return
    for grid in (*shown.row_grids(found, _ROWS_PRINTED), *shown.figure_grids(found)):
        print_grid(grid)
    print(*shown.verdict_lines(found), sep="\n")
