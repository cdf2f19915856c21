"""What a user has decided on the review page. The files are the only copy.

An action says what one thing is to be, so doing it twice changes nothing more. It returns how to
undo it, or None if it changed nothing.
"""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError

from obverse.cures.ignore import MOST_PHRASES
from obverse.errors import ObverseError
from obverse.io.examples import Examples, clean
from obverse.io.label_lists import label_cell
from obverse.io.pairs import Pairs, pair_cells, pair_columns, read_pairs
from obverse.io.phrases import read_phrases
from obverse.io.problems import text_key
from obverse.io.production import Production, named_columns, read_production
from obverse.records import Pair, Record, fields_of, joined, record_of
from obverse.review.sheet import Line, Sheet, durably, has_content
from obverse.spec import Strength, TrainSpec

PAIRS, IGNORE, LABELS, NOTES = FILES = "pairs.csv", "ignore.txt", "production.csv", "review.json"

Choice = Literal["ignore", "ignore_pattern", "strip", "swap", "balance", "balance_by"]
Remedy = tuple[Choice, str]
"""A choice of training, and one value for it."""

Mark = Literal["cure", "matters", "none"]
Undo = Callable[[], None]
State = TypeVar("State")


class Notes(BaseModel):
    """The content of `review.json`.

    Attributes:
        matters: The phrases and patterns that the user has called real causes.
        skipped: The `text_digest` of each row that is not to be revised. The numbers are unused.
        strength: The dial, once it has been moved.
        imported: A `text_digest` of each pair and remedy that a flag has already given.
        remedies: Those in force, apart from the phrases to ignore.
        describe: What the labels mean.
        unlabelled: The `text_digest` of each production row that is not to be labelled.
        flags: The descriptions, `--balance-by` and `--strength` that the last start was given.
    """

    format: Literal[1] = 1
    matters: list[str] = Field(default=[])
    skipped: dict[str, int] = Field(default={})
    strength: Strength | None = None
    imported: list[str] = Field(default=[])
    remedies: list[Remedy] = Field(default=[])
    describe: dict[str, str] = Field(default={})
    unlabelled: dict[str, int] = Field(default={})
    flags: dict[str, str] = Field(default={})


def text_digest(text: Record) -> str:
    """A short hash, which stands for a `text` even if its file is edited or sorted."""
    return hashlib.sha256(joined(text).encode()).hexdigest()[:16]


def remedy_key(remedy: tuple[str, str]) -> tuple[str, str]:
    """What a `remedy` shares with any that does the same, as phrases do in any case or spacing."""
    return (remedy[0], text_key(clean(remedy[1]))) if remedy[0] == "ignore" else remedy


def _text_keys(labelled: Sheet) -> list[str]:
    return [text_key(clean(record_of(labelled.values(line)[:-1]))) for line in labelled.lines]


def _pair_digest(pair: Pair, name: Callable[[int], Any]) -> str:
    sides = joined(pair.text), name(pair.label), joined(pair.revised), name(pair.revised_label)
    return text_digest(repr(sides))


