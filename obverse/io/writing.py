"""Tables out, a row at a time, in the format that the file's name asks for."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from obverse.atomic import atomic
from obverse.errors import ObverseError

Cell = str | float | None
TableRows = Iterable[Sequence[Cell]]

# Apostrophes before a formula get one more too, so that taking one away always restores the cell.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@](?![\d.]+$))")
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767


def spreadsheet_safe(cell: Cell) -> Cell:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_written(cell: str) -> str:
    """The cell that `spreadsheet_safe` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_table(
    columns: Sequence[str], numeric: int, rows: TableRows, out: Path | None, safe: bool = False
) -> None:
    """The last `numeric` columns hold numbers. With no `out`, CSV goes to standard output."""
    if out is None:
        _delimited(sys.stdout, columns, rows, ",", safe)
        return
    writers: dict[str, Callable[[Path, Sequence[str], TableRows], None]] = {
        ".csv": partial(_text_file, separator=",", safe=safe),
        ".tsv": partial(_text_file, separator="\t", safe=safe),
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
        write(out, columns, rows)
        return
    with atomic(out) as draft:
        write(draft, columns, rows)


def _delimited(
    file: TextIO, columns: Sequence[str], rows: TableRows, separator: str, safe: bool
) -> None:
    writer = csv.writer(file, delimiter=separator)
    for row in chain([columns], rows):
        writer.writerow(map(spreadsheet_safe, row) if safe else row)


def _text_file(
    path: Path, columns: Sequence[str], rows: TableRows, separator: str, safe: bool
) -> None:
    # Excel takes a CSV for UTF-8 only if it starts with a byte order mark.
    with path.open(
        "w", encoding="utf-8-sig" if safe else "utf-8", errors="replace", newline=""
    ) as file:
        _delimited(file, columns, rows, separator, safe)


def _json_lines(path: Path, columns: Sequence[str], rows: TableRows) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def _workbook(path: Path, columns: Sequence[str], rows: TableRows) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(chain([columns], rows)):
            for index, cell in enumerate(row):
                write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                if cell not in (None, "") and write(number, index, cell):
                    raise ObverseError(
                        f"Row {number + 1} does not fit in a workbook, which holds {_EXCEL_ROWS:,} "
                        f"rows and {_EXCEL_CHARACTERS:,} characters a cell. Write a .csv."
                    )


def _parquet(path: Path, columns: Sequence[str], rows: TableRows, numeric: int) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    kinds = [pyarrow.string()] * (len(columns) - numeric) + [pyarrow.float64()] * numeric
    schema = pyarrow.schema(zip(columns, kinds, strict=True))
    remaining: Iterator[Sequence[Cell]] = iter(rows)
    with ParquetWriter(path, schema) as writer:
        while batch := list(islice(remaining, 8192)):
            writer.write_batch(pyarrow.record_batch(list(zip(*batch, strict=True)), schema=schema))
