"""The texts in a list, or among the columns of a data frame."""

from collections.abc import Sequence
from typing import Any

from obverse.api.columns import Column, as_array, as_column, columns_of, is_frame, name_of, plain
from obverse.errors import ObverseError
from obverse.records import MOST_FIELDS, Record, fields_of, record_of

TEXT, LABEL = "text", "label"
"""The columns to look for in a frame, after a model's own."""


def as_text(text: Any) -> Record:
    """One `text`, which may be a tuple of two fields, as a record."""
    if (fields := as_array(text)).shape == (MOST_FIELDS,):
        return record_of([str(plain(field)) for field in fields])
    return str(plain(text))


def as_texts(texts: Any, usual: Record | None = None) -> tuple[list[Record], Record]:
    """The texts as a list, and their name.

    Args:
        texts: A list, a column or a frame. Two fields are two columns, or a list of pairs.
        usual: The column, or two, to look for first.
    """
    if is_frame(texts):
        return texts_among(columns_of(texts), usual, MOST_FIELDS)
    array = as_array(texts)
    if array.ndim == 2 and array.shape[1] == MOST_FIELDS:
        return list(map(as_text, array)), ("first", "second")
    cells = as_column(array, "texts")
    return [one if isinstance(one, str) else as_text(one) for one in cells], name_of(texts) or TEXT


def texts_among(
    columns: Sequence[Column], usual: Record | None, most: int
) -> tuple[list[Record], Record]:
    """The texts in a frame, and their name.

    Args:
        columns: Those that could hold them.
        usual: The column, or two, to look for first.
        most: Up to this many columns of strings are the texts' fields, whatever they are called.
    """
    by_name = {column.name: column for column in columns}
    strings = [one for one in columns if any(c and isinstance(c, str) for c in one.cells)]
    if usual and by_name.keys() >= set(fields_of(usual)):
        chosen = [by_name[name] for name in fields_of(usual)]
    elif 0 < len(strings or columns) <= most:
        chosen = strings or list(columns)
    elif TEXT in by_name:
        chosen = [by_name[TEXT]]
    else:
        raise ObverseError(
            f"It is not clear which of the columns {list(by_name)[:20]} has the texts. Give that "
            "column alone, or two columns for two fields."
        )
    names = [column.name for column in chosen if column.name]
    default = TEXT if len(chosen) == 1 else ("first", "second")
    rows = zip(*(column.cells for column in chosen), strict=True)
    texts = [record_of(list(map(str, row))) for row in rows]
    return texts, record_of(names) if len(set(names)) == len(chosen) else default