class Decisions:
    """Reads and changes the files in a review's folder. Threads may share it.

    Args:
        folder: The folder.
        training: Gives the user's rows as they now are, for their labels and their columns.
    """

    def __init__(self, folder: Path, training: Callable[[], Examples]) -> None:
        self.folder, self._training, self._lock = folder, training, threading.RLock()

    def notes(self) -> Notes:
        """The decisions that have no file of their own."""
        file = self.folder / NOTES
        try:
            return Notes.model_validate_json(file.read_bytes()) if has_content(file) else Notes()
        except ValidationError as error:
            raise ObverseError(f"{file} is damaged. Restore it, or delete it.") from error

    def pairs(self) -> Pairs | None:
        """The pairs as `train` reads them, or None if there is no usable one."""
        if not self._pair_sheet().lines:
            return None
        rows = self._training()
        found = read_pairs(self.folder / PAIRS, rows.questions, rows.columns)
        return found if found.both_kinds else None

    def labelled(self) -> Production | None:
        """The production rows that were labelled here, as `train` reads them.

        It is None if there are none, or if all have since been added to the training file.
        """
        keys, rows = set(_text_keys(self._label_sheet())), self._training()
        if not keys or keys.issubset(map(text_key, rows.texts)):
            return None
        return read_production([self.folder / LABELS], rows)

    def remedies(self) -> list[Remedy]:
        """All those in force."""
        file = self.folder / IGNORE
        phrases = read_phrases(file) if has_content(file) else []
        return [*(("ignore", phrase) for phrase in phrases), *self.notes().remedies]

    def marks(self, remedies: Sequence[tuple[str, str]]) -> list[Mark]:
        """What the user has said of each of the `remedies`."""
        cured, matters = set(map(remedy_key, self.remedies())), self.notes().matters
        causes = set(map(text_key, matters))
        return [
            "cure"
            if remedy_key(one) in cured
            else "matters"
            if text_key(one[1]) in causes
            else "none"
            for one in remedies
        ]

    def mark(self, remedies: Sequence[Remedy], mark: Mark) -> Undo | None:
        """Give the `remedies` a `mark`: to be in force, to be a real cause, or neither."""

        def write(marks: list[Mark]) -> None:
            new = {remedy_key(one): (one, m) for one, m in zip(remedies, marks, strict=True)}
            kept = [r for r in self.remedies() if new.get(remedy_key(r), (r, "cure"))[1] == "cure"]
            known = set(map(remedy_key, kept))
            kept += [one for key, (one, m) in new.items() if m == "cure" and key not in known]
            phrases = [
                " ".join(clean(value).split()) for choice, value in kept if choice == "ignore"
            ]
            if len(phrases) > MOST_PHRASES:
                raise ObverseError(f"The phrases to ignore pass the limit of {MOST_PHRASES:,}.")
            named = {text_key(value) for _, value in remedies}
            matters = [one for one in self.notes().matters if text_key(one) not in named]
            matters += [value for (_, value), m in new.values() if m == "matters"]
            # If the server dies between the two, a phrase is at worst on both lists.
            self.change_notes(matters=matters, remedies=[r for r in kept if r[0] != "ignore"])
            if any(choice == "ignore" for choice, _ in remedies):
                self._write(IGNORE, "".join(f"{phrase}\n" for phrase in phrases))

        return self._set(lambda: self.marks(remedies), write, [mark] * len(remedies))

    def add_pairs(self, pairs: Sequence[Pair]) -> Undo | None:
        """Add these `pairs`. One whose two texts are there already gets the new labels."""
        wanted, rows = {(pair.text, pair.revised): pair for pair in pairs}, self._training()
        with self._lock:
            sheet, numbers, questions = self._pair_sheet(), self._pair_rows(), rows.questions
            old = {line.number: line for line in sheet.lines}
            lines = []
            for texts, (_, text, label, revised, target) in wanted.items():
                values = text, questions.name(label), revised, questions.name(target)
                there = old[numbers[texts][0]] if texts in numbers else None
                lines.append(sheet.line(pair_cells(values, rows.text_column), there))
            return self._set_pairs(list(wanted), lines)

    def remove_pair(self, text: Record, revised: Record) -> Undo | None:
        """Remove the pair of this `text` and its `revised` form."""
        return self._set_pairs([(text, revised)], [])

    def label(self, text: Record, label: Any) -> Undo | None:
        """Give the production row with this `text` a `label` or a `LabelSet`, or with None none."""

        def find(sheet: Sheet) -> list[Line]:
            rows = zip(sheet.lines, _text_keys(sheet), strict=True)
            return [line for line, key in rows if key == text_key(text)]

        with self._lock:
            sheet, values = self._label_sheet(), [*fields_of(text), label_cell(label)]
            lines = [] if label is None else [sheet.line(values, next(iter(find(sheet)), None))]
            return self._set_lines(self._label_sheet, find, lines)

    def skip(self, among: Literal["skipped", "unlabelled"], digest: str) -> Undo | None:
        """Put the row with this `digest` `among` those that are not offered again."""

        def write(is_skipped: bool) -> None:
            others = {row: n for row, n in getattr(self.notes(), among).items() if row != digest}
            self.change_notes(**{among: others | ({digest: 0} if is_skipped else {})})

        return self._set(lambda: digest in getattr(self.notes(), among), write, True)

    def describe(self, meanings: Mapping[str, str]) -> Undo | None:
        """Keep what some labels mean. An empty one of these `meanings` is taken back."""

        def read() -> dict[str, str]:
            known = self.notes().describe
            return {label: known.get(label, "") for label in meanings}

        def write(new: dict[str, str]) -> None:
            every = self.notes().describe | new
            self.change_notes(describe={label: text for label, text in every.items() if text})

        return self._set(read, write, {y: " ".join(clean(t).split()) for y, t in meanings.items()})

    def change_notes(self, **changes: Any) -> None:
        """Give some fields of `Notes` the values in `changes`."""
        with self._lock:
            self._write(NOTES, self.notes().model_copy(update=changes).model_dump_json(indent=1))

    def take_in(self, pairs: Sequence[Pair], flags: TrainSpec) -> None:
        """Add what the `flags` say, and their `pairs`. One that was since removed stays so."""
        known = set(imported := self.notes().imported)
        name = self._training().questions.name  # folders of 0.2.0 have a label's index instead
        new_pairs = {_pair_digest(p, name): p for p in pairs if _pair_digest(p, int) not in known}
        new_remedies: dict[str, Remedy] = {
            text_digest(value if choice == "ignore" else f"{choice}: {value}"): (choice, value)
            for choice in get_args(Choice)
            for value in (getattr(flags, choice) if choice != "balance_by" else ())
        }
        if fresh := [pair for digest, pair in new_pairs.items() if digest not in known]:
            self.add_pairs(fresh)
        self.mark([one for digest, one in new_remedies.items() if digest not in known], "cure")
        self.change_notes(imported=list(dict.fromkeys([*imported, *new_pairs, *new_remedies])))
        self._take_changed(flags)

    def _take_changed(self, flags: TrainSpec) -> None:
        """Apply the `flags` of one value that the last start lacked. The page may undo the rest."""
        now = {f"describe {label}": text for label, text in flags.describe.items()}
        now |= {"balance_by": flags.balance_by or "", "strength": str(flags.strength)}
        changed = dict(now.items() - self.notes().flags.items())
        self.describe({y: text for y, text in flags.describe.items() if f"describe {y}" in changed})
        if flags.balance_by and "balance_by" in changed:
            self.mark([one for one in self.remedies() if one[0] == "balance_by"], "none")
            self.mark([("balance_by", flags.balance_by)], "cure")
        if flags.strength != "auto" and "strength" in changed:
            self.change_notes(strength=flags.strength)
        self.change_notes(flags=now)

    def _set(
        self, read: Callable[[], State], write: Callable[[State], None], new: State
    ) -> Undo | None:
        with self._lock:
            if (old := read()) == new:
                return None
            write(new)
            written = read()

        def undo() -> None:
            with self._lock:
                if read() != written:
                    raise ObverseError("it has since been changed in another tab or program.")
                write(old)

        return undo

    def _set_lines(
        self, opened: Callable[[], Sheet], find: Callable[[Sheet], list[Line]], new: list[Line]
    ) -> Undo | None:
        def write(lines: list[Line]) -> None:
            sheet = opened()
            sheet.replace(find(sheet), lines)

        return self._set(lambda: find(opened()), write, new)

    def _set_pairs(self, texts: list[tuple[Record, Record]], new: list[Line]) -> Undo | None:
        def find(sheet: Sheet) -> list[Line]:
            rows = self._pair_rows()
            numbers = {number for pair in texts for number in rows.get(pair, ())}
            return [line for line in sheet.lines if line.number in numbers]

        return self._set_lines(self._pair_sheet, find, new)

    def _pair_rows(self) -> dict[tuple[Record, Record], list[int]]:
        numbers: dict[tuple[Record, Record], list[int]] = {}
        pairs = self.pairs()
        for pair in pairs.both_kinds if pairs else ():
            numbers.setdefault((pair.text, pair.revised), []).append(pair.row)
        return numbers

    def _pair_sheet(self) -> Sheet:
        text, label = self._training().columns
        stand_ins = {"text": fields_of(text)[0], "label": label}
        return Sheet(self.folder / PAIRS, pair_columns(text), stand_ins)

    def _label_sheet(self) -> Sheet:
        text, label = named_columns(self._training())
        return Sheet(self.folder / LABELS, [*fields_of(text), label])

    def _write(self, name: str, content: str) -> None:
        with durably(self.folder / name) as draft:
            draft.write_text(content, encoding="utf-8")
