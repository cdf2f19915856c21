"""Lists, arrays, and the columns of pandas and polars, as plain lists. Neither is imported."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.errors import ObverseError


class Column(NamedTuple):
    """A column's `name`, which is None if it has no word for one, and its `cells`."""

    name: str | None
    cells: list[Any]


def is_list(value: Any) -> bool:
    """Whether a `value` holds other values, as a row's two fields or its labels do."""
    return isinstance(value, list | tuple | set | frozenset | np.ndarray)


def plain(value: Any) -> Any:
    """A Python value, or an empty string for None, NaN and pandas' NA."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    return "" if value is None or (value == value) is not True else value


def is_frame(values: Any) -> bool:
    """Whether `values` are a data frame, or a dict of columns."""
    if hasattr(values, "collect_schema") and hasattr(values, "collect"):
        raise ObverseError("A lazy frame has no rows yet. Give what its `collect()` returns.")
    return isinstance(values, Mapping) or hasattr(values, "columns")


def columns_of(frame: Any) -> list[Column]:
    """The columns of a data `frame`, or of a dict."""
    named = frame.items() if hasattr(frame, "items") else ((one.name, one) for one in frame)
    return [Column(_word(name), list(map(plain, as_list(cells)))) for name, cells in named]


def name_of(values: Any) -> str | None:
    """The name of a column of `values`, if it has one."""
    return columns_of(values)[0].name if is_frame(values) else _word(getattr(values, "name", None))


def as_list(values: Any) -> Any:
    """The entries of a column, or the rows of a matrix. What has neither comes back as it is."""
    if is_frame(values):
        return list(zip(*(column.cells for column in columns_of(values)), strict=True))
    if hasattr(values, "to_list"):  # through NumPy, integers with a gap would turn into floats
        return values.to_list()
    if hasattr(values, "toarray"):
        return values.toarray().tolist()
    if isinstance(values, np.ndarray):
        return values.tolist()
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else values


def as_array(values: Any) -> NDArray[Any]:
    """`values` as an array of objects, which has two dimensions if their rows are of one length."""
    return np.asarray(as_list(values), dtype=object)


def as_column(values: Any, name: str) -> list[Any]:
    """A list, array or column of `values` as a list. `name` is what a message calls it."""
    array = as_array(values)
    if array.ndim not in (1, 2) or array.size != len(array):
        raise ObverseError(f"{name} must be a list or one column, and has the shape {array.shape}.")
    return list(map(plain, array.ravel()))


def _word(name: Any) -> str | None:
    return name if isinstance(name, str) and name.strip() else None
