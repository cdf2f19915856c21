"""Labels as Python programs hold them: one a row, a list a row, or a matrix of 0 and 1."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from obverse.api.columns import Column, as_column, as_list, columns_of, is_frame, is_list, plain
from obverse.errors import ObverseError, ObverseWarning
from obverse.io.label_cells import read_cell
from obverse.io.label_lists import split_cells
from obverse.io.questions import LabelSet
from obverse.model.trained import Model

MATRIX = "label_matrix"
"""The key of `Model.training` that has the columns of the matrix that it was fitted to."""


@dataclass(frozen=True)
class GivenLabels:
    """The labels of some rows, before it is known whether a row may have many.

    Attributes:
        cells: What each row has. Where that is missing, it is an empty string.
        names: The name of their column, or of each column of a matrix, if they have any.
    """

    cells: list[Any]
    names: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, values: Any) -> Self:
        """From a list, an array, a sparse matrix, a column or a frame of `values`."""
        if is_frame(values):
            return cls.of_columns(columns_of(values))
        if not isinstance(cells := as_list(values), list):
            raise ObverseError(f"The labels must be a list or a column, and are {values!r:.80}.")
        name = getattr(values, "name", None)
        return cls(list(map(plain, cells)), [name] if name and isinstance(name, str) else [])

    @classmethod
    def of_columns(cls, columns: Sequence[Column]) -> Self:
        """From one of a frame's `columns`, or several."""
        rows = list(zip(*(column.cells for column in columns), strict=True))
        names = [column.name for column in columns if column.name]
        cells = columns[0].cells if len(columns) == 1 else rows
        return cls(cells, names if len(set(names)) == len(columns) else [])

    @property
    def are_many(self) -> bool:
        """Whether some row has a list of several labels, or of none."""
        return any(is_list(cell) and len(cell) != 1 for cell in self.cells)

    @cached_property
    def width(self) -> int:
        """The number of columns if they are a matrix of 0 and 1, and otherwise 0."""
        rows = [cell for cell in self.cells if is_list(cell)]
        if len(widths := set(map(len, rows))) != 1 or any(isinstance(row, set) for row in rows):
            return 0
        is_matrix = all(plain(flag) in (0, 1, "") for row in rows for flag in row)
        return width if is_matrix and (width := widths.pop()) > 1 else 0

    def columns(self, known: Sequence[Any] = ()) -> list[Any]:
        """The label of each column of a matrix: its name, one of the `known`, or its number."""
        if len(self.names) == self.width:
            return list(self.names)
        return list(known if len(known) == self.width else range(self.width))

    def single(self) -> list[Any]:
        """Each row's one label, or an empty string."""
        if self.are_many:
            raise ObverseError(
                "The rows have lists of labels, or a column for each label. That needs a model "
                "with multi_label=True. For any other, give one label a row."
            )
        return as_column([next(iter(c)) if is_list(c) else c for c in self.cells], "labels")

    def sets(self, known: Sequence[Any] = ()) -> list[LabelSet | str]:
        """Each row's labels, or an empty string if it says nothing. `known` are a model's."""
        if self.width:
            columns = self.columns(known)
            return [_flagged(columns, row) for row in self.cells]
        lists = _listed(Counter(c for c in self.cells if c and isinstance(c, str)), known)
        rows = (lists.get(c, c) if isinstance(c, str) else c for c in self.cells)
        return [_label_set(row if is_list(row) else [row]) if _is_said(row) else "" for row in rows]


def as_matrix(rows: Sequence[LabelSet | None], columns: Sequence[Any]) -> NDArray[np.int64]:
    """For each of the `rows`, a 1 in the `columns` of its labels, and a 0 in the others."""
    flags = [[label in (row or ()) for label in columns] for row in rows]
    return np.array(flags, np.int64).reshape(len(rows), len(columns))


def matrix_of(model: Model) -> list[Any]:
    """The label of each column, if a `model` was fitted to a matrix."""
    return list(model.training.get(MATRIX, ()))


def refuse_mixed_types(labels: Sequence[Any]) -> None:
    """Stop unless the `labels` can be sorted."""
    if not any(all(isinstance(y, kind) for y in labels) for kind in (str, int | float)):
        raise ObverseError("The labels must be all strings or all numbers.")


def _is_said(cell: Any) -> bool:
    return is_list(cell) or cell != ""


def _label_set(labels: Any) -> LabelSet:
    given = [label for label in map(plain, labels) if _is_said(label)]
    refuse_mixed_types(given)
    return LabelSet(given)


def _flagged(columns: Sequence[Any], row: Any) -> LabelSet | str:
    flags = list(map(plain, row)) if is_list(row) else []
    if all(flag == "" for flag in flags):
        return ""
    return LabelSet(label for label, flag in zip(columns, flags, strict=True) if flag)


def _listed(texts: Counter[str], known: Sequence[Any]) -> dict[str, Sequence[str]]:
    """The labels in each of the `texts`, such as "a; b" or "['a', 'b']", as a file has them."""
    try:
        read = {text: read_cell(text) for text in texts}
    except ObverseError as error:
        raise ObverseError(f"One row's labels are a text that {error}.") from None
    joined = Counter({text: rows for text, rows in texts.items() if read[text].is_text})
    found = split_cells(joined, known=list(map(str, known)))
    if found.doubts:
        message = f"{next(iter(found.doubts))!r} may be one label or several. Give lists of labels."
        warnings.warn(message, ObverseWarning, 2)
    split = {text: [label.strip() for label in labels] for text, labels in found.labels.items()}
    return {text: split.get(text, cell.labels) for text, cell in read.items()}
