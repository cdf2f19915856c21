"""The label of each row of a table. Every command reads labels through `TableLabels`."""

from collections import Counter
from collections.abc import Collection, Sequence

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.columns import Places
from obverse.io.exports import Export, export_of
from obverse.io.label_cells import CellLabels, distinct, read_cell
from obverse.io.label_columns import (
    has_label_column,
    label_column,
    one_hot_columns,
    usual_label_column,
)
from obverse.io.labels import as_flag, joined_labels, label_key, usual_spellings
from obverse.io.messages import Problem, counted
from obverse.io.names import fold
from obverse.io.placeholders import find_placeholders
from obverse.io.table import Table

_Cells = tuple[str, ...] | None
"""A row's label cells, or None if its annotators did not accept it."""
_MOST_SPELLINGS = 20 * limits.CLASSES  # so that a column of texts is refused at once


class TableLabels:
    """A table's labels, which are all read and checked here.

    Args:
        table: An open table.
        where: The place of the label column, or the places of one column of 0 and 1 for each class.
        export: What the tool that wrote the table adds to its labels. By default it is recognised.

    Attributes:
        name: The label column's name, or the columns' names joined by commas.
        places: The columns that the labels are read from. Jira repeats one for each label of a row.
        classes: The labels, sorted, each in its most frequent spelling.
        placeholders: The labels such as `NA`, and what was made of them.
        problems: The rows that are set aside: those with several labels, and those not accepted.
    """

    def __init__(self, table: Table, where: int | list[int], export: Export | None = None) -> None:
        self._table, self._export = table, export or export_of(table)
        self._one_hot = isinstance(where, list)
        if isinstance(where, list):
            self.name, self.places = ",".join(table.columns[at] for at in where), where
        else:
            self.name = table.columns[where]
            same = (at for at, name in enumerate(table.columns) if fold(name) == fold(self.name))
            self.places = list(same) if self.name else [where]
        counts, read = self._distinct_cells()
        named = _in_context(read.values())
        every = {label for found in named for label in found}
        self.placeholders = find_placeholders(every, table.saved_as.placeholder_labels)
        every -= {*self.placeholders.never, *self.placeholders.skipped}
        labels = {
            cells: tuple(label for label in found if label in every)
            for cells, found in zip(read, named, strict=True)
        }
        joined = joined_labels(every)
        several = {c for c, found in labels.items() if len(found) > 1 or joined.intersection(found)}
        single = {
            cells: found[0] for cells, found in labels.items() if found and cells not in several
        }
        spelled = Counter[str]()
        for cells, label in single.items():
            spelled[label] += counts[cells]
        usual = usual_spellings(spelled)
        self._labels: dict[_Cells, str] = {cells: usual[label] for cells, label in single.items()}
        self.classes = sorted(set(usual.values()))
        self.problems = [self._not_accepted()] if None in counts else []
        if several:
            self.problems.append(self._multi_label(several, labels))

    def of(self, row: Sequence[str]) -> str:
        """The label of a `row` of the table, as `classes` spells it, or nothing."""
        return self._labels.get(self._cells(row), "")

    def plain(self, row: Sequence[str]) -> Sequence[str]:
        """A `row` with its label written plainly. One that was not accepted stays as it is."""
        return row if self._cells(row) is None else self.relabelled(row, self.of(row))

    def relabelled(self, row: Sequence[str], label: str) -> list[str]:
        """The cells of a `row`, with this `label` written plainly in place of its own."""
        cells = list(row)
        for at in self.places:
            if self._one_hot:
                is_on = self._table.columns[at] == label
                cells[at] = row[at] if as_flag(row[at]) == is_on else str(int(is_on))
            elif at != self.places[0]:
                cells[at] = ""
            elif label_key(row[at]) != label_key(label):
                cells[at] = label
        return cells

    def report(self) -> "TableLabels":
        """Refuse a table that has rows of several labels, and add the other problems to its own."""
        for problem in self.problems:
            if problem.kind == "multi_label":
                raise ObverseError(f"{problem}.")
        self._table.problems += self.problems
        return self

    def _cells(self, row: Sequence[str]) -> _Cells:
        if not self._export.is_accepted(row, self.places[0]):
            return None
        first, answer = self.places[0], self._export.answer
        is_one = len(self.places) == 1
        cells = (answer(row, first),) if is_one else tuple(answer(row, at) for at in self.places)
        # After a comma that was not in quotes, the label's place holds the rest of the text.
        is_shifted = cells[0].startswith(" ") and any(row[at].strip() for at in self._table.spilled)
        return () if is_shifted else cells

    def _distinct_cells(self) -> tuple[Counter[_Cells], dict[tuple[str, ...], CellLabels]]:
        """How many rows have each, and what it says."""
        counts, read, spellings = Counter[_Cells](), {}, set[str]()
        for number, row in self._table.rows():
            counts[cells := self._cells(row)] += 1
            if cells is not None and cells not in read:
                read[cells] = self._read(cells, number)
                spellings.update(read[cells].labels)
                if len(spellings) > _MOST_SPELLINGS:
                    raise ObverseError(
                        f"The column {self.name!r} of {self._table.name} has over "
                        f"{_MOST_SPELLINGS:,} labels, and the limit is {limits.CLASSES:,}. If it "
                        "is the wrong column, use --label."
                    )
        return counts, read

    def _read(self, cells: tuple[str, ...], number: int) -> CellLabels:
        found = []
        for at, cell in zip(self.places, cells, strict=False):
            column = self._table.columns[at]
            try:
                found.append(_flagged(cell, column) if self._one_hot else read_cell(cell))
            except ObverseError as error:
                raise ObverseError(
                    f"In row {number} of {self._table.name}, the column {column!r} holds "
                    f"{cell[:100]!r}, which {error}. If it is the wrong column, use --label."
                ) from None
        if len(found) == 1:
            return found[0]
        return CellLabels(distinct([label for one in found for label in one.labels]))

    def _not_accepted(self) -> Problem:
        rows = [number for number, row in self._table.rows() if self._cells(row) is None]
        message = (
            f"took no label from {counted(len(rows), 'row')} that {self._export.tool} marks as "
            f"{self._export.refusals}"
        )
        return Problem("not_accepted", self._table.name, message, rows)

    def _multi_label(
        self, several: Collection[tuple[str, ...]], labels: dict[tuple[str, ...], tuple[str, ...]]
    ) -> Problem:
        rows = [number for number, row in self._table.rows() if self._cells(row) in several]
        example = next("; ".join(found) for cells, found in labels.items() if cells in several)
        message = (
            f"{counted(len(rows), 'row')} with several labels, such as {example[:80]!r}. Obverse "
            "gives each text one label, and cannot use multi-label data (multi_label). Keep one "
            "label a row, or train one model for each label"
        )
        return Problem("multi_label", self._table.name, message, rows)


