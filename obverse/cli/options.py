"""The arguments and flags that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from obverse.errors import ObverseError
from obverse.errors import warn as warn
from obverse.hardware import Device, Precision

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
ABSTAIN_BELOW = Option(min=0, max=1, metavar="P", help="Give no prediction below this confidence.")


def refuse_overwriting(file: str | None, out: Path | None) -> None:
    from obverse.io.table import split_sheet

    if out and file and out.resolve() == split_sheet(file)[0].resolve():
        raise ObverseError(f"--out would overwrite the input, {file}. Choose another name.")


def print_json(facts: dict[str, Any]) -> None:
    print(json.dumps(facts, indent=2, ensure_ascii=False))
