"""What a user has decided on the review page. The files are the only copy.

Each action rewrites one file, whole or not at all, and doing it twice changes nothing more.
"""

import hashlib
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from obverse.atomic import atomic
from obverse.cures.ignore import MOST_PHRASES
from obverse.errors import ObverseError
from obverse.io.examples import Examples, clean
from obverse.io.names import fold
from obverse.io.pairs import Pairs, pair_cells, pair_columns, read_pairs
from obverse.io.phrases import read_phrases
from obverse.io.questions import Questions
from obverse.io.table import open_table
from obverse.io.writing import TO_EDIT, write_table
from obverse.language.phrases import Phrases
from obverse.records import Pair, Record, joined
from obverse.spec import Strength

PAIRS, IGNORE, NOTES = "pairs.csv", "ignore.txt", "review.json"

Mark = Literal["ignore", "matters", "none"]


class Notes(BaseModel):
    """The content of `review.json`.

    Attributes:
        matters: The phrases that the user has called real causes.
        skipped: A `text_digest` for each skipped row, with the number of pairs at that time.
        strength: The dial, once it has been moved.
        imported: A `text_digest` of each pair and phrase that a flag has already given.
    """

    format: Literal[1] = 1
    matters: list[str] = Field(default=[])
    skipped: dict[str, int] = Field(default={})
    strength: Strength | None = None
    imported: list[str] = Field(default=[])


def text_digest(text: Record) -> str:
    """A short hash, which stands for a `text` even if its file is edited or sorted."""
    return hashlib.sha256(joined(text).encode()).hexdigest()[:16]


class Decisions:
    """Reads and changes the files in a review's folder. Threads may share it.

    Args:
        folder: The folder.
        training: The user's rows, which give the labels and the columns.
    """

    def __init__(self, folder: Path, training: Examples) -> None:
        self.folder, self._lock = folder, threading.RLock()
        self._labels = list(training.counts)
        self._columns = training.columns

    def pairs(self) -> Pairs | None:
        """The pairs as `train` reads them, or None if there is no usable one."""
        if not self._pair_table()[1]:
            return None
        found = read_pairs(self.folder / PAIRS, Questions(self._labels), self._columns)
        return found if found.both_kinds else None

    def ignored(self) -> list[str]:
        """The phrases to ignore, as `train` reads them."""
        file = self.folder / IGNORE
        return read_phrases(file) if file.exists() and file.read_bytes().strip() else []

    def notes(self) -> Notes:
        """All the other decisions."""
        file = self.folder / NOTES
        try:
            return Notes.model_validate_json(file.read_bytes()) if file.exists() else Notes()
        except ValidationError as error:
            raise ObverseError(f"{file} is damaged. Restore it, or delete it.") from error

    def stamp(self) -> tuple[Any, ...]:
        """Changes whenever a file that the model depends on does, even in another program."""
        files = (self.folder / name for name in (PAIRS, IGNORE))
        return tuple(file.read_bytes() if file.exists() else None for file in files)

    def add_pairs(self, pairs: Sequence[Pair]) -> None:
        """Add these `pairs`. One whose two texts are there already gets the new labels."""
        with self._lock:
            columns, rows = self._pair_table()
            ours = pair_columns(self._columns[0])
            columns += [name for name in ours if fold(name) not in map(fold, columns)]
            replaced = self._rows_of([(pair.text, pair.revised) for pair in pairs])
            kept = [row + [""] * (len(columns) - len(row)) for n, row in rows if n not in replaced]
            for _, text, old, revised, new in {(p.text, p.revised): p for p in pairs}.values():
                values = text, str(self._labels[old]), revised, str(self._labels[new])
                cells = dict(
                    zip(map(fold, ours), pair_cells(values, self._columns[0]), strict=True)
                )
                kept.append([cells.get(fold(name), "") for name in columns])
            self._write_pairs(columns, kept)

    def remove_pair(self, text: Record, revised: Record) -> None:
        """Remove the pair of this `text` and its `revised` form, if it is there."""
        with self._lock:
            if unwanted := self._rows_of([(text, revised)]):
                columns, rows = self._pair_table()
                self._write_pairs(columns, [row for number, row in rows if number not in unwanted])

    def mark(self, phrase: str, mark: Mark) -> None:
        """Give a `phrase` a `mark`: to be ignored, a real cause, or neither."""
        phrase = " ".join(clean(phrase).split())
        Phrases([phrase])  # refuses an empty one

        def marked(phrases: list[str], wanted: bool) -> list[str]:
            others = [one for one in phrases if one.casefold() != phrase.casefold()]
            return others if not wanted else phrases if others != phrases else [*phrases, phrase]

        with self._lock:
            ignored, notes = marked(self.ignored(), mark == "ignore"), self.notes()
            if len(ignored) > MOST_PHRASES:
                raise ObverseError(f"The phrases to ignore pass the limit of {MOST_PHRASES:,}.")
            # If the server dies between the two, the phrase is at worst on both lists.
            self.change_notes(matters=marked(notes.matters, mark == "matters"))
            self._write(IGNORE, "".join(f"{one}\n" for one in ignored))

    def skip(self, digest: str, skipped: bool) -> None:
        """Say whether the row with this `digest` is `skipped`."""
        with self._lock:
            pairs, rows = self.pairs(), self.notes().skipped
            count = rows.pop(digest, len(pairs.both_kinds) if pairs else 0)
            self.change_notes(skipped=rows | ({digest: count} if skipped else {}))

    def change_notes(self, **changes: Any) -> None:
        """Give some fields of `Notes` the values in `changes`."""
        with self._lock:
            self._write(NOTES, self.notes().model_copy(update=changes).model_dump_json(indent=1))

    def take_in(self, pairs: Sequence[Pair], phrases: Sequence[str]) -> None:
        """Add the `pairs` and `phrases` of the flags, each once: one that was removed stays so."""
        known = self.notes().imported
        new_pairs = {
            text_digest(repr((joined(p.text), p.label, joined(p.revised), p.revised_label))): p
            for p in pairs
        }
        new_phrases = {text_digest(phrase): phrase for phrase in phrases}
        if fresh := [pair for digest, pair in new_pairs.items() if digest not in known]:
            self.add_pairs(fresh)
        for digest in (one for one in new_phrases if one not in known):
            self.mark(new_phrases[digest], "ignore")
        self.change_notes(imported=list(dict.fromkeys([*known, *new_pairs, *new_phrases])))

    def _rows_of(self, texts: Sequence[tuple[Record, Record]]) -> set[int]:
        pairs, wanted = self.pairs(), set(texts)
        return {p.row for p in (pairs.both_kinds if pairs else ()) if (p.text, p.revised) in wanted}

    def _pair_table(self) -> tuple[list[str], list[tuple[int, list[str]]]]:
        """The file's cells, with any rows and columns that the user has added to it."""
        if not (file := self.folder / PAIRS).exists():
            return pair_columns(self._columns[0]), []
        with open_table(file, *pair_columns(self._columns[0])) as table:
            return table.columns, list(table.rows())

    def _write_pairs(self, columns: list[str], rows: list[list[str]]) -> None:
        with atomic(self.folder / PAIRS) as draft:
            write_table(columns, 0, rows, draft, TO_EDIT)
            _flush(draft)

    def _write(self, name: str, content: str) -> None:
        with atomic(self.folder / name) as draft:
            draft.write_text(content, encoding="utf-8")
            _flush(draft)


def _flush(file: Path) -> None:
    with file.open("ab") as opened:
        os.fsync(opened.fileno())
