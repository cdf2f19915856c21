"""What each label cell means, in the light of its column's other cells."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from obverse.io.label_cells import CellLabels, read_value, unquoted_list
from obverse.io.label_lists import Splitting, label_cell, split_cells
from obverse.io.labels import joined_labels, label_key, usual_spellings
from obverse.io.options import TableOptions
from obverse.io.placeholders import Placeholders, find_placeholders, is_unlabelled
from obverse.io.questions import LabelSet

Cells = tuple[str, ...]
"""A row's label cells."""
_Found = dict[Cells, tuple[str, ...]]


class LabelContext:
    """Reads the distinct cells of a column of labels together.

    Args:
        read: What each says by itself.
        counts: How many rows have each.
        saved_as: What the user says of the file.

    Attributes:
        labels: The label or `LabelSet` of those that are labelled, in its most frequent spelling.
        classes: The labels, sorted.
        placeholders: The labels such as `NA`, and what was made of them.
        splitting: How cells of plain text were split into labels.
        several: With one label a row, the cells that have more, and those labels.
        unknown: With many labels a row, the cells that have some which the task lacks, and those.
    """

    def __init__(
        self, read: dict[Cells, CellLabels], counts: Mapping[Any, int], saved_as: TableOptions
    ) -> None:
        self._saved_as, self.splitting = saved_as, Splitting({})
        self._listed = {label for one in read.values() if not one.is_text for label in one.labels}
        self.several: _Found = {}
        self.unknown: _Found = {}
        if saved_as.multi_label or saved_as.label_separator:
            read = read | self._split(read, counts)
        lengths = {len(cell.vector) for cell in read.values() if cell.labels}
        self._vector_length = lengths.pop() if len(lengths) == 1 else 0
        said = self._said(read)
        found = self._without_placeholders(said)
        if saved_as.multi_label:
            found = self._known_only(found) | self._with_no_label(said)
        else:
            found = self._single_only(found)
        spelled = Counter[str]()
        for cells, labels in found.items():
            spelled.update(dict.fromkeys(labels, counts[cells]))
        usual = usual_spellings(spelled)
        self.classes = sorted(set(usual.values()))
        self.labels: dict[Any, Any] = {
            cells: LabelSet(map(usual.get, labels)) if saved_as.multi_label else usual[labels[0]]
            for cells, labels in found.items()
        }

    def cell_of(self, labels: LabelSet) -> str:
        """A cell for these `labels`, in the form of the column's others."""
        if self._vector_length:
            return json.dumps([int(str(at) in labels) for at in range(self._vector_length)])
        if self._listed:
            return json.dumps(labels, ensure_ascii=False)
        return label_cell(labels, self._saved_as.label_separator or self.splitting.separator)

    def _split(
        self, read: dict[Cells, CellLabels], counts: Mapping[Any, int]
    ) -> dict[Cells, CellLabels]:
        """The cells of plain text, as the lists that they stand for."""
        texts = {cells: one.labels[0] for cells, one in read.items() if one.is_text and one.labels}
        # `[spam]` is a label, but not in a column where every other cell is a list.
        if self._listed and all(map(unquoted_list, texts.values())):
            return {cells: read_value(unquoted_list(text)) for cells, text in texts.items()}
        rows, separator = Counter[str](), self._saved_as.label_separator
        for cells, text in texts.items():
            rows[text] += counts[cells]
        known = self._saved_as.known_labels or (() if separator else self._listed)
        self.splitting = split_cells(rows, separator, known)
        lists = {cells: read_value(self.splitting.labels[text]) for cells, text in texts.items()}
        # `0,1,1` is a vector, but `0; 1` is two labels.
        return {c: one if one.vector[2:] else CellLabels(one.labels) for c, one in lists.items()}

    def _said(self, read: dict[Cells, CellLabels]) -> _Found:
        """The labels of each cell, where the column may be of vectors or of one category."""
        if self._vector_length:
            return {
                cells: tuple(str(at) for at, is_on in enumerate(cell.vector) if is_on)
                for cells, cell in read.items()
            }
        named = {label for cell in read.values() for label in cell.labels}
        denied = {cell.denied for cell in read.values()} - {""}
        is_question = len(denied) == 1 and named <= denied and not self._saved_as.multi_label
        return {
            cells: (f"not {cell.denied}",) if is_question and cell.denied else cell.labels
            for cells, cell in read.items()
        }

    def _without_placeholders(self, found: _Found) -> _Found:
        """The cells that have a label, less the placeholders that stand for none."""
        every, choice = _every(found), self._saved_as.placeholder_labels
        self.placeholders = find_placeholders(every, choice)
        if (known := self._saved_as.known_labels) and choice != "skip":  # they leave no doubt
            self.placeholders = Placeholders([y for y in every if is_unlabelled(y, known)])
        kept = _only(found, every - {*self.placeholders.never, *self.placeholders.skipped})
        return {cells: labels for cells, labels in kept.items() if labels}

    def _with_no_label(self, found: _Found) -> _Found:
        """The cells which say that a row has no label. A column that is all empty says nothing."""
        empty = {cells for cells in found if not "".join(cells).strip()}
        is_open = self._saved_as.partly_labelled or len(empty) == len(found)
        unsaid = {(), *(empty if is_open else ())}
        return {cells: () for cells, labels in found.items() if not (labels or cells in unsaid)}

    def _known_only(self, found: _Found) -> _Found:
        """The same less the labels that the task lacks, as any file with a long tail has some."""
        every, keys = _every(found), set(map(label_key, self._saved_as.known_labels))
        # If none is known, it is the wrong column, and that is an error when they are looked up.
        if not (known := {label for label in every if label_key(label) in keys}):
            return found
        self.unknown = {cells: ys for cells, ys in _only(found, every - known).items() if ys}
        return _only(found, known)

    def _single_only(self, found: _Found) -> _Found:
        joined = joined_labels(_every(found))
        self.several = {c: ys for c, ys in found.items() if len(ys) > 1 or joined.intersection(ys)}
        return {cells: labels for cells, labels in found.items() if cells not in self.several}


def _every(found: _Found) -> set[str]:
    return {label for labels in found.values() for label in labels}


def _only(found: _Found, kept: set[str]) -> _Found:
    return {cells: tuple(y for y in labels if y in kept) for cells, labels in found.items()}
