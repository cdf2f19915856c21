"""The pairs files that `obverse flip` and `obverse suggest` write."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from obverse.editing.drafter import Drafter, Goal, flip_texts
from obverse.editing.pairs import suggest
from obverse.errors import ObverseError
from obverse.evaluation.scorer import questions_of
from obverse.io import limits
from obverse.io.columns import Places, each_place
from obverse.io.examples import clean
from obverse.io.labels import label_indices
from obverse.io.messages import counted
from obverse.io.pairs import pair_cells, pair_columns
from obverse.io.table import Table
from obverse.io.table_labels import TableLabels, likely_labels, named_labels
from obverse.io.text_columns import read_text, text_columns
from obverse.io.writing import Cell, CsvStyle, write_table
from obverse.language.segments import count_words
from obverse.model.encoder_problems import unreadable_advice
from obverse.model.trained import Model
from obverse.progress import progress
from obverse.records import Record, quoted_columns
from obverse.spec import TrainSpec
from obverse.workflow.drafters import choose_drafter

_CHUNK_ROWS = 128
_ROWS_FOR_DRAFTER, _ROWS_TO_LABEL = 20_000, 2000
MOST_WORDS = 5000
_NO_DRAFT = "no draft reached the new label with enough confidence"


@dataclass(frozen=True)
class RowsToEdit:
    """A table's texts, with their own labels where it has them, and else the model's.

    Attributes:
        model: The model whose labels the rows have.
        table: The open table.
        text_at: The place of the text among its columns.
        labels: Its labels, or None if the model is to label every row.
    """

    model: Model
    table: Table
    text_at: Places
    labels: TableLabels | None

    @classmethod
    def of(cls, model: Model, table: Table, text: Record | None, label: str | None) -> "RowsToEdit":
        """Find the columns, and check every label before any work is done.

        Args:
            model: The model whose labels the rows have.
            table: The open table.
            text: The column that `--text` names, if any.
            label: The column that `--label` names, if any.
        """
        text_at = text_columns(table, text, model.text_column)
        labels = named_labels(table, text_at, label, model.label_column)
        try:
            if likely := labels or likely_labels(table, text_at):
                label_indices(likely.classes, model.labels, table.name)
            return cls(model, table, text_at, likely and likely.report())
        except ObverseError:
            if label or (labels and not table.numbered):
                raise
            return cls(model, table, text_at, None)  # a column such as `topic` was no label

    @property
    def description(self) -> str:
        """One sentence on how the table was read."""
        columns = self.table.columns
        labels = f"in {self.labels.name!r}" if self.labels else "the model's"
        return (
            f"Read {self.table.name} ({self.table.description}): text in "
            f"{quoted_columns(read_text(columns, self.text_at))}, labels {labels}."
        )

    def drafter(
        self, spec: TrainSpec, folder: Path, bulk: bool, goal: Goal | None = None
    ) -> Drafter:
        """What `choose_drafter` gives for this `spec`, `folder`, `bulk` and `goal`.

        It is given rows from all over the table, to judge the drafts by and to offer as drafts.
        """
        most = _ROWS_FOR_DRAFTER if self.labels else _ROWS_TO_LABEL
        some = [row for _, row in islice(self.table.rows(), 0, None, 1 + self.table.size // most)]
        found = zip(some, self.labelled(some), strict=True)
        known = [(read_text(row, self.text_at), y) for row, (_, y) in found if y is not None]
        texts, labels = [text for text, _ in known], [y for _, y in known]
        return choose_drafter(self.model, texts, labels, spec, folder=folder, bulk=bulk, goal=goal)

    def labelled(self, rows: Sequence[list[str]]) -> list[tuple[Any, int | None]]:
        """The label of each of the `rows` to write, and its class if it has a text."""
        questions, texts = questions_of(self.model), [read_text(row, self.text_at) for row in rows]
        given = [self.labels.of(row) if self.labels else "" for row in rows]
        asked = [text for text, y in zip(texts, given, strict=True) if y == "" and clean(text)]
        guesses = iter(questions.choose(self.model.scores(asked)) if asked else [])
        known = iter(questions.known_indices([y for y in given if y != ""], self.table.name))
        found: list[tuple[Any, int | None]] = []
        for has_text, label in zip(map(clean, texts), given, strict=True):
            index = next(known) if label != "" else next(guesses) if has_text else None
            if label == "" and index is not None:
                label = questions.name(index)
            found.append((label, index if has_text else None))
        return found


def _faults(model: Model, texts: Sequence[Record]) -> Iterator[str | None]:
    """Why each text cannot be edited, or None if it can."""
    encoder, texts = model.load_features(), list(map(clean, texts))
    for text, unreadable in zip(texts, encoder.unreadable(texts), strict=True):
        if not text:
            yield "empty text"
        elif count_words(text) > MOST_WORDS:
            yield f"past the limit of {MOST_WORDS:,} words"
        else:
            yield f"a text {unreadable_advice(encoder)}" if unreadable else None


def write_flips(
    rows: RowsToEdit, editor: Drafter, goal: Goal | None, out: Path | None, style: CsvStyle
) -> list[str]:
    """Write every row as a pair, with an empty revision where it was not flipped.

    Args:
        rows: The rows to flip.
        editor: What drafts the revisions.
        goal: What to flip to. With None, each row's likeliest other class.
        out: The file to write. With None, CSV goes to standard output.
        style: How CSV and TSV are written.

    Returns:
        Warnings for the user.
    """
    table, counts, questions = rows.table, Counter[str](), questions_of(rows.model)
    column = rows.model.text_column
    ours = [name.lower() for name in (*pair_columns(column), "drafter", "confidence")]
    taken = *each_place(rows.text_at), *(rows.labels.places if rows.labels else ())
    others = [at for at in range(len(table.columns)) if at not in taken]
    kept = [f"input_{n}" if n.lower() in ours else n for n in (table.columns[at] for at in others)]

    def flipped() -> Iterator[list[Cell]]:
        remaining = (row for _, row in table.rows())
        with progress("Editing", table.size, "rows") as counter:
            while chunk := list(islice(remaining, _CHUNK_ROWS)):
                texts, labels = (
                    [read_text(row, rows.text_at) for row in chunk],
                    rows.labelled(chunk),
                )
                sources, faults = [y or 0 for _, y in labels], list(_faults(rows.model, texts))
                targets = goal.targets(sources, questions) if goal else []
                for i, target in enumerate(targets):
                    if target == sources[i] and not faults[i]:
                        faults[i] = "it already has the label asked for"
                fit = [i for i, found in enumerate(faults) if not found]
                wanted = [targets[i] for i in fit] if goal else None
                asked = [texts[i] for i in fit], [sources[i] for i in fit], wanted
                done = dict(zip(fit, flip_texts(editor, *asked, quiet=True), strict=True))
                for i, row in enumerate(chunk):
                    given, rest = [texts[i], labels[i][0]], [row[at] for at in others]
                    if i in done and (flip := done[i]).revised:
                        pair = pair_cells(
                            [*given, flip.revised, questions.name(flip.target)], column
                        )
                        yield [*pair, *rest, editor.name, round(flip.confidence, 4)]
                    else:
                        counts[faults[i] or _NO_DRAFT] += 1
                        yield [*pair_cells([*given, "", ""], column), *rest, "", None]
                counter.update(len(chunk))

    write_table([*pair_columns(column), *kept, "drafter", "confidence"], 1, flipped(), out, style)
    counts[_NO_DRAFT] -= editor.faults.total()
    counts = +counts + editor.faults
    return [f"{counted(count, 'row')} not flipped: {cause}" for cause, count in counts.items()]


def write_suggestions(
    rows: RowsToEdit, editor: Drafter, k: int, seed: int, out: Path | None, style: CsvStyle
) -> list[str]:
    """Write k rows to revise, with their drafts.

    Args:
        rows: The rows to choose from.
        editor: What drafts the revisions.
        k: How many rows to choose.
        seed: Seeds the choice.
        out: The file to write. With None, CSV goes to standard output.
        style: How CSV and TSV are written.

    Returns:
        Warnings for the user.
    """
    table, questions = rows.table, questions_of(rows.model)
    if table.size > limits.LABELLED_ROWS:
        raise ObverseError(f"{table.name} passes the limit of {limits.LABELLED_ROWS:,} rows.")
    every = [row for _, row in table.rows()]
    faults = list(_faults(rows.model, [read_text(row, rows.text_at) for row in every]))
    every = [row for row, fault in zip(every, faults, strict=True) if not fault]
    left_out = Counter(filter(None, faults))
    notes = [f"{counted(count, 'row')} left out: {cause}" for cause, count in left_out.items()]
    usable = [
        (read_text(row, rows.text_at), cell, label)
        for row, (cell, label) in zip(every, rows.labelled(every), strict=True)
        if label is not None
    ]
    if not usable:
        raise ObverseError(". ".join([f"{table.name} has no text to revise", *notes]) + ".")
    texts, cells, labels = zip(*usable, strict=True)
    chosen = suggest(editor, texts, labels, k, seed, questions)
    column = rows.model.text_column
    drafts = [
        [
            *pair_cells([texts[i], cells[i], flip.revised, questions.name(flip.target)], column),
            editor.name if flip.revised else "",
        ]
        for i, flip in chosen
    ]
    write_table([*pair_columns(column), "drafter"], 0, drafts, out, style)
    notes += [f"{counted(count, 'draft')} failed: {why}" for why, count in editor.faults.items()]
    notes += [f"{table.name} has only {counted(len(chosen), 'distinct text')}"][: k - len(chosen)]
    empty = sum(not flip.revised for _, flip in chosen)
    return notes + [f"{counted(empty, 'row')} with no draft: write `revised` yourself"][:empty]
