"""What the reader of each format gives to `Table`."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from obverse.io.messages import Problem


class RawRows(NamedTuple):
    """A file as rows of strings.

    Attributes:
        description: The format, for messages.
        rows: Starts a pass over the rows. A blank line gives an empty list.
        columns: The columns' names, or None where the format leaves them to a header row. The
            list may grow during the first pass.
        header: Whether one of the rows is a header, where `columns` is None.
        separator: What separates the cells of a text file whose quotes are honoured.
        delimited: Whether it is a CSV or TSV, in which formulas may be escaped.
        lines: Whether each row is just one text, with no column name of the user's.
        answers: The columns that hold annotators' answers, where the format says so.
        problems: What the reader noticed. `Table` fills in the file's name.
    """

    description: str
    rows: Callable[[], Iterator[list[str]]]
    columns: list[str] | None = None
    header: bool = True
    separator: str | None = None
    delimited: bool = False
    lines: bool = False
    answers: Sequence[str] = ()
    problems: Sequence[Problem] = ()


def as_text(value: Any) -> str:
    """A `value` from a workbook, JSON or Parquet as a person would type it. None is empty."""
    if isinstance(value, str) and value.isascii():
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    try:
        return str(value).encode().decode()
    except UnicodeEncodeError:  # escapes can give an emoji in two halves, or just one half
        joined = str(value).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return joined.encode(errors="replace").decode()
