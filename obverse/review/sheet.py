"""A CSV file of the review's, in which the user may have added rows and columns of their own."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from obverse.atomic import atomic
from obverse.io.names import fold
from obverse.io.table import open_table
from obverse.io.writing import TO_EDIT, write_table

_BLANK = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"  # white space and byte order marks, in UTF-8 or UTF-16


def has_content(file: Path) -> bool:
    """Whether a `file` is there, and holds more than an editor saves of an empty one."""
    return file.exists() and bool(file.read_bytes().strip(_BLANK))


@contextmanager
def durably(file: Path) -> Iterator[Path]:
    """A path to write a `file` at. It then replaces the file whole, and is on the disk."""
    with atomic(file) as draft:
        yield draft
        with draft.open("ab") as written:
            os.fsync(written.fileno())


@dataclass(frozen=True)
class Line:
    """A row of a sheet. Two are equal if their cells are.

    Attributes:
        cells: One for each of the sheet's columns.
        number: Its number, as a spreadsheet shows it, or None for a new last row.
    """

    cells: tuple[str, ...]
    number: int | None = field(default=None, compare=False)


class Sheet:
    """The present content of a file.

    Args:
        file: The file, which need not be there.
        ours: The columns that the review fills in. Any that the file lacks is added.
        stand_ins: For some of those, another name that the file may have for it.

    Attributes:
        lines: Its rows.
    """

    def __init__(
        self, file: Path, ours: Sequence[str], stand_ins: Mapping[str, str] | None = None
    ) -> None:
        self._file, columns, rows = file, list[str](), []
        if has_content(file):
            with open_table(file, *ours) as table:
                columns, rows = list(table.columns), list(table.rows())
        has = set(map(fold, columns))
        others = {name: other for name, other in (stand_ins or {}).items() if fold(other) in has}
        ours = [name if fold(name) in has else others.get(name, name) for name in ours]
        self._columns = columns + [name for name in ours if fold(name) not in has]
        self._ours = [list(map(fold, self._columns)).index(fold(name)) for name in ours]
        blanks = ("",) * len(self._columns)
        self.lines = [Line((*cells, *blanks[len(cells) :]), number) for number, cells in rows]

    def values(self, line: Line) -> list[str]:
        """What a `line` has in our columns."""
        return [line.cells[at] for at in self._ours]

    def line(self, values: Sequence[str], old: Line | None = None) -> Line:
        """A line with these `values` in our columns, and the place and the rest of an `old` one."""
        cells = list(old.cells) if old else [""] * len(self._columns)
        for at, value in zip(self._ours, values, strict=True):
            cells[at] = value
        return Line(tuple(cells), old.number if old else None)

    def replace(self, old: Collection[Line], new: Sequence[Line]) -> None:
        """Write the file without the `old` lines, and with the `new` ones at their numbers."""
        gone = {line.number for line in old}
        kept = [line for line in self.lines if line.number not in gone]
        lines = sorted([*new, *kept], key=lambda line: line.number or float("inf"))
        blanks = ("",) * len(self._columns)
        rows = [(*line.cells, *blanks)[: len(blanks)] for line in lines]
        with durably(self._file) as draft:
            write_table(self._columns, 0, rows, draft, TO_EDIT)
