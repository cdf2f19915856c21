"""The command `audit`."""

import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from obverse.audit.options import TOP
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
from obverse.cli.guidance import Describe, descriptions
from obverse.cli.options import (
    AsJson,
    DeviceName,
    Encoding,
    File,
    Label,
    MaskedModelName,
    NoHeader,
    PairsFile,
    PrecisionName,
    Text,
    print_json,
)
from obverse.errors import warn
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.fields import join_columns, split_fields
from obverse.io.options import TableOptions

if TYPE_CHECKING:
    from obverse.audit.findings import Audit


def audit(
    folder: AnyModel,
    file: File,
    pairs: PairsFile = None,
    top: Annotated[
        int, Option(min=1, max=200, metavar="N", help="How many phrases, and words, to list.")
    ] = TOP,
    text: Text = None,
    label: Label = None,
    as_json: AsJson = False,
    masked_model: MaskedModelName = None,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
    no_header: NoHeader = False,
    encoding: Encoding = None,
    describe: Describe = None,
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
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
    seed: Seed = 0,
) -> None:
    """List the phrases, words and columns that predict the label without causing it."""
    from obverse.evaluation.predictions import classes_in_file
    from obverse.io.examples import read_examples
    from obverse.io.inputs import refuse_untrainable
    from obverse.io.problems import reading_problems
    from obverse.report.audit import (
        audit_facts,
        audit_page,
        audit_section,
        closing_lines,
        description_request,
    )
    from obverse.report.shell import repeated
    from obverse.report.terminal import describe_examples, print_grid
    from obverse.workflow.auditing import AuditOptions, audit_examples

    name, meanings, saved_as = (
        str(folder),
        descriptions(describe),
        TableOptions(not no_header, encoding),
    )
    guard_report(report, "--report", name, [file, pairs, encoder, masked_model])
    column = join_columns(text)
    model = GivenModel(name, rename, batch_size, timeout, device, precision, column)
    examples = read_examples(
        file, column, label, usual=model.columns, others=True, saved_as=saved_as
    )
    print(describe_examples(examples), file=sys.stderr)
    refuse_untrainable(examples.problems)
    for problem in reading_problems(examples):
        warn(problem)
    scorer = model.scorer(examples.counts)
    classes = classes_in_file(scorer, examples.counts, examples.name)
    given = given_pairs(pairs, classes, (examples.text_column, examples.label_column), saved_as)
    own_folder = Path(name) if Path(name).is_dir() else None
    options = AuditOptions(
        meanings, terms or (), top, encoder, device, own_folder, masked_model, seed
    )
    found = audit_examples(scorer, examples, given, options)

    table = [f"./{file}" if file.startswith("-") and file != "-" else file]
    if text or label or (examples.text_column, examples.label_column) != ("text", "label"):
        table += repeated("--text", split_fields(examples.text_column))
        table += ["--label", examples.label_column]
    table += ["--no-header"] * no_header + repeated("--encoding", filter(None, [encoding]))
    table += repeated("--pairs", filter(None, [pairs]))
    commands = _cures(found, table, meanings, encoder, own_folder)
    if report or not as_json:
        section = audit_section(found, commands)
    if report:
        about = f"{getattr(scorer, 'name', name)}, on {found.rows:,} rows of {examples.name}."
        write_report(report, audit_page(section, about).encode(errors="replace"))
        print(f"Report: {report}", file=sys.stderr)
    if as_json:
        if found.undescribed:
            warn(description_request(found.undescribed))
        print_json(audit_facts(found, next(reversed(commands.values()), None)))
        return
    for grid in section.grids:
        print_grid(grid)
    print(*closing_lines(section), sep="\n")


def _cures(
    found: "Audit",
    table: list[str],
    meanings: dict[str, str],
    encoder: str | None,
    folder: Path | None,
) -> dict[str, str]:
    """The commands that cure the shortcuts, with `train` last. They overwrite nothing."""
    from obverse.model.options import DEFAULT_ENCODER, DEFAULT_READER
    from obverse.model.trained import Model
    from obverse.report.shell import repeated, shell_command
    from obverse.workflow.scorers import task_of

    if not found.shortcuts:
        return {}
    task, commands, out = task_of(found.scorer), {}, "cured-model"
    ignore = dict.fromkeys([*task.ignore, *found.shortcuts])
    flags = [*table, *repeated("--ignore", ignore), *repeated("--swap", task.swap)]
    if isinstance(found.scorer, Model):
        encoder = found.scorer.encoder.name
        out = f"{folder.resolve().name}-cured" if folder else out
        if reader := found.scorer.reader:
            flags += ["--features", "reader" if reader.alone else "both"]
            flags += repeated("--reader-model", {reader.model.name} - {DEFAULT_READER})
    else:
        commands["To write rows to retrain your own model on:"] = shell_command(
            ["obverse", "augment", *flags, "--out", _unused("augmented", ".csv")]
        )
    flags += repeated("--describe", map("=".join, (task.descriptions | meanings).items()))
    flags += ["--encoder", encoder] if encoder and encoder != DEFAULT_ENCODER else []
    commands["To train a model that ignores them:"] = shell_command(
        ["obverse", "train", *flags, "--out", _unused(out)]
    )
    return commands


def _unused(stem: str, suffix: str = "") -> str:
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return next(name for name in names if not Path(name).exists())
