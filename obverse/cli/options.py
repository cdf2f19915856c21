"""The arguments and flags that several commands share."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from obverse.errors import ObverseError
from obverse.io.paths import refuse_destroying

File = Annotated[
    str,
    Argument(metavar="FILE", help="A table, such as CSV, Excel or JSON; - for standard input."),
]
Folder = Annotated[Path, Argument(metavar="DIR", help="A model folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Out = Annotated[
    Path | None,
    Option("--out", metavar="FILE", help="A .csv, .tsv, .xlsx, .jsonl or .parquet to write."),
]
RawCells = Annotated[
    bool,
    Option("--raw-cells", help="Leave CSV and TSV cells that a spreadsheet would run as they are."),
]
ForExcel = Annotated[
    bool,
    Option(
        "--for-excel", "--spreadsheet-safe", help="Mark a CSV or TSV file as UTF-8, as Excel needs."
    ),
]

# The flags that name a column or an input. Of two, the parser would keep the last in silence.
_GIVEN_ONCE = ("--label", "--label-columns", "--group", "--balance-by", "--pairs", "--data")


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


def refuse_overwriting(out: Path | None, inputs: Iterable[Any], folder: Path | None) -> None:
    """Refuse a table `out` that would destroy one of the `inputs`, or the model in `folder`."""
    if out:
        refuse_destroying(out, inputs)
    if out and folder:
        from obverse.model.folder import check_output

        check_output(out, folder)


def print_json(facts: dict[str, Any]) -> None:
    """Print the `facts` that are the result of a command that was given `--json`."""
    print(json.dumps(facts, indent=2, ensure_ascii=False))
