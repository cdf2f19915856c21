"""Tables out, a row at a time, in the format that the file's name asks for."""

import io
import json
import re
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from obverse.atomic import atomic, writing
from obverse.errors import ObverseError
from obverse.extras import require
from obverse.io.formulas import escape

Cell = str | float | None
TableRows = Iterable[Sequence[Cell]]

_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767


class CsvStyle(NamedTuple):
    """How a CSV or TSV is written. The other formats hold text as text, and need no style.

    Attributes:
        raw: Whether cells are left as they are, even those that a spreadsheet would run.
        for_excel: Whether a file starts with a byte order mark, by which Excel knows UTF-8.
    """

    raw: bool = False
    for_excel: bool = False


SAFE, TO_EDIT = CsvStyle(), CsvStyle(for_excel=True)


def write_table(
    columns: Sequence[str], numeric: int, rows: TableRows, out: Path | None, style: CsvStyle = SAFE
) -> None:
    """Write a table. A file appears whole or not at all.

    Args:
        columns: The columns' names.
        numeric: How many of the last columns hold numbers.
        rows: The rows, which are written as they come.
        out: The file, whose suffix chooses the format. With None, CSV goes to standard output.
        style: How CSV and TSV are written. By default, no spreadsheet would run a cell.
    """
    if out is None:
        _delimited(sys.stdout, columns, rows, ",", style)
        return
    writers: dict[str, Callable[[Path, Sequence[str], TableRows], None]] = {
        ".csv": partial(_text_file, separator=",", style=style),
        ".tsv": partial(_text_file, separator="\t", style=style),
        ".xlsx": _workbook,
        ".jsonl": _json_lines,
        ".parquet": partial(_parquet, numeric=numeric),
    }
    suffix = out.suffix.lower()
    if suffix not in (*writers, "", ".txt") or out.is_dir():
        raise ObverseError(f"--out must be a file that ends in one of {', '.join(writers)}.")
    if suffix in (".jsonl", ".parquet") and len(set(columns)) < len(columns):
        raise ObverseError(f"{suffix} cannot hold two columns of one name, as in {list(columns)}.")
    write = writers.get(suffix, writers[".csv"])
    if out.exists() and not out.is_file():  # a device or a pipe, which must not be replaced
        with writing(out):
            write(out, columns, rows)
    else:
        with atomic(out) as draft:
            write(draft, columns, rows)


def _delimited(
    file: TextIO, columns: Sequence[str], rows: TableRows, separator: str, style: CsvStyle
) -> None:
    # Double quotes also show a reader that a cell's opening single one is text. `csv` can put them
    # only around every cell of a row, and a label that is then typed after `""` is unreadable.
    needs_quotes = re.compile(f"^'|[\"\r\n{separator}]").search
    for row in chain([columns], rows):
        cells = []
        for value in row:
            cell = "" if value is None else str(value)
            cell = escape(cell) if isinstance(value, str) and not style.raw else cell
            cells.append('"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell)
        file.write((separator.join(cells) or '""') + "\r\n")


def _text_file(
    path: Path, columns: Sequence[str], rows: TableRows, separator: str, style: CsvStyle
) -> None:
    encoding = "utf-8-sig" if style.for_excel else "utf-8"
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        _delimited(file, columns, rows, separator, style)


def _json_lines(path: Path, columns: Sequence[str], rows: TableRows) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def _workbook(path: Path, columns: Sequence[str], rows: TableRows) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # Packed in memory, since a zip file that fails on a full disk fails again when it is collected.
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        book = Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet()
        try:
            for number, row in enumerate(chain([columns], rows)):
                for index, cell in enumerate(row):
                    write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                    if cell not in (None, "") and write(number, index, cell):
                        raise ObverseError(
                            f"Row {number + 1} does not fit in a workbook, which holds "
                            f"{_EXCEL_ROWS:,} rows and {_EXCEL_CHARACTERS:,} characters a cell. "
                            "Write a .csv."
                        )
            book.close()
        except FileCreateError as error:
            [cause] = error.args  # the OSError of a temporary file
            traceback.clear_frames(cause.__traceback__)  # closes the zip file while it still can
            raise cause from None
    path.write_bytes(packed.getbuffer())


def _parquet(path: Path, columns: Sequence[str], rows: TableRows, numeric: int) -> None:
    require("A Parquet file", "pyarrow")
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    kinds = [pyarrow.string()] * (len(columns) - numeric) + [pyarrow.float64()] * numeric
    schema = pyarrow.schema(zip(columns, kinds, strict=True))
    remaining: Iterator[Sequence[Cell]] = iter(rows)
    with ParquetWriter(path, schema) as writer:
        while batch := list(islice(remaining, 8192)):
            writer.write_batch(pyarrow.record_batch(list(zip(*batch, strict=True)), schema=schema))


def input_columns(columns: Sequence[str], ours: Sequence[str]) -> list[str]:
    """An input's `columns`, with the prefix `input_` on each that is also one of `ours`."""
    names = list(columns)
    for index, name in enumerate(columns):
        while name in ours and names[index] in (*ours, *columns, *names[:index]):
            names[index] = f"input_{names[index]}"
    return names
