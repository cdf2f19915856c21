"""Which of a table's first rows is its header, if any."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from obverse.io import names

Rows = Sequence[Sequence[str]]

_FIRST_ROWS, _FEWEST_ROWS = 50, 8
_FIRST_CHARACTERS = 100_000
_WORDS_IN_A_NAME = 3
_IMPORT_ID = re.compile(r"""\s*\{["']ImportId["']""")
# What `names.recognised` gives for one sure name, and for two.
_ONE_NAME, _TWO_NAMES = 2, 4


def first_rows(rows: Iterable[list[str]]) -> list[list[str]]:
    """Enough of the first rows that hold anything to find the header among them.

    Args:
        rows: All the rows of a file. No more are taken than are needed.
    """
    first, size = [], 0
    for row in rows:
        if (characters := "".join(row)).strip():
            first.append(row)
            size += len(characters)
        if len(first) == _FIRST_ROWS or (size > _FIRST_CHARACTERS and len(first) >= _FEWEST_ROWS):
            break
    return first


def find_header(rows: Rows, given: Collection[str]) -> int:
    """The place of the header. Titles may stand above it, but no row that looks like data.

    Args:
        rows: As `first_rows` gives them.
        given: Names that the header is expected to have.
    """
    first, named = _candidates(rows, given)
    return first if _data_above(rows, named) else named


def find_misplaced_header(rows: Rows, given: Collection[str]) -> int | None:
    """The place of a sure header that has only data above it, as after sorting a whole file.

    Args:
        rows: As `first_rows` gives them.
        given: Names that the header is expected to have.
    """
    first, named = _candidates(rows, given)
    sure = _is_plain_header(rows[named], given, _TWO_NAMES)
    return named if sure and first in _data_above(rows, named) else None


def plainly_has_header(rows: Rows, given: Collection[str]) -> bool:
    """Whether a file that need not have a header has one all the same.

    Args:
        rows: As `first_rows` gives them.
        given: Names that a header would be expected to have.
    """
    if not rows:
        return False
    row = _unique_cells(rows)[find_header(rows, given)]
    return _is_plain_header(row, given, _TWO_NAMES if " " in "".join(row) else _ONE_NAME)


def qualtrics_titles(rows: Rows) -> range:
    """The places of Qualtrics' names, questions and import ids among the first `rows`, if any."""
    for at, row in enumerate(rows[:10]):
        if at and sum(bool(_IMPORT_ID.match(cell)) for cell in row) > _filled(row) / 2:
            return range(max(at - 2, 0), at + 1)
    # Its workbooks have no import ids.
    for at, (above, below) in enumerate(pairwise(rows[:10])):
        if ("ResponseId", "Response ID") in zip(above, below, strict=False):
            return range(at, at + 2)
    return range(0)


def no_header_hint(row: Sequence[str]) -> str:
    """A sentence that names `--no-header`, or nothing if this `row` is surely a header."""
    bare = all(cell.strip().isidentifier() for cell in row if cell.strip())
    sure = bare or names.recognised(row, ()) >= _ONE_NAME
    return "" if sure else " If the first row is data, add --no-header."


def _is_plain_header(row: Sequence[str], given: Collection[str], signs: int) -> bool:
    return not _is_wordy(row) and names.recognised(row, given) >= signs


def _is_wordy(row: Sequence[str]) -> bool:
    return any(len(cell.split(maxsplit=_WORDS_IN_A_NAME)) > _WORDS_IN_A_NAME for cell in row)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _unique_cells(rows: Rows) -> list[list[str]]:
    """Each row without what recurs in its column. `spam` is a name once, and a label twice."""
    recurring = Counter(cell for row in set(map(tuple, rows)) for cell in enumerate(row))
    return [[cell for at, cell in enumerate(row) if recurring[at, cell] == 1] for row in rows]


def _candidates(rows: Rows, given: Collection[str]) -> tuple[int, int]:
    """The first row that is as wide as the table, and the row whose names make it the header."""
    filled = list(map(_filled, rows))
    usual = Counter(filled).most_common(1)[0][0]
    # An unnamed index column leaves the header one cell short.
    wide = [i for i, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    unique, first = _unique_cells(rows), wide[0]
    signs = [names.recognised(row, given) for row in unique]
    if signs[first] < _ONE_NAME:
        # Where most rows spill into further cells, the header is narrower than they are.
        for index in range(first):
            if filled[index] > 1 and _is_plain_header(unique[index], given, _TWO_NAMES):
                return index, index
    bare = all(cell.strip().isidentifier() for cell in rows[first] if cell.strip())

    def outranks_the_first(index: int, place: int) -> bool:
        if signs[index] <= signs[first]:
            return False
        named = any(names.recognised([cell], given) >= _ONE_NAME for cell in unique[index])
        # One name is weak evidence: `spam,Call now` does not turn `v1,v2` into a title.
        phrase = any(" " in cell.strip() for cell in rows[index])
        weak = _is_wordy(rows[index]) or _filled(unique[index]) < filled[index]
        weak = weak or (bare and phrase and filled[first] >= filled[index])
        return named and (signs[index] >= _TWO_NAMES or (place <= 2 and not weak))

    later = [index for place, index in enumerate(wide) if outranks_the_first(index, place)]
    if usual == 1 and " " not in "".join(rows[0]).strip() and filled[0] == 1:
        # In a single column, only a title of several words can be told from a header.
        later = [index for index in later if filled[index] > 1]
    return first, max(later, key=lambda index: signs[index], default=first)


def _data_above(rows: Rows, header: int) -> list[int]:
    """The rows above a header that are as full as the table's, and share a value with its rows."""
    below = rows[header + 1 :]
    values = {cell for row in below for cell in enumerate(row) if cell[1].strip()}
    width = max(2, min(map(_filled, rows[header:])))
    return [
        index
        for index, row in enumerate(rows[:header])
        if _filled(row) >= width and not values.isdisjoint(enumerate(row))
    ]
