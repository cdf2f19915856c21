"""The label of each row of a table. Every command reads labels through `TableLabels`."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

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
from obverse.io.label_context import Cells, LabelContext
from obverse.io.label_lists import label_cell, pieces
from obverse.io.labels import as_flag, label_key, several_hint
from obverse.io.messages import Problem, counted, quoted, some_of
from obverse.io.names import fold
from obverse.io.questions import LabelSet, Questions, each_label
from obverse.io.table import Table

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
        separator: What was found to stand between two labels in a cell, if anything.
        problems: What the user should know of the labels.
        set_aside: The numbers of the rows that were not accepted, or wrongly have several labels.
    """

    def __init__(self, table: Table, where: int | list[int], export: Export | None = None) -> None:
        self._table, self._export = table, export or export_of(table)
        self._saved_as, self._one_hot = table.saved_as, isinstance(where, list)
        if isinstance(where, list):
            self.name, self.places = ",".join(table.columns[at] for at in where), where
        else:
            self.name = table.columns[where]
            same = (at for at, name in enumerate(table.columns) if fold(name) == fold(self.name))
            self.places = list(same) if self.name else [where]
        counts, read = self._distinct_cells()
        self._context = context = LabelContext(read, counts, self._saved_as)
        self.classes, self.placeholders = context.classes, context.placeholders
        self.separator = context.splitting.separator
        refused = [*self._not_accepted(None in counts), *self._several()]
        self.set_aside = {number for problem in refused for number in problem.rows}
        self.problems = [*refused, *self._doubts(), *self._unknown()]

    @property
    def questions(self) -> Questions:
        """What the labels answer."""
        return Questions(self.classes, self._saved_as.multi_label)

    def of(self, row: Sequence[str]) -> Any:
        """The label or `LabelSet` of a `row`, as `classes` spells it. It is "" if unlabelled."""
        label = self._context.labels.get(self._cells(row), "")
        return label if label or self._export.is_answered(row, self.places[0]) else ""

    def plain(self, row: Sequence[str]) -> Sequence[str]:
        """A `row` with its label written plainly. One that was not accepted stays as it is."""
        return row if self._cells(row) is None else self.relabelled(row, self.of(row))

    def relabelled(self, row: Sequence[str], label: Any) -> list[str]:
        """The cells of a `row`, with this `label` written plainly in place of its own.

        Many labels are written as the column has them, and left alone if they are the row's own.
        """
        cells = list(row)
        if self._saved_as.multi_label and label == self.of(row):
            return cells
        for at in self.places:
            if self._one_hot:
                is_on = self._table.columns[at] in each_label(label)
                cells[at] = row[at] if as_flag(row[at]) == is_on else str(int(is_on))
            elif at != self.places[0]:
                cells[at] = ""
            elif isinstance(label, LabelSet):
                # In a tool's export, a list may stand for one answer of each annotator.
                cells[at] = label_cell(label) if self._export.tool else self._context.cell_of(label)
            elif label_key(row[at]) != label_key(label):
                cells[at] = label
        return cells

    def report(self) -> "TableLabels":
        """Refuse a table that wrongly has rows of several labels, or add to its problems."""
        for problem in self.problems:
            if problem.kind == "multi_label":
                raise ObverseError(f"{problem}.")
        self._table.problems += self.problems
        return self

    def _cells(self, row: Sequence[str]) -> Cells | None:
        """A `row`'s label cells, or None if its annotators did not accept it."""
        if not self._export.is_accepted(row, self.places[0]):
            return None
        first, answer = self.places[0], self._export.answer
        is_one = len(self.places) == 1
        cells = (answer(row, first),) if is_one else tuple(answer(row, at) for at in self.places)
        # After a comma that was not in quotes, the label's place holds the rest of the text.
        is_shifted = cells[0].startswith(" ") and any(row[at].strip() for at in self._table.spilled)
        return () if is_shifted else cells

    def _distinct_cells(self) -> tuple[Counter[Cells | None], dict[Cells, CellLabels]]:
        """How many rows have each, and what it says."""
        counts, read, spellings = Counter[Cells | None](), {}, set[str]()
        for number, row in self._table.rows():
            counts[cells := self._cells(row)] += 1
            if cells is not None and cells not in read:
                read[cells] = self._read(cells, number)
                spellings.update(self._spellings(read[cells]))
                if len(spellings) > _MOST_SPELLINGS:
                    raise ObverseError(
                        f"The column {self.name!r} of {self._table.name} has over "
                        f"{_MOST_SPELLINGS:,} labels, and the limit is {limits.CLASSES:,}. If it "
                        "is the wrong column, use --label."
                        + several_hint(spellings, self._saved_as.multi_label)
                    )
        return counts, read

    def _spellings(self, cell: CellLabels) -> Sequence[str]:
        """What a `cell` adds to the count of labels, before it is known how to split it."""
        if self._saved_as.multi_label and cell.is_text and cell.labels:
            return pieces(cell.labels[0], self._saved_as.label_separator)
        return cell.labels

    def _read(self, cells: Cells, number: int) -> CellLabels:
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
        if len(found := [one for one in found if one.labels] or found) == 1:
            return found[0]
        return CellLabels(distinct([label for one in found for label in one.labels]))

    def _not_accepted(self, has_any: bool) -> Iterator[Problem]:
        if rows := self._rows_of([None] * has_any):
            message = (
                f"took no label from {counted(len(rows), 'row')} that {self._export.tool} marks "
                f"as {self._export.refusals}"
            )
            yield Problem("not_accepted", self._table.name, message, rows)

    def _several(self) -> Iterator[Problem]:
        if rows := self._rows_of(several := self._context.several):
            example = "; ".join(next(iter(several.values())))
            message = (
                f"{counted(len(rows), 'row')} with several labels, such as {example[:80]!r} "
                "(multi_label). To train a model that gives a text any number of labels, add "
                "--multi-label. For any other model, keep one label a row"
            )
            yield Problem("multi_label", self._table.name, message, rows)

    def _doubts(self) -> Iterator[Problem]:
        if doubts := self._context.splitting.doubts:
            taken = [
                f"{text[:80]!r} as {counted(count, 'label')}" for text, count in doubts.items()
            ]
            message = (
                f"read {some_of(taken, 3)}. If that is wrong, say what stands between two labels "
                "with --label-separator"
            )
            yield Problem("doubtful_separator", self._table.name, message)

    def _unknown(self) -> Iterator[Problem]:
        if rows := self._rows_of(unknown := self._context.unknown):
            labels = sorted({label for some in unknown.values() for label in some})
            message = (
                f"left out {counted(len(labels), 'label')} that the model does not learn, "
                f"{quoted(labels)}, from {counted(len(rows), 'row')}"
            )
            yield Problem("unknown_label", self._table.name, message, rows)

    def _rows_of(self, cells: Collection[Cells | None]) -> list[int]:
        rows = self._table.rows() if cells else ()
        return [number for number, row in rows if self._cells(row) in cells]


def _flagged(cell: str, column: str) -> CellLabels:
    if cell.strip() and as_flag(cell) is None:
        raise ObverseError("is neither 0 nor 1")
    return CellLabels((column,) if as_flag(cell) else ())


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
