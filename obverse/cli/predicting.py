"""The commands `predict` and `evaluate`."""

import sys
from typing import Annotated

from typer import Argument, Option

from obverse.cli.options import (
    ABSTAIN_BELOW,
    AsJson,
    DeviceName,
    File,
    Folder,
    Label,
    Out,
    PrecisionName,
    SpreadsheetSafe,
    Text,
    print_json,
    refuse_overwriting,
)
from obverse.errors import ObverseError
from obverse.errors import warn as warn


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
) -> None:
    """Add a prediction and each label's probability to every row."""
    from obverse.io.columns import text_column
    from obverse.io.table import open_table
    from obverse.model.folder import load_model
    from obverse.workflow.predicting import write_predictions

    if (texts and file) or not (texts or file or not sys.stdin.isatty()):
        raise ObverseError("Give one of FILE, standard input and --input TEXT.")
    refuse_overwriting(file, out)
    model = load_model(folder, device, precision)
    model.abstain_below = model.abstain_below if abstain_below is None else abstain_below
    if texts:
        rows = ([one] for one in texts)
        notes = write_predictions(model, ["text"], rows, 0, len(texts), out, spreadsheet_safe)
    else:
        with open_table(file or "-", text or model.text_column, label) as table:
            at = text_column(table, text, model.text_column)
            print(
                f"Read {table.name} ({table.description}): text in {table.columns[at]!r}.",
                file=sys.stderr,
            )
            rows = (row for _, row in table.rows())
            notes = write_predictions(
                model, table.columns, rows, at, table.size, out, spreadsheet_safe
            )
    for note in notes:
        warn(note)


def evaluate(
    folder: Folder,
    file: File,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Also score each value of this column, by label.")
    ] = None,
    text: Text = None,
    label: Label = None,
    as_json: AsJson = False,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
) -> None:
    """Score a model on a labelled file."""
    from obverse.io.examples import read_examples
    from obverse.io.problems import row_problems
    from obverse.model.checks import Inputs, cut_problems
    from obverse.model.folder import load_model
    from obverse.model.scoring import score
    from obverse.report.terminal import describe_examples, print_scores

    model = load_model(folder, device, precision)
    examples = read_examples(file, text, label, group, model.task.columns)
    print(describe_examples(examples), file=sys.stderr)
    scores = score(model, examples)
    for problem in (*row_problems(examples), *cut_problems(Inputs(examples), model.load_encoder())):
        warn(problem)
    (print_json if as_json else print_scores)(scores)
