"""The commands `predict`, `evaluate` and `export`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from obverse.cli.any_model import AnyModel, BatchSize, GivenModel, Rename, Timeout
from obverse.cli.choices import MACHINE, TABLE, takes
from obverse.cli.options import (
    AsJson,
    File,
    Folder,
    ForExcel,
    Out,
    RawCells,
    print_json,
    refuse_overwriting,
)
from obverse.errors import ObverseError, warn
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.io.options import TableOptions
from obverse.io.paths import refuse_destroying
from obverse.io.writing import CsvStyle
from obverse.records import fields_of, quoted_columns
from obverse.spec import TrainSpec


@takes(*TABLE, *MACHINE)
def predict(
    spec: TrainSpec,
    folder: Folder,
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="By default, standard input.")
    ] = None,
    texts: Annotated[
        list[str] | None,
        Option(
            "--input",
            metavar="TEXT",
            help="A text, in place of a file. May be repeated: twice a row for two fields.",
        ),
    ] = None,
    out: Out = None,
    abstain_below: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="Give no prediction below this.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add the words that count most for each prediction.")
    ] = False,
    raw_cells: RawCells = False,
    for_excel: ForExcel = False,
) -> None:
    """Add a prediction and each label's probability to every row."""
    from obverse.io.table import open_table
    from obverse.io.text_columns import read_text, text_columns
    from obverse.model.folder import load_model
    from obverse.workflow.predicting import write_predictions

    if (texts and file) or not (texts or file or not sys.stdin.isatty()):
        raise ObverseError("Give one of FILE, standard input and --input TEXT.")
    model = load_model(folder, spec.device, spec.precision)
    refuse_overwriting(out, [None if texts else file or "-", *model.model_names], folder)
    saved_as = TableOptions.of(spec, lines=model.fields == 1)
    model.abstain_below = model.abstain_below if abstain_below is None else abstain_below
    column, label, style = spec.text_column, spec.label, CsvStyle(raw_cells, for_excel)
    if texts and len(texts) % model.fields:
        raise ObverseError(
            f"The model reads {quoted_columns(model.text_column)}. Give --input twice for each row."
        )
    if texts:
        given = [texts[at : at + model.fields] for at in range(0, len(texts), model.fields)]
        names, at = (["text"], 0) if model.fields == 1 else (fields_of(model.text_column), (0, 1))
        notes = write_predictions(model, names, given, at, len(given), out, style, explain)
    else:
        with open_table(
            file or "-", column or model.text_column, label, saved_as=saved_as
        ) as table:
            at = text_columns(table, column, model.text_column)
            found = quoted_columns(read_text(table.columns, at))
            print(f"Read {table.name} ({table.description}): text in {found}.", file=sys.stderr)
            for problem in table.problems:
                warn(problem)
            rows = (row for _, row in table.rows())
            notes = write_predictions(
                model, table.columns, rows, at, table.size, out, style, explain
            )
    for note in notes:
        warn(note)
    if model.encoder:  # for its precision, which depends on the machine
        print(f"Encoded with the {model.load_features().description}.", file=sys.stderr)


@takes(*TABLE, *MACHINE)
def evaluate(
    spec: TrainSpec,
    folder: AnyModel,
    file: File,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Also score each value of this column, by label.")
    ] = None,
    as_json: AsJson = False,
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Score a model on a labelled file."""
    from obverse.io.examples import read_examples
    from obverse.io.inputs import Inputs, refuse_untrainable
    from obverse.io.problems import row_problems
    from obverse.model.encoder_problems import encoder_problems
    from obverse.model.scoring import score
    from obverse.model.trained import Model
    from obverse.report.terminal import describe_examples, print_scores

    given = GivenModel(folder, rename, batch_size, timeout, spec)
    column, label, saved_as = spec.text_column, spec.label, given.saved_as
    examples = read_examples(file, column, label, group, given.columns, saved_as=saved_as)
    print(describe_examples(examples), file=sys.stderr)
    refuse_untrainable(examples.problems)
    model, problems = given.scorer(examples.counts), list(row_problems(examples))
    scores = score(model, examples)
    if isinstance(model, Model):
        problems += encoder_problems(Inputs(examples), model.load_features(), model.cleaning)
    for problem in problems:
        warn(problem)
    (print_json if as_json else print_scores)(scores)


def export(
    folder: Folder,
    out: Annotated[Path, Option(metavar="FOLDER", help="Gets predict.py and all it needs.")],
) -> None:
    """Write the model as ONNX and a script, to run without torch or Obverse."""
    from obverse.model.folder import load_model

    model = load_model(folder)
    refuse_destroying(out, [folder, *model.model_names])

    from obverse.model.export import README, export_model

    export_model(model, out)
    print(f"Exported. {out / README} shows how to run it.")
