"""The label of each row of a table. Every command reads labels through `TableLabels`."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.columns import Places
from obverse.io.exports import Export, export_of
from obverse.io.label_cells import CellLabels, distinct, read_cell, read_value, unquoted_list
from obverse.io.label_columns import (
    has_label_column,
    label_column,
    one_hot_columns,
    usual_label_column,
)
from obverse.io.label_lists import label_cell, pieces, split_cells
from obverse.io.labels import as_flag, joined_labels, label_key, several_hint, usual_spellings
from obverse.io.messages import Problem, counted, quoted
from obverse.io.names import fold
from obverse.io.placeholders import Placeholders, find_placeholders, is_unlabelled
from obverse.io.questions import LabelSet, Questions, each_label
from obverse.io.table import Table

_Cells = tuple[str, ...] | None
"""A row's label cells, or None if its annotators did not accept it."""
_Found = dict[tuple[str, ...], tuple[str, ...]]
"""The labels in each distinct value of `_Cells`."""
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
        self.separator, self.set_aside = "", set[int]()
        self.problems: list[Problem] = []
        counts, read = self._distinct_cells()
        if None in counts:
            self._not_accepted()
        is_listed = (one.labels and not one.is_text for one in read.values())
        self._has_lists = any(is_listed) and not self._export.tool
        if self._saved_as.multi_label or self._saved_as.label_separator:
            read |= self._split(read, counts)
        lengths = {len(cell.vector) for cell in read.values() if cell.labels}
        self._vector_length = lengths.pop() if len(lengths) == 1 else 0
        found = _in_context(read, bool(self._vector_length), self._saved_as.multi_label)
        labels = self._without_placeholders(found)
        if self._saved_as.multi_label:
            labels = self._known_only(labels) | self._rows_with_none(found)
        else:
            labels = self._single_only(labels)
        spelled = Counter[str]()
        for cells, names in labels.items():
            spelled.update(dict.fromkeys(names, counts[cells]))
        usual = usual_spellings(spelled)
        self.classes = sorted(set(usual.values()))
        self._labels: dict[_Cells, Any] = {
            cells: LabelSet(map(usual.get, names))
            if self._saved_as.multi_label
            else usual[names[0]]
            for cells, names in labels.items()
        }

    @property
    def questions(self) -> Questions:
        """What the labels answer."""
        return Questions(self.classes, self._saved_as.multi_label)

    def of(self, row: Sequence[str]) -> Any:
        """The label or `LabelSet` of a `row`, as `classes` spells it. It is "" if unlabelled."""
        label = self._labels.get(self._cells(row), "")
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
                cells[at] = self._cell_of(label)
            elif label_key(row[at]) != label_key(label):
                cells[at] = label
        return cells

    def _cell_of(self, labels: LabelSet) -> str:
        if length := self._vector_length:
            return json.dumps([int(str(at) in labels) for at in range(length)])
        if self._has_lists:
            return json.dumps(labels, ensure_ascii=False)
        return label_cell(labels, self._saved_as.label_separator or self.separator or None)

    def report(self) -> "TableLabels":
        """Refuse a table that wrongly has rows of several labels, or add to its problems."""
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
        if len(found := [one for one in found if one.labels] or found) == 1:
            return found[0]
        return CellLabels(distinct([label for one in found for label in one.labels]))

    def _split(
        self, read: dict[tuple[str, ...], CellLabels], counts: Counter[_Cells]
    ) -> dict[tuple[str, ...], CellLabels]:
        """Those of the cells `read` that are plain text, as the lists that they stand for."""
        texts = {cells: one.labels[0] for cells, one in read.items() if one.is_text and one.labels}
        listed = {label for one in read.values() if not one.is_text for label in one.labels}
        # `[spam]` is a label, but not in a column where every other cell is a list.
        if listed and all(map(unquoted_list, texts.values())):
            return {cells: read_value(unquoted_list(text)) for cells, text in texts.items()}
        rows, separator = Counter[str](), self._saved_as.label_separator
        for cells, text in texts.items():
            rows[text] += counts[cells]
        known = self._saved_as.known_labels or (() if separator else listed)
        found = split_cells(rows, separator, known)
        self.separator = found.separator
        if doubts := list(islice(found.doubts.items(), 3)):
            taken = ", ".join(f"{text[:80]!r} as {counted(n, 'label')}" for text, n in doubts)
            message = (
                f"read {taken}{', and others likewise' * (len(found.doubts) > len(doubts))}. If "
                "that is wrong, say what stands between two labels with --label-separator"
            )
            self.problems.append(Problem("doubtful_separator", self._table.name, message))
        return {cells: read_value(found.labels[text]) for cells, text in texts.items()}

    def _without_placeholders(self, found: _Found) -> _Found:
        """The cells that have a label, with no placeholder that stands for none."""
        every = {label for labels in found.values() for label in labels}
        choice = self._saved_as.placeholder_labels
        self.placeholders = find_placeholders(every, choice)
        if (known := self._saved_as.known_labels) and choice != "skip":  # they leave no doubt
            self.placeholders = Placeholders([y for y in every if is_unlabelled(y, known)])
        every -= {*self.placeholders.never, *self.placeholders.skipped}
        kept = ((cells, tuple(filter(every.__contains__, found[cells]))) for cells in found)
        return {cells: labels for cells, labels in kept if labels}

    def _rows_with_none(self, found: _Found) -> _Found:
        """The cells which say that a row has no label. A column that is all empty says nothing."""
        empty = {cells for cells in found if not "".join(cells).strip()}
        is_open = self._saved_as.partly_labelled or len(empty) == len(found)
        unsaid = {(), *(empty if is_open else ())}
        return {cells: () for cells, labels in found.items() if not (labels or cells in unsaid)}

    def _known_only(self, found: _Found) -> _Found:
        """The same less the labels that the task lacks, as any file with a long tail has some."""
        known = set(map(label_key, self._saved_as.known_labels))
        every = {label for labels in found.values() for label in labels}
        unknown = {label for label in every if label_key(label) not in known}
        # If none is known, it is the wrong column, and that is an error when they are looked up.
        if not unknown or unknown == every:
            return found
        rows = self._rows_of({cells for cells in found if not unknown.isdisjoint(found[cells])})
        message = (
            f"left out {counted(len(unknown), 'label')} that the model does not learn, "
            f"{quoted(sorted(unknown))}, from {counted(len(rows), 'row')}"
        )
        self.problems.append(Problem("unknown_label", self._table.name, message, rows))
        return {cells: tuple(y for y in found[cells] if y not in unknown) for cells in found}

    def _single_only(self, found: _Found) -> _Found:
        """The cells with one label. The rows of the others are set aside."""
        joined = joined_labels({label for labels in found.values() for label in labels})
        several = {c: ys for c, ys in found.items() if len(ys) > 1 or joined.intersection(ys)}
        if several:
            rows, example = self._rows_of(several), "; ".join(next(iter(several.values())))
            message = (
                f"{counted(len(rows), 'row')} with several labels, such as {example[:80]!r} "
                "(multi_label). To train a model that gives a text any number of labels, add "
                "--multi-label. For any other model, keep one label a row"
            )
            self.problems.append(Problem("multi_label", self._table.name, message, rows))
            self.set_aside.update(rows)
        return {cells: labels for cells, labels in found.items() if cells not in several}

    def _not_accepted(self) -> None:
        rows = self._rows_of({None})
        message = (
            f"took no label from {counted(len(rows), 'row')} that {self._export.tool} marks as "
            f"{self._export.refusals}"
        )
        self.problems.append(Problem("not_accepted", self._table.name, message, rows))
        self.set_aside.update(rows)

    def _rows_of(self, cells: Collection[_Cells]) -> list[int]:
        return [number for number, row in self._table.rows() if self._cells(row) in cells]


def _flagged(cell: str, column: str) -> CellLabels:
    if cell.strip() and as_flag(cell) is None:
        raise ObverseError("is neither 0 nor 1")
    return CellLabels((column,) if as_flag(cell) else ())


def _in_context(
    column: dict[tuple[str, ...], CellLabels], are_vectors: bool, multi_label: bool
) -> _Found:
    """The labels of each distinct cell, in the light of the `column`'s other cells."""
    if are_vectors:
        return {
            cells: tuple(str(at) for at, is_on in enumerate(cell.vector) if is_on)
            for cells, cell in column.items()
        }
    named = {label for cell in column.values() for label in cell.labels}
    denied = {cell.denied for cell in column.values()} - {""}
    is_question = len(denied) == 1 and named <= denied and not multi_label
    return {
        cells: (f"not {cell.denied}",) if is_question and cell.denied else cell.labels
        for cells, cell in column.items()
    }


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
