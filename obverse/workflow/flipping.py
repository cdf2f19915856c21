"""The pairs files that `obverse flip` and `obverse suggest` write."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from obverse.editing.drafter import Drafter, flip_texts
from obverse.editing.pairs import suggest
from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.columns import find_column, optional_label_column, text_column
from obverse.io.examples import clean
from obverse.io.labels import label_indices
from obverse.io.pairs import COLUMNS
from obverse.io.problems import counted
from obverse.io.table import Table
from obverse.io.writing import Cell, write_table
from obverse.model.checks import unreadable_advice
from obverse.model.trained import Model
from obverse.progress import progress

_CHUNK_ROWS = 128
MOST_WORDS = 5000


@dataclass(frozen=True)
class RowsToEdit:
    """A table's texts, with their own labels where it has them, and else the model's.

    Attributes:
        model: The model whose labels the rows have.
        table: The open table.
        text_at: The place of the text among its columns.
        label_at: The place of the label, or None if the model is to label every row.
    """

    model: Model
    table: Table
    text_at: int
    label_at: int | None

    @classmethod
    def of(cls, model: Model, table: Table, text: str | None, label: str | None) -> "RowsToEdit":
        """Find the columns, and check every label before any work is done.

        Args:
            model: The model whose labels the rows have.
            table: The open table.
            text: The column that `--text` names, if any.
            label: The column that `--label` names, if any.
        """
        text_at = text_column(table, text, model.text_column)
        try:
            label_at = optional_label_column(table, text_at, label, model.label_column)
            if label_at is not None:
                spelled = {row[label_at] for _, row in table.rows() if row[label_at].strip()}
                label_indices(sorted(spelled), model.labels, table.name)
        except ObverseError:
            usual = None if table.numbered else find_column(table, model.label_column)
            if label or usual is not None:
                raise
            label_at = None  # a column such as `topic` only looked like the label
        return cls(model, table, text_at, label_at)

    @property
    def description(self) -> str:
        """One sentence on how the table was read."""
        columns = self.table.columns
        labels = "the model's" if self.label_at is None else f"in {columns[self.label_at]!r}"
        return (
            f"Read {self.table.name} ({self.table.description}): text in "
            f"{columns[self.text_at]!r}, labels {labels}."
        )

    def labelled(self, rows: Sequence[list[str]]) -> list[tuple[str, int | None]]:
        """Each row's label as it is to be written, and its class. An empty text has no class.

        Args:
            rows: Rows of the table.
        """
        cells = ["" if self.label_at is None else row[self.label_at] for row in rows]
        texts = [row[self.text_at] for row in rows]
        asked = [text for text, cell in zip(texts, cells, strict=True) if not cell.strip()]
        guesses = iter(self.model.probabilities(asked, quiet=True).argmax(axis=1).tolist())
        found: list[tuple[str, int | None]] = []
        for text, cell in zip(texts, cells, strict=True):
            if cell.strip():
                [index] = label_indices([cell], self.model.labels, self.table.name)
            else:
                index = next(guesses)
                cell = str(self.model.labels[index]) if clean(text) else cell
            found.append((cell, index if clean(text) else None))
        return found


def _faults(model: Model, texts: Sequence[str]) -> Iterator[str | None]:
    """Why each text cannot be edited, or None if it can."""
    encoder, texts = model.load_encoder(), list(map(clean, texts))
    for text, unreadable in zip(texts, encoder.unreadable(texts), strict=True):
        if not text:
            yield "empty text"
        elif len(text.split()) > MOST_WORDS:
            yield f"past the limit of {MOST_WORDS:,} words"
        else:
            yield f"a text {unreadable_advice(encoder)}" if unreadable else None


def write_flips(
    rows: RowsToEdit, editor: Drafter, target: int | None, out: Path | None, safe: bool
) -> list[str]:
    """Write every row as a pair, with an empty revision where it was not flipped.

    Args:
        rows: The rows to flip.
        editor: What drafts the revisions.
        target: The class to flip to. With None, each row's likeliest other class.
        out: The file to write. With None, CSV goes to standard output.
        safe: Whether to keep a spreadsheet from running cells as formulas.

    Returns:
        Warnings for the user.
    """
    table, counts, names = rows.table, Counter[str](), rows.model.labels
    ours = [*COLUMNS, "confidence"]
    others = [at for at in range(len(table.columns)) if at not in (rows.text_at, rows.label_at)]
    kept = [f"input_{n}" if n.lower() in ours else n for n in (table.columns[at] for at in others)]

    def flipped() -> Iterator[list[Cell]]:
        remaining = (row for _, row in table.rows())
        with progress("Editing", table.size, "rows") as counter:
            while chunk := list(islice(remaining, _CHUNK_ROWS)):
                texts, labels = [row[rows.text_at] for row in chunk], rows.labelled(chunk)
                faults = [
                    fault or ("it already has the label asked for" if y == target else None)
                    for fault, (_, y) in zip(_faults(rows.model, texts), labels, strict=True)
                ]
                fit = [i for i, found in enumerate(faults) if not found]
                sources = [labels[i][1] or 0 for i in fit]
                flips = flip_texts(editor, [texts[i] for i in fit], sources, target, quiet=True)
                done = dict(zip(fit, flips, strict=True))
                for i, row in enumerate(chunk):
                    given = [texts[i], labels[i][0]]
                    if i in done and (flip := done[i]).revised:
                        new = [flip.revised, str(names[flip.target])]
                        yield [*given, *new, *(row[at] for at in others), round(flip.confidence, 4)]
                    else:
                        counts[
                            faults[i] or "no draft reached the new label with enough confidence"
                        ] += 1
                        yield [*given, "", "", *(row[at] for at in others), None]
                counter.update(len(chunk))

    write_table([*COLUMNS, *kept, "confidence"], 1, flipped(), out, safe)
    return [f"{counted(count, 'row')} not flipped: {cause}" for cause, count in counts.items()]


def write_suggestions(
    rows: RowsToEdit, editor: Drafter, k: int, seed: int, out: Path | None
) -> list[str]:
    """Write the k rows most worth revising, safe for a spreadsheet.

    Args:
        rows: The rows to choose from.
        editor: What drafts the revisions.
        k: How many rows to choose.
        seed: Seeds the choice.
        out: The file to write. With None, CSV goes to standard output.

    Returns:
        Warnings for the user.
    """
    table, names = rows.table, rows.model.labels
    if table.size > limits.LABELLED_ROWS:
        raise ObverseError(f"{table.name} passes the limit of {limits.LABELLED_ROWS:,} rows.")
    every = [row for _, row in table.rows()]
    faults = list(_faults(rows.model, [row[rows.text_at] for row in every]))
    every = [row for row, fault in zip(every, faults, strict=True) if not fault]
    left_out = Counter(filter(None, faults))
    notes = [f"{counted(count, 'row')} left out: {cause}" for cause, count in left_out.items()]
    usable = [
        (row[rows.text_at], cell, label)
        for row, (cell, label) in zip(every, rows.labelled(every), strict=True)
        if label is not None
    ]
    if not usable:
        raise ObverseError(". ".join([f"{table.name} has no text to revise", *notes]) + ".")
    texts, cells, labels = zip(*usable, strict=True)
    chosen = suggest(editor, texts, labels, k, seed)
    drafts = [[texts[i], cells[i], flip.revised, str(names[flip.target])] for i, flip in chosen]
    write_table(COLUMNS, 0, drafts, out, safe=True)
    notes += [f"{table.name} has only {counted(len(chosen), 'distinct text')}"][: k - len(chosen)]
    empty = sum(not flip.revised for _, flip in chosen)
    return notes + [f"{counted(empty, 'row')} with no draft: write `revised` yourself"][:empty]
