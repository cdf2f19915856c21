"""The arguments and flags that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from obverse.errors import ObverseError
from obverse.hardware import Device, Precision
from obverse.io.paths import refuse_destroying

File = Annotated[
    str,
    Argument(metavar="FILE", help="A table, such as CSV, Excel or JSON; - for standard input."),
]
Folder = Annotated[Path, Argument(metavar="DIR", help="A model folder.")]
Text = Annotated[
    list[str] | None,
    Option("--text", metavar="COLUMN", help="The column of texts. Give it twice for two fields."),
]
Label = Annotated[str | None, Option("--label", metavar="COLUMN", help="The column of labels.")]
NoHeader = Annotated[
    bool, Option("--no-header", help="The first row is data. Columns are called 1, 2, ...")
]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="Of files that are not UTF-8, as in gbk.")
]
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


# The flags that name a column or an input. Of two, the parser would keep the last in silence.
_GIVEN_ONCE = ("--label", "--group", "--balance-by", "--pairs", "--data")


class Command(TyperCommand):
    """A command that refuses a second column or file where it can read only one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = [argument.partition("=")[0] for argument in args]
        for parameter in self.params:
            flag = parameter.opts[0]
            if flag in _GIVEN_ONCE and not parameter.multiple and flags.count(flag) > 1:
                raise ObverseError(
                    f"{flag} is given {flags.count(flag)} times, and only one can be read. "
                    "Choose one, or join them into one first."
                )
        return super().parse_args(ctx, args)


def refuse_overwriting(file: str | None, out: Path | None, folder: Path | None = None) -> None:
    """Refuse an `--out` that would destroy the command's table or its model.

    Args:
        file: The table that the command reads.
        out: The table that it is to write.
        folder: The model folder that it reads.
    """
    if out:
        refuse_destroying(out, [file])
    if out and folder:
        from obverse.model.folder import check_output

        check_output(out, folder)


def print_json(facts: dict[str, Any]) -> None:
    """Print the result of a command that was given `--json`.

    Args:
        facts: The result.
    """
    print(json.dumps(facts, indent=2, ensure_ascii=False))
