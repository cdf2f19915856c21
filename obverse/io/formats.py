"""Each file format as rows of strings."""

import json
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import ftfy

from obverse.errors import ObverseError
from obverse.io import limits, names
from obverse.io.delimited import SEPARATORS, choose_reading

_BLOCK = 1024**2


class Source(NamedTuple):
    """`columns` is None where the header is one of the rows."""

    description: str
    rows: Callable[[], Iterator[list[str]]]
    columns: list[str] | None = None


def as_text(value: Any) -> str:
    """A typed cell as a person would have typed it. A missing one is empty."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).encode(errors="replace").decode()  # JSON can hold half an emoji


def open_source(path: Path, sheet: str | None, given: Collection[str]) -> Source:
    """The format is told by the first bytes, since names mislead and standard input has none."""
    _limit(path, limits.FILE_BYTES, "a file")
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        return _parquet(path)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _workbook(path, sheet, given)
    encoding = _encoding(path)
    with path.open(encoding=encoding) as text:
        head = text.read(4096).lstrip("\ufeff")
    if head.count("\0") > len(head) / 10:
        raise ObverseError("it is no CSV, TSV, Excel, JSON Lines or Parquet file.")
    opening = "".join(head.split())[:2]
    if opening in ('{"', "{}", "[{") or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _json(path, encoding, lines=opening != "[{")
    reading = choose_reading(path, encoding, given)
    layout = SEPARATORS.get(reading.separator, "one column")
    quotes = "" if reading.quoted else ", no quoting"
    return Source(f"text, {encoding.removeprefix('sloppy-')}, {layout}{quotes}", reading.rows)


def _limit(path: Path, most: int, kind: str) -> None:
    if path.stat().st_size > most:
        raise ObverseError(f"it passes the limit of {most // 1024**2:,} MiB for {kind}. Split it.")


def _encoding(path: Path) -> str:
    """Judged on the first block that is not plain ASCII, so that no file is ever held whole."""
    with path.open("rb") as file:
        block = next((b for b in iter(lambda: file.read(_BLOCK), b"") if not b.isascii()), b"")
        while len(block) < 2 * _BLOCK and not block[-1:].isascii() and (more := file.read(2)):
            block += more
    text, encoding = ftfy.guess_bytes(block)
    if not encoding.startswith("utf") and ftfy.badness.is_bad(text):
        raise ObverseError("it mixes encodings, or has an unusual one. Save it as UTF-8.")
    return encoding.removesuffix("-variants")


def _parquet(path: Path) -> Source:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[list[str]]:
        try:
            with ParquetFile(path, buffer_size=_BLOCK, pre_buffer=False) as file:
                yield file.schema_arrow.names
                for batch in file.iter_batches(1024):
                    for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                        yield list(map(as_text, row))
        except (pyarrow.ArrowException, OSError) as error:
            raise ObverseError(f"it is a damaged Parquet file ({error}).") from error

    return Source("Parquet", lambda: islice(rows(), 1, None), next(rows()))


def _workbook(path: Path, sheet: str | None, given: Collection[str]) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    _limit(path, limits.WHOLE_FILE_BYTES, "a workbook")
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise ObverseError(f"it has no sheet {sheet!r}. Its sheets are {book.sheet_names}.")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name) for name in ([sheet] if sheet else visible)}
    except CalamineError as error:
        raise ObverseError(f"it is no workbook that can be read ({error}).") from error

    def rows(name: str) -> Iterator[list[str]]:
        cells = sheets[name].iter_rows() if sheets[name].height else ()
        return (list(map(as_text, row)) if set(row) != {""} else [] for row in cells)

    signs = {
        name: max(names.recognised(row, given) for row in islice(rows(name), 50))
        for name in sheets
        if sheets[name].height
    }
    likely = [name for name, count in signs.items() if count == max(signs.values())] or list(sheets)
    if len(likely) > 1 and signs:
        raise ObverseError(f"the sheets {likely} could each be meant. Name one, as FILE::SHEET.")
    return Source(f"workbook, sheet {likely[0]!r}", lambda: rows(likely[0]))


def _json(path: Path, encoding: str, lines: bool) -> Source:
    if not lines:
        _limit(path, limits.WHOLE_FILE_BYTES, "a JSON array")

    def records() -> Iterator[dict[str, Any]]:
        with path.open(encoding=encoding) as file:
            for number, text in enumerate(file if lines else [file.read()]):
                try:
                    parsed = json.loads(text.lstrip("\ufeff").strip() or "{}")
                except (ValueError, RecursionError) as error:
                    line = number + getattr(error, "lineno", 1)
                    raise ObverseError(
                        f"line {line} is no valid JSON. JSON Lines has one object a line."
                    ) from error
                for record in [parsed] if lines else parsed:
                    if not isinstance(record, dict):
                        raise ObverseError(f"line {number + 1} holds something that is no object.")
                    yield record

    columns = list(dict.fromkeys(key for record in records() for key in record))
    if columns and not any(isinstance(v, str) for record in records() for v in record.values()):
        raise ObverseError("no record has a text. It needs one object a row, not one a column.")

    def rows() -> Iterator[list[str]]:
        for record in records():
            yield [as_text(record.get(key)) for key in columns] if record else []

    return Source("JSON Lines" if lines else "JSON", rows, columns)
