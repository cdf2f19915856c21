"""Which format a file has, and the reader of workbooks."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io import arrow, decoding, limits, lines, names
from obverse.io.arff import arff, is_arff
from obverse.io.delimited import ONE_COLUMN, choose_dialect
from obverse.io.folders import class_folder
from obverse.io.header import first_rows, plainly_has_header
from obverse.io.options import TableOptions
from obverse.io.rasa import is_rasa, rasa
from obverse.io.raw_rows import RawRows, as_text
from obverse.io.records import json_records
from obverse.io.unpacking import ZIP_MARK

# The first bytes of formats that hold texts and are not read, and what to do about each.
_NOT_READ = {
    rb".{257}ustar(\0|  \0)": "a tar archive. Unpack it first.",
    rb"x[\x9c\xda]": (
        "packed by zlib, as spaCy's DocBin is. Write each document as a line of JSON, with "
        'json.dumps({"text": doc.text, "cats": doc.cats}).'
    ),
    rb"\x80[\x02-\x05]": "a Python pickle, which could run code. Save its rows as CSV or Parquet.",
    rb"SQLite format 3\0": "an SQLite database. Export a table as CSV, or run `prodigy db-out`.",
    rb"\$FL[23]@": "an SPSS file. Save it as CSV, with value labels.",
    rb"(\xef\xbb\xbf)?<\?xml\s": "XML. Export the rows as CSV or JSON, as Jira and Qualtrics can.",
}


def open_source(
    path: Path,
    sheet: str | None,
    given: Collection[str],
    most_rows: int | None = None,
    saved_as: TableOptions | None = None,
) -> RawRows:
    """A file's rows. Its first bytes tell its format, since names mislead and pipes have none.

    Args:
        path: A file that is not packed, or a folder of classes.
        sheet: The sheet of a workbook, the list of a JSON object or the split of a dataset.
        given: Names that the header is expected to have, the text column's first.
        most_rows: The caller's limit on rows, beyond which nothing needs to be checked.
        saved_as: How the file was saved.
    """
    saved_as = saved_as or TableOptions()
    if path.is_dir() and arrow.is_saved_dataset(path):
        return arrow.saved_dataset(path, sheet)
    if path.is_dir():
        return class_folder(path, saved_as.encoding)
    limits.check_size(path.stat().st_size, limits.FILE_BYTES, "a file")
    with path.open("rb") as file:
        mark = file.read(262)
    for start_of_file, kind in arrow.MARKS.items():
        if mark.startswith(start_of_file):
            return arrow.arrow_rows([path], kind)
    if mark.startswith((ZIP_MARK, b"\xd0\xcf\x11\xe0")):
        return _workbook(path, sheet, given, saved_as.header)
    for pattern, advice in _NOT_READ.items():
        if re.match(pattern, mark, re.DOTALL):
            raise ObverseError(f"it is {advice}")
    with path.open("rb") as file:
        encoding, guessed = decoding.choose_encoding(file, saved_as.encoding)
    if (start := decoding.read_start(path, encoding)) is None:
        raise ObverseError(
            "it is not a CSV, TSV, Excel, JSON or Parquet file, nor plain text. If it is UTF-16 "
            "with no byte order mark, add --encoding utf-16-le."
        )
    decoding.check_decoding(path, encoding)
    first_lines = [line for line in start.split("\n") if line.strip()] or [""]
    suffix = path.suffix.lower()
    is_json = "".join(start.split()).startswith(('{"', "{}", "[{", '[["'))
    if is_json or suffix in (".json", ".jsonl", ".ndjson"):
        source = json_records(path, encoding, sheet, given)
    elif suffix == ".arff" or is_arff(first_lines):
        source = arff(path, encoding)
    elif is_rasa(first_lines, suffix):
        source = rasa(path, encoding, first_lines)
    elif lines.is_fasttext(first_lines):
        source = lines.fasttext(path, encoding)
    else:
        source = _text(path, encoding, first_lines[0], given, most_rows, saved_as)
    if guessed:
        source = source._replace(problems=[decoding.guessed_encoding(path, encoding)])
    elif encoding != decoding.UTF_8:
        shown = decoding.describe_encoding(path, encoding)
        return source._replace(description=f"{source.description}; read as {shown}")
    return source


def _text(
    path: Path,
    encoding: str,
    first_line: str,
    given: Collection[str],
    most_rows: int | None,
    saved_as: TableOptions,
) -> RawRows:
    """A table with separators, or one text a line where that is allowed and there is no header."""
    header, suffix = saved_as.header, path.suffix.lower()
    if header is None:
        header = plainly_has_header(choose_dialect(path, encoding, given, True, 0).sample(), given)
    if saved_as.lines and header and suffix == ".txt":
        if not lines.names_text_column(first_line, next(iter(given), None)):
            return lines.plain_lines(path, encoding)
    elif saved_as.lines and not header and suffix not in (".csv", ".tsv"):
        table = choose_dialect(path, encoding, given, False, 0)
        if table.separator == ONE_COLUMN or (table.spaced and table.separator in ",;"):
            return lines.plain_lines(path, encoding)
    table = choose_dialect(path, encoding, given, header, most_rows)
    return RawRows(
        f"text, {decoding.encoding_name(encoding)}, {table.layout}",
        table.rows,
        header=header,
        separator=table.separator if table.quote else None,
        delimited=True,
    )


def _workbook(
    path: Path, sheet: str | None, given: Collection[str], header: bool | None
) -> RawRows:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    limits.check_size(path.stat().st_size, limits.WHOLE_FILE_BYTES, "a workbook")
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise ObverseError(f"it has no sheet {sheet!r}. Its sheets are {book.sheet_names}.")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name) for name in ([sheet] if sheet else visible)}
    except CalamineError as error:
        raise ObverseError(f"it is not a workbook that can be read ({error}).") from error

    def rows(name: str) -> Iterator[list[str]]:
        cells = sheets[name].iter_rows() if sheets[name].height else ()
        return (list(map(as_text, row)) if set(row) != {""} else [] for row in cells)

    signs = {
        name: max((names.recognised(row, given) for row in first_rows(rows(name))), default=0)
        for name in sheets
        if sheets[name].height
    }
    likely = [name for name, count in signs.items() if count == max(signs.values())] or list(sheets)
    if len(likely) > 1 and signs:
        raise ObverseError(f"the sheets {likely} could each be meant. Name one, as FILE::SHEET.")
    if not likely:
        raise ObverseError("it has no visible sheet. Name one, as FILE::SHEET.")
    if header is None:
        header = plainly_has_header(first_rows(rows(likely[0])), given)
    return RawRows(f"workbook, sheet {likely[0]!r}", lambda: rows(likely[0]), header=header)
