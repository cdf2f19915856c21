"""The commands `predict` and `evaluate`."""

import sys
from typing import Annotated

from typer import Argument, Option

from obverse.cli.any_model import AnyModel, BatchSize, GivenModel, Rename, Timeout
from obverse.cli.options import (
    ABSTAIN_BELOW,
    AsJson,
    DeviceName,
    Encoding,
    File,
    Folder,
    Label,
    NoHeader,
    Out,
    PrecisionName,
    SpreadsheetSafe,
    Text,
    print_json,
    refuse_overwriting,
)
from obverse.errors import ObverseError
from obverse.errors import warn as warn
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.io.paths import refuse_destroying
from obverse.io.reading import Reading


def predict(
    folder: Folder,
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="By default, standard input.")
    ] = None,
    texts: Annotated[
        list[str] | None,
        Option("--input", metavar="TEXT", help="A text, in place of a file. May be repeated."),
    ] = None,
    out: Out = None,
    text: Text = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="Accepted, and not needed.")] = None,
    abstain_below: Annotated[float | None, ABSTAIN_BELOW] = None,
    spreadsheet_safe: SpreadsheetSafe = False,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
    no_header: NoHeader = False,
    encoding: Encoding = None,
) -> None:
    """Add a prediction and each label's probability to every row."""
    from obverse.io.columns import text_column
    from obverse.io.table import open_table
    from obverse.model.folder import load_model
    from obverse.workflow.predicting import write_predictions

    if (texts and file) or not (texts or file or not sys.stdin.isatty()):
        raise ObverseError("Give one of FILE, standard input and --input TEXT.")
    refuse_overwriting(None if texts else file or "-", out, folder)
    reading = Reading(not no_header, encoding, lines=True)
    model = load_model(folder, device, precision)
    if out:
        refuse_destroying(out, [model.encoder.name])
    model.abstain_below = model.abstain_below if abstain_below is None else abstain_below
    if texts:
        rows = ([one] for one in texts)
        notes = write_predictions(model, ["text"], rows, 0, len(texts), out, spreadsheet_safe)
    else:
        with open_table(file or "-", text or model.text_column, label, reading=reading) as table:
            at = text_column(table, text, model.text_column)
            print(
                f"Read {table.name} ({table.description}): text in {table.columns[at]!r}.",
                file=sys.stderr,
            )
            for problem in table.problems:
                warn(problem)
            rows = (row for _, row in table.rows())
            notes = write_predictions(
                model, table.columns, rows, at, table.size, out, spreadsheet_safe
            )
    for note in notes:
        warn(note)
    used = model.load_encoder().precision
    print(f"Encoded with {model.encoder.name}, in the precision {used}.", file=sys.stderr)


def evaluate(
    folder: AnyModel,
    file: File,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Also score each value of this column, by label.")
    ] = None,
    text: Text = None,
    label: Label = None,
    as_json: AsJson = False,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
    no_header: NoHeader = False,
    encoding: Encoding = None,
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Score a model on a labelled file."""
    from obverse.io.examples import read_examples
    from obverse.io.problems import row_problems
    from obverse.model.checks import Inputs, cut_problems, refuse_untrainable
    from obverse.model.scoring import score
    from obverse.model.trained import Model
    from obverse.report.terminal import describe_examples, print_scores

    given = GivenModel(str(folder), rename, batch_size, timeout, device, precision)
    reading = Reading(not no_header, encoding)
    examples = read_examples(file, text, label, group, given.columns, reading=reading)
    print(describe_examples(examples), file=sys.stderr)
    refuse_untrainable(examples.problems)
    model, problems = given.scorer(examples.counts), list(row_problems(examples))
    scores = score(model, examples)
    if isinstance(model, Model):
        problems += cut_problems(Inputs(examples), model.load_encoder())
    for problem in problems:
        warn(problem)
    (print_json if as_json else print_scores)(scores)
