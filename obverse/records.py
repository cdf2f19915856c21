"""The texts of a row, with their labels and their revisions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

Record = str | tuple[str, str]
"""One text, or two fields such as a claim and its evidence. An empty record is always "".

The names of the columns that a record is read from have the same form.
"""

AnyRecord = TypeVar("AnyRecord", str, Record)
"""For a function that gives one text for one text, and a record for a record."""

MOST_FIELDS = 2
FIELD_MARK = "\N{TRIPLE VERTICAL BAR DELIMITER}"


def record_of(fields: Sequence[str]) -> Record:
    """The record of one or two `fields`."""
    if len(fields) == 1:
        return fields[0]
    first, second = map(str.strip, fields)
    return (first, second) if first or second else ""


def fields_of(record: Record, count: int = 1) -> tuple[str, ...]:
    """The fields of a `record`, filled up to `count` with empty ones."""
    return record if isinstance(record, tuple) else (record, *[""] * (count - 1))


def in_each_field(change: Callable[[str], str], record: AnyRecord) -> AnyRecord:
    """The `record` with a `change` made to each of its fields."""
    if isinstance(record, str):
        return change(record)
    return record_of([change(field) for field in record])


def joined(record: Record) -> str:
    """All the words of a `record` on one line, to show, count or search them."""
    return record if isinstance(record, str) else f" {FIELD_MARK} ".join(record).strip()


def quoted_columns(names: Record) -> str:
    """The `names` of one or two text columns, for a message."""
    return " and ".join(map(repr, fields_of(names)))


class Example(NamedTuple):
    """A text and the index of its class."""

    text: Record
    label: int


class Pair(NamedTuple):
    """A text and its revision.

    Attributes:
        row: The pair's row number in its file, for messages.
        text: The original.
        label: The index of the original's class.
        revised: The revision.
        revised_label: The index of the revision's class.
    """

    row: int
    text: Record
    label: int
    revised: Record
    revised_label: int
