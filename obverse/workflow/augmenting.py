"""The table that `obverse augment` writes: a file's rows and their counterfactual copies."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from obverse.editing.drafter import Drafter, flip_texts
from obverse.io.columns import Places, each_place
from obverse.io.examples import clean
from obverse.io.names import ADDED_BY_AUGMENT
from obverse.io.questions import LabelSet, each_label
from obverse.io.table import Row, Table
from obverse.io.table_labels import TableLabels
from obverse.io.text_columns import read_text
from obverse.io.writing import CsvStyle, input_columns, write_table
from obverse.language.segments import count_words
from obverse.model.trained import Model
from obverse.progress import progress
from obverse.records import Record, fields_of
from obverse.workflow.copies import Copier

Flips = Callable[[Sequence[Record], Sequence[Any]], list[tuple[Record, Any]]]
"""Takes texts and their labels. Gives each a revision, which may be empty, and its new label."""

_CHUNK_ROWS = 128
_MOST_WORDS_DRAFTED = 5000


@dataclass(frozen=True)
class LabelledTable:
    """An open table, and where its texts and labels are.

    Attributes:
        table: The table.
        text_at: The place of the text among its columns.
        labels: Its labels.
    """

    table: Table
    text_at: Places
    labels: TableLabels

    def copy(self, row: Sequence[str], text: Record, label: Any) -> list[str]:
        """The cells of `row` with another `text` and `label`."""
        cells, places = self.labels.relabelled(row, label), each_place(self.text_at)
        for at, cell in zip(places, fields_of(text, len(places)), strict=True):
            cells[at] = cell
        return cells


def drafted_flips(model: Model, editor: Drafter, classes: Sequence[str], origin: str) -> Flips:
    """Flips toward the labels of a trained model.

    Args:
        model: The model.
        editor: What writes the drafts.
        classes: The file's labels. With one label a row, the model must know them all.
        origin: The file's name, for messages.
    """
    questions = model.questions
    spelled = {  # as the file spells them
        own: label
        for label, index in zip(classes, questions.known_indices(classes, origin), strict=True)
        for own in each_label(questions.name(index))
    }

    def in_file(index: int) -> Any:
        names = [spelled.get(own, str(own)) for own in each_label(questions.name(index))]
        return LabelSet(names) if questions.multi_label else names[0]

    def flips(texts: Sequence[Record], labels: Sequence[Any]) -> list[tuple[Record, Any]]:
        found = flip_texts(editor, texts, questions.known_indices(labels, origin), quiet=True)
        return [(flip.revised, in_file(flip.target)) for flip in found]

    return flips


def write_augmented(
    rows: LabelledTable,
    copier: Copier,
    flips: Flips | None,
    out: Path | None,
    style: CsvStyle,
) -> Counter[str]:
    """Write every row, each followed by its copies. Only a chunk of rows is held at a time.

    Args:
        rows: The input. A row with no text, or that is unlabelled, is written, and not copied.
        copier: Writes the cures' copies, with labels as classes of the `rows`' own questions.
        flips: Drafts a copy with another label, if given.
        out: The file to write. With None, CSV goes to standard output.
        style: How CSV and TSV are written.

    Returns:
        The number of rows of each source.
    """
    counts = Counter[str]()

    def counted() -> Iterator[list[str]]:
        for row in _augmented(rows, copier, flips):
            counts[row[-1]] += 1
            yield row

    columns = [*input_columns(rows.table.columns, ADDED_BY_AUGMENT), *ADDED_BY_AUGMENT]
    write_table(columns, 0, counted(), out, style)
    return counts


def _augmented(rows: LabelledTable, copier: Copier, flips: Flips | None) -> Iterator[list[str]]:
    questions = rows.labels.questions
    index_of = cache(lambda label: questions.indices([label], rows.table.name)[0])
    remaining = rows.table.rows()
    with progress("Augmenting", rows.table.size, "rows") as counter:
        while chunk := list(islice(remaining, _CHUNK_ROWS)):
            drafts = _drafts(rows, chunk, flips) if flips else {}
            for number, row in chunk:
                text, label = clean(read_text(row, rows.text_at)), rows.labels.of(row)
                yield [*rows.labels.plain(row), str(number), "original"]
                if not text or label == "":
                    continue
                copies = [
                    (new, label if index is None else questions.name(index), source)
                    for new, index, source in copier.copies_of(text, index_of(label))
                ]
                if number in drafts:
                    copies.append((*drafts[number], "draft"))
                for new, new_label, source in copies:
                    yield [*rows.copy(row, new, new_label), str(number), source]
            counter.update(len(chunk))
    empty = [""] * len(rows.table.columns)
    for cure in copier.cures:
        for text, index in cure.last_rows():
            yield [*rows.copy(empty, text, questions.name(index)), "", cure.name]


def _drafts(rows: LabelledTable, chunk: list[Row], flips: Flips) -> dict[int, tuple[Record, Any]]:
    """The revision and its label for each row that could be flipped, by the row's number."""
    usable = {
        number: (text, rows.labels.of(row))
        for number, row in chunk
        if 0 < count_words(text := clean(read_text(row, rows.text_at))) <= _MOST_WORDS_DRAFTED
        and rows.labels.of(row) != ""
    }
    found = flips([text for text, _ in usable.values()], [label for _, label in usable.values()])
    return {number: flip for number, flip in zip(usable, found, strict=True) if flip[0]}
