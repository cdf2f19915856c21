"""The rows that the page offers for revision, and their drafts. No request waits for one."""

import threading
from collections.abc import Collection
from typing import NamedTuple

from obverse.editing.drafter import Drafter, flip_texts
from obverse.editing.pairs import revision_order
from obverse.io.examples import Examples
from obverse.language.phrases import Phrases
from obverse.model.trained import Model
from obverse.records import Record
from obverse.review.decisions import text_digest
from obverse.review.stage import explained
from obverse.spec import TrainSpec
from obverse.workflow.drafters import choose_drafter

_USUAL_PAIRS = 16
_SECONDS_FOR_A_QUICK_DRAFT = 0.15
_SOURCES = {
    "masked": "Drafted by editing words.",
    "nearest": "The draft is a close real row of the new label.",
    "llm": "Drafted by the language model.",
}
_NO_DRAFT = "There is no draft, so edit the text yourself."


class Draft(NamedTuple):
    """What is offered for a row.

    Attributes:
        revised: Its revised text. With no draft, that is its own.
        target: The index of the revision's class.
        note: Who wrote it, or why nobody did.
        has_failed: Whether the drafter raised an error.
    """

    revised: Record
    target: int
    note: str
    has_failed: bool = False


class DraftQueue:
    """Offers distinct rows at random, from each class in turn, as `obverse suggest` does.

    Args:
        model: A model of the rows alone.
        rows: The rows.
        spec: Who is to write the drafts.

    Attributes:
        classes: The index of each row's class.
    """

    def __init__(self, model: Model, rows: Examples, spec: TrainSpec) -> None:
        self.rows, self._model, self._spec = rows, model, spec
        self.questions = rows.questions
        self.classes = self.questions.indices(rows.labels, rows.name)
        order = revision_order(rows.texts, self.classes, _USUAL_PAIRS, spec.seed, self.questions)
        self._order = {text_digest(rows.texts[row]): row for row in order}
        self._is_writing = threading.Lock()
        self._drafter: tuple[Drafter, tuple[str, ...], list[str]] | None = None
        self._drafts: dict[tuple[int, int | None, tuple[str, ...]], Draft] = {}

    def next(self, done: Collection[str]) -> int | None:
        """The place of the first row whose `text_digest` is not among those `done`, if any."""
        return next((row for digest, row in self._order.items() if digest not in done), None)

    def find(self, digest: str) -> int | None:
        """The place of the row with this `digest`, if it is still in the file."""
        return self._order.get(digest)

    def blank(self, row: int, target: int | None, note: str) -> Draft:
        """The text of a `row` as it is, with a `target` or else a guess at one, and a `note`."""
        own, classes = self.classes[row], len(self.questions.labels)
        guess = own if self.questions.multi_label else (own + 1) % classes
        return Draft(self.rows.texts[row], guess if target is None else target, note)

    def draft(self, row: int, target: int | None, suspects: tuple[str, ...]) -> Draft | None:
        """A draft, or None while it is being written. Ask again until it is there.

        Args:
            row: The row's place.
            target: The class of the draft. By default, the likeliest other one.
            suspects: The phrases that should not matter.
        """
        if target == self.classes[row]:
            text = self.rows.texts[row]
            bare = Phrases(suspects).remove_from(text) or text
            return Draft(bare, target, "Change only what should not matter.")
        key = row, target, suspects
        if key not in self._drafts and self._is_writing.acquire(blocking=False):
            writer = threading.Thread(target=self._write, args=key, daemon=True)
            writer.start()
            writer.join(_SECONDS_FOR_A_QUICK_DRAFT)
        if (draft := self._drafts.get(key)) and draft.has_failed:
            self._drafts.pop(key, None)  # so a reload tries again
        return draft

    def _write(self, row: int, target: int | None, suspects: tuple[str, ...]) -> None:
        try:
            drafter, notes = self._drafter_for(suspects)
            text, label = self.rows.texts[row], self.classes[row]
            [flip] = flip_texts(drafter, [text], [label], target, quiet=True)
            if target not in (None, flip.target):  # a real row, which has yet other labels
                flip = flip._replace(revised="", target=target)
            said = [_SOURCES[drafter.name] if flip.revised else _NO_DRAFT, *notes]
            draft = Draft(flip.revised or text, flip.target, " ".join(said))
        except Exception as error:  # the user can still write the revision
            draft = self.blank(row, target, f"{_NO_DRAFT} {explained(error)}")
            draft = draft._replace(has_failed=True)
        self._drafts[row, target, suspects] = draft
        self._is_writing.release()

    def _drafter_for(self, suspects: tuple[str, ...]) -> tuple[Drafter, list[str]]:
        # The masked editor is slow to load, and has no use for the phrases.
        if not (known := self._drafter) or (known[1] != suspects and known[0].name != "masked"):
            notes, texts = list[str](), self.rows.texts
            drafter = choose_drafter(
                self._model, texts, self.classes, self._spec, suspects=suspects, note=notes.append
            )
            self._drafter = known = drafter, suspects, list(map(_for_the_page, notes))
        return known[0], known[2]


def _for_the_page(note: str) -> str:
    said = note.replace("Add --describe LABEL=TEXT", "Describe them under Shortcuts")
    return f"{said[0].upper()}{said[1:]}."
