"""The command `audit`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from obverse.audit.options import TO_LABEL, TOP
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
from obverse.cli.choices import MACHINE, TABLE, takes
from obverse.cli.options import AsJson, File, RawCells, print_json
from obverse.errors import ObverseError, warn
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.io.options import TableOptions
from obverse.spec import TrainSpec


@takes("pairs", "production", *TABLE, "describe", "masked_model", "seed", *MACHINE)
def audit(
    spec: TrainSpec,
    name: AnyModel,
    file: File,
    top: Annotated[
        int, Option(min=1, max=200, metavar="N", help="How many phrases, and words, to show.")
    ] = TOP,
    as_json: AsJson = False,
    terms: Annotated[
        list[str] | None,
        Option(
            "--term", metavar="TERM", help="Measure this even if FILE lacks it. May be repeated."
        ),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the audit as an HTML page.")
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="The sentence encoder that compares phrases with the labels."),
    ] = None,
    to_label: Annotated[
        Path | None, Option(metavar="FILE", help="Write the production rows to label next.")
    ] = None,
    k: Annotated[
        int | None,
        Option("-k", min=1, metavar="N", help=f"How many rows to label. {TO_LABEL} by default."),
    ] = None,
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
    raw_cells: RawCells = False,
) -> None:
    """Find what a classifier leans on, and print the command that cures its shortcuts."""
    from obverse.audit.cure_trial import try_cure
    from obverse.evaluation.predictions import own_questions
    from obverse.io.examples import read_examples
    from obverse.io.inputs import refuse_untrainable
    from obverse.io.problems import reading_problems
    from obverse.io.production import read_production
    from obverse.io.to_label import SheetToLabel
    from obverse.report.audit import (
        audit_facts,
        audit_page,
        audit_section,
        closing_lines,
        description_request,
    )
    from obverse.report.production import labelling_request
    from obverse.report.terminal import describe_examples, print_grid
    from obverse.workflow.auditing import AuditOptions, audit_examples
    from obverse.workflow.cure_commands import cure_commands

    if k and not to_label:
        raise ObverseError("-k needs --to-label FILE, to write the rows to.")
    if to_label and not spec.production:
        raise ObverseError("--to-label needs --production FILE, to choose the rows from.")
    if to_label and report and to_label.resolve() == report.resolve():
        raise ObverseError("--to-label and --report name the same file.")
    for out, flag in ((report, "--report"), (to_label, "--to-label")):
        guard_report(out, flag, name, [file, encoder, *spec.paths()])
    model = GivenModel(name, rename, batch_size, timeout, spec)
    columns = spec.text_column, spec.label
    examples = read_examples(
        file, *columns, usual=model.columns, others=True, saved_as=model.saved_as
    )
    print(describe_examples(examples), file=sys.stderr)
    refuse_untrainable(examples.problems)
    for problem in reading_problems(examples):
        warn(problem)
    scorer = model.scorer(examples.counts)
    questions = own_questions(scorer, examples.counts, examples.name)
    pairs = given_pairs(spec, questions, examples.columns)
    production = sheet = None
    if spec.production:
        production = read_production(
            spec.production, examples, TableOptions.of_tests(spec), questions
        )
        print(production.description, file=sys.stderr)
        for problem in production.problems:
            warn(problem)
    if production and to_label:
        sheet = SheetToLabel(to_label, production, examples)
        spec = spec.but(production=[*spec.production, str(to_label)])  # for the printed cure
    folder, count = Path(name) if Path(name).is_dir() else None, (k or TO_LABEL) if sheet else 0
    options = AuditOptions(spec, terms or (), top, encoder, folder, production, count)
    found = audit_examples(scorer, examples, pairs.both_kinds if pairs else [], options)
    if sheet and found.production:
        sheet.write(chosen := found.production.to_label, raw_cells)
        wanted = len(chosen), str(to_label), sheet.label_column, examples.multi_label
        print(labelling_request(*wanted), file=sys.stderr)
    commands = cure_commands(found, name, rename or [], file, examples, options)
    trial = try_cure(found, examples, production, spec)
    if report or not as_json:
        section = audit_section(found, commands, trial)
    if report:
        about = f"{getattr(scorer, 'name', name)}, on {found.rows:,} rows of {examples.name}."
        write_report(report, audit_page(section, about).encode(errors="replace"))
        print(f"Report: {report}", file=sys.stderr)
    if as_json:
        if found.undescribed:
            warn(description_request(found.undescribed))
        print_json(audit_facts(found, next(reversed(commands.values()), None), trial))
        return
    for grid in section.grids:
        print_grid(grid)
    print(*closing_lines(section), sep="\n")
