"""JSON records as rows: JSON Lines, an array, or an object around one."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from obverse.errors import ObverseError
from obverse.io import limits, names
from obverse.io.decoding import read_lines
from obverse.io.nested_records import (
    Record,
    flat_records,
    is_label_studio_task,
    label_studio_records,
)
from obverse.io.raw_rows import RawRows, as_text

LABEL_STUDIO = "Label Studio's JSON"

_DOCUMENT_START = 1024**2


def json_records(path: Path, encoding: str, name: str | None, given: Collection[str]) -> RawRows:
    """The records of a JSON or JSON Lines file, with one column for each key.

    Args:
        path: The file.
        encoding: Its encoding.
        name: The key of the list of records, in an object that holds several such lists.
        given: Keys that the records are expected to have.
    """
    is_lines = not _is_document(path, encoding)
    # The columns of Label Studio's tasks are known only once all of them are read.
    if is_lines and not is_label_studio_task(next(filter(None, _lines(path, encoding)), {})):
        return _source("JSON Lines", lambda: _lines(path, encoding))
    limits.check_size(path.stat().st_size, limits.WHOLE_FILE_BYTES, "a JSON document")
    if is_lines:
        return _of_list("JSON Lines", list(filter(None, _lines(path, encoding))))
    text = path.read_text(encoding, "replace").lstrip("\ufeff").rstrip()
    records, kind = _parse(text, 1), "JSON"
    if isinstance(records, dict):
        if isinstance(records.get("rasa_nlu_data"), dict):
            records, name = records["rasa_nlu_data"], "common_examples"
        records, kind = _unwrapped(records, name, given, one_line="\n" not in text)
    records = list(map(_from_spacy_pair, records))
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ObverseError(f"item {number} of its list is not an object. Each row needs one.")
    return _of_list(kind, records)


def _from_spacy_pair(item: Any) -> Any:
    match item:
        case [str(text), {"cats": cats}]:
            return {"text": text, "cats": cats}
    return item


def _of_list(kind: str, records: list[Record]) -> RawRows:
    if records and all(map(is_label_studio_task, records)):
        flat, answers = label_studio_records(records)
        return _source(LABEL_STUDIO, lambda: flat)._replace(answers=answers)
    return _source(kind, lambda: records)


def _is_document(path: Path, encoding: str) -> bool:
    """Whether the file is one value that may hold a list of records, and not one value a line."""
    with path.open(encoding=encoding, errors="replace") as file:
        start = file.read(_DOCUMENT_START).lstrip("\ufeff").lstrip()
    first, _, rest = start.partition("\n")
    if not start.startswith(("[", "{")):
        return False
    if rest.strip():
        # Unlike an indented document, JSON Lines closes its first object on the first line.
        return not first.rstrip().endswith("}") or first.startswith("[")
    if not re.search(r"^\[|\[\s*\{", first):
        return False
    with suppress(ObverseError):  # a document may be one line, and longer than any line may be
        return len(list(islice(filter(str.strip, read_lines(path, encoding)), 2))) < 2
    return True


def _parse(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ObverseError(
            f"line {line - 1 + getattr(error, 'lineno', 1)} is not valid JSON "
            f"({getattr(error, 'msg', 'too deep or too long')}). A file needs one object a line, "
            "or one list of objects."
        ) from error


def _lines(path: Path, encoding: str) -> Iterator[Record | None]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            yield None
        elif isinstance(record := _parse(line.strip(), number), dict):
            yield record
        else:
            raise ObverseError(f"line {number} is not an object. Each row needs one.")


def _unwrapped(
    outer: Record, name: str | None, given: Collection[str], one_line: bool
) -> tuple[list[Any], str]:
    """The list of records in an object, or the object itself if it is the only record."""
    lists = {k: v for k, v in outer.items() if v and isinstance(v, list) and isinstance(v[0], dict)}
    if is_label_studio_task(outer) or next(flat_records(outer), None) is not outer:
        return [outer], "JSON"
    if name in lists:
        return lists[name], f"JSON, the list {name!r}"
    expected = {*given, "text"}
    own = names.recognised([key for key in outer if isinstance(outer[key], str)], expected)
    inner = (names.recognised(list(records[0]), expected) for records in lists.values())
    if not lists or (one_line and own > max(inner)):
        return [outer], "JSON"
    if len(lists) > 1:
        raise ObverseError(f"it holds the lists {list(lists)[:10]}. Name one, as FILE::NAME.")
    [(key, records)] = lists.items()
    return records, f"JSON, the list {key!r}"


def _source(description: str, records: Callable[[], Iterable[Record | None]]) -> RawRows:
    """The columns are gathered as the records go by, so no pass over the file is spent on them."""
    columns: list[str] = []
    places: dict[str, int] = {}

    def rows() -> Iterator[list[str]]:
        widest, has_text = 0, False
        flat = (
            one for record in records() for one in (flat_records(record) if record else [record])
        )
        for number, record in enumerate(flat, 1):
            if record is None:
                yield []
                continue
            widest = max(widest, len(record))
            for key in record:
                if key not in places:
                    places[key] = len(columns)
                    columns.append(as_text(key))
            if len(columns) > widest + limits.OPTIONAL_KEYS:
                raise ObverseError(
                    f"by record {number:,}, its records pass the limit of {limits.OPTIONAL_KEYS:,} "
                    "keys that they do not share. Each record needs the same keys, such as `text`."
                )
            has_text = has_text or any(isinstance(value, str) for value in record.values())
            row = [""] * max(1, len(columns))
            for key, value in record.items():
                row[places[key]] = as_text(value)
            yield row
        if columns and not has_text:
            raise ObverseError(
                "no record has a text of its own. It needs one object a row, not one a column, "
                "with the text directly in it."
            )

    return RawRows(description, rows, columns)