def _flagged(cell: str, column: str) -> CellLabels:
    if cell.strip() and as_flag(cell) is None:
        raise ObverseError("is neither 0 nor 1")
    return CellLabels((column,) if as_flag(cell) else ())


def _in_context(column: Collection[CellLabels]) -> list[tuple[str, ...]]:
    """The labels of each distinct cell, in the light of the `column`'s other cells."""
    lengths = {len(cell.vector) for cell in column if cell.labels}
    if len(lengths) == 1 and lengths != {0}:
        return [tuple(str(at) for at, is_on in enumerate(cell.vector) if is_on) for cell in column]
    named = {label for cell in column for label in cell.labels}
    if len(denied := {cell.denied for cell in column} - {""}) == 1 and named <= denied:
        return [(f"not {cell.denied}",) if cell.denied else cell.labels for cell in column]
    return [cell.labels for cell in column]


def find_labels(
    table: Table, text: Places, given: str | None = None, usual: str | None = None
) -> TableLabels:
    """Find and read a table's labels. It is an error if it is not clear where they are.

    Args:
        table: An open table.
        text: The place of the text.
        given: What `--label` says.
        usual: A column to look for first. Failing both, the columns' names and cells decide.
    """
    one_hot = one_hot_columns(table, text, given or usual, guess=not given)
    return TableLabels(table, one_hot or label_column(table, text, given, usual))


def named_labels(table: Table, text: Places, given: str | None, usual: str) -> TableLabels | None:
    """As `find_labels` with a `table`, `text`, `given` and `usual`, but it never guesses."""
    if given:
        return find_labels(table, text, given)
    where = one_hot_columns(table, text, usual, guess=False) or usual_label_column(
        table, text, usual
    )
    return None if where is None else TableLabels(table, where)


def likely_labels(table: Table, text: Places) -> TableLabels | None:
    """The labels beside the `text` of a `table` that need not have any, if it seems to."""
    return find_labels(table, text) if has_label_column(table, text) else None
