"""Rows that two stray quotes have joined into one legal cell."""

import re
from collections.abc import Sequence


class StrayQuotes:
    """Tells such rows from texts that really have several lines."""

    def __init__(self) -> None:
        self._joined, self._lone, self._has_real_lines = list[int](), list[int](), False

    def add(self, number: int, row: Sequence[str], separator: str) -> None:
        """Look at a `row` with a line break, by its `number`, of a file with this `separator`."""
        cells = [cell.strip() for cell in row if cell.strip()]
        if _seems_joined(cells, separator):
            (self._joined if len(cells) > 1 else self._lone).append(number)
        elif any(re.search("[\r\n]", cell) for cell in cells):
            self._has_real_lines = True

    def rows(self, size: int) -> list[int]:
        """The numbers of the joined rows, in a table of this `size`."""
        # A text that is alone in its row shows no separators, so the other rows must decide.
        lines_are_meant = self._has_real_lines or 2 * len(self._lone) > max(2, size)
        return self._joined if lines_are_meant else sorted(self._joined + self._lone)


def _seems_joined(cells: Sequence[str], separator: str) -> bool:
    """Whether a cell of several lines looks like rows that two stray quotes have joined.

    Args:
        cells: The filled cells of a record whose quotes were honoured.
        separator: The file's separator. In prose a space follows it, and between cells none does.
    """
    # Nor does a cell begin with a closing quote or bracket, or with the end of 1,000.
    between = re.escape(separator) + r"(?![’”)\]]|'(?!\w)|(?<=\d,)\d{3}\b)\S"
    for before, cell in enumerate(cells):
        # A quote inside the cell was doubled, so the file's writer knew the rules.
        if len(lines := re.split("[\r\n]+", cell)) > 1 and '"' not in cell:
            after = len(cells) - before - 1
            needed = [after, *[before + after] * (len(lines) - 2), before]
            fits = (len(re.findall(between, s)) >= n for s, n in zip(lines, needed, strict=True))
            # Where rows begin with a number, so do those that were swallowed.
            numbered = not (before and cells[0].isdigit()) or lines[-1][:1].isdigit()
            return numbered and all(fits)
    return False
