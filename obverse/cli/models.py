"""The commands that work on a user's files, with no server."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from obverse.errors import ObverseError
from obverse.errors import warn as warn
from obverse.hardware import Device, Precision
from obverse.model.options import DEFAULT_ENCODER, ClassWeight, Method

File = Annotated[
    str,
    Argument(metavar="FILE", help="CSV, TSV, Excel, JSON Lines or Parquet; - for standard input."),
]
Folder = Annotated[Path, Argument(metavar="DIR", help="A model folder.")]
Text = Annotated[str | None, Option("--text", metavar="COLUMN", help="The column of texts.")]
Label = Annotated[str | None, Option("--label", metavar="COLUMN", help="The column of labels.")]
PairsFile = Annotated[
    str | None,
    Option("--pairs", metavar="FILE", help="Pairs: text, label, revised, revised_label."),
]
Tests = Annotated[
    list[str] | None,
    Option("--test", metavar="FILE", help="A labelled test file. May be repeated."),
]
EncoderName = Annotated[
    str, Option("--encoder", metavar="NAME", help="A Hugging Face model, or its folder.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
DeviceName = Annotated[Device, Option("--device", help="Where the encoder runs.")]
PrecisionName = Annotated[Precision, Option("--precision", help="The encoder's number format.")]
Out = Annotated[
    Path | None,
    Option("--out", metavar="FILE", help="A .csv, .tsv, .xlsx, .jsonl or .parquet to write."),
]
SpreadsheetSafe = Annotated[
    bool, Option("--spreadsheet-safe", help="Keep a spreadsheet from running cells as formulas.")
]
MaskedModelName = Annotated[
    str | None, Option("--masked-model", metavar="NAME", help="The editor's BERT or RoBERTa.")
]
_ABSTAIN = Option(min=0, max=1, metavar="P", help="Give no prediction below this confidence.")


def refuse_overwriting(file: str | None, out: Path | None) -> None:
    from obverse.data.table import split_sheet

    if out and file and out.resolve() == split_sheet(file)[0].resolve():
        raise ObverseError(f"--out would overwrite the input, {file}. Choose another name.")


def print_json(facts: dict[str, Any]) -> None:
    print(json.dumps(facts, indent=2, ensure_ascii=False))


def check(
    file: File,
    pairs: PairsFile = None,
    test: Tests = None,
    text: Text = None,
    label: Label = None,
    encoder: EncoderName = DEFAULT_ENCODER,
    as_json: AsJson = False,
) -> None:
    """Show how a file was read, and what is wrong with its data."""
    from obverse.model.checks import cut_problems, data_problems, read_inputs
    from obverse.model.trained import shared_encoder
    from obverse.report.terminal import print_check

    inputs = read_inputs(file, pairs, test or (), text, label)
    problems = list(data_problems(inputs))
    try:
        problems += cut_problems(inputs, shared_encoder(encoder, "cpu", "auto"))
    except ObverseError as error:
        warn(f"cut text was not looked for. {error}")
    if not as_json:
        print_check(inputs, problems)
        return
    examples = inputs.training
    print_json(
        {
            "rows": len(examples.texts),
            "labels": examples.counts,
            "text_column": examples.text_column,
            "label_column": examples.label_column,
            "format": examples.description,
            "pairs": len(inputs.pairs.usable) if inputs.pairs else 0,
            "problems": [problem._asdict() for problem in problems],
        }
    )


def train(
    file: File,
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write.")],
    pairs: PairsFile = None,
    test: Tests = None,
    text: Text = None,
    label: Label = None,
    encoder: EncoderName = DEFAULT_ENCODER,
    method: Annotated[Method, Option(help="How the pairs are used.")] = "recommended",
    class_weight: Annotated[
        ClassWeight, Option(help="With balanced, a rare class counts as much as any other.")
    ] = "balanced",
    abstain_below: Annotated[float, _ABSTAIN] = 0.0,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the folds.")] = 0,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
    auto_pairs: Annotated[
        bool, Option("--auto-pairs", help="Let the editor write pairs, beside any of yours.")
    ] = False,
    tune_editor: Annotated[
        bool, Option("--tune-editor", help="Fit the editor to this file, for better drafts.")
    ] = False,
    masked_model: MaskedModelName = None,
) -> None:
    """Train a model, and say whether the pairs helped."""
    from obverse.model.checks import read_inputs
    from obverse.model.folder import REPORT, check_destination
    from obverse.report.terminal import describe_examples, print_training

    check_destination(out)
    inputs = read_inputs(file, pairs, test or (), text, label)
    print(describe_examples(inputs.training), file=sys.stderr)

    from obverse.model.trainer import Options
    from obverse.studies.training import Editing, train_model

    options = Options(encoder, method, class_weight, abstain_below, seed, device, precision)
    editing = Editing(auto_pairs, tune_editor, masked_model)
    print_training(train_model(inputs, options, out, warn, editing))
    print(f"Model: {out}\nReport: {out / REPORT}")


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
    abstain_below: Annotated[float | None, _ABSTAIN] = None,
    spreadsheet_safe: SpreadsheetSafe = False,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
) -> None:
    """Add a prediction and each label's probability to every row."""
    from obverse.data.columns import text_column
    from obverse.data.table import open_table
    from obverse.model.folder import load_model
    from obverse.model.streaming import write_predictions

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
    from obverse.data.examples import read_examples
    from obverse.data.problems import row_problems
    from obverse.model.checks import Inputs, cut_problems
    from obverse.model.folder import load_model
    from obverse.model.scoring import score
    from obverse.report.terminal import describe_examples, print_scores

    model = load_model(folder, device, precision)
    examples = read_examples(file, text, label, group, (model.text_column, model.label_column))
    print(describe_examples(examples), file=sys.stderr)
    scores = score(model, examples)
    for problem in (*row_problems(examples), *cut_problems(Inputs(examples), model.load_encoder())):
        warn(problem)
    (print_json if as_json else print_scores)(scores)
