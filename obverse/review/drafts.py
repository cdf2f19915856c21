"""The rows that the page offers for revision, and their drafts."""

import threading
from collections.abc import Collection, Sequence
from typing import Any

from obverse.editing.drafter import Drafter, flip_texts
from obverse.editing.pairs import revision_order
from obverse.errors import ObverseError
from obverse.io.examples import Examples
from obverse.language.phrases import Phrases
from obverse.model.trained import Model
from obverse.records import Record, fields_of
from obverse.review.decisions import text_digest
from obverse.spec import TrainSpec
from obverse.workflow.drafters import choose_drafter

_USUAL_PAIRS = 16


class DraftQueue:
    """Offers distinct rows at random, from each class in turn, as `obverse suggest` does.

    Args:
        model: A model of the rows alone.
        rows: The rows.
        labels: The index of each row's class.
        spec: Who is to write the drafts.
    """

    def __init__(
        self, model: Model, rows: Examples, labels: Sequence[int], spec: TrainSpec
    ) -> None:
        self._model, self._rows, self._labels, self._spec = model, rows, labels, spec
        self._order = revision_order(rows.texts, labels, _USUAL_PAIRS, spec.seed)
        self._lock, self._notes = threading.Lock(), list[str]()
        self._drafter: Drafter | None = None
        self._suspects: Sequence[str] = ()
        self._drafts: dict[tuple[int, int | None], tuple[Record, int]] = {}

    def next(
        self, done: Collection[str], suspects: Sequence[str], target: int | None
    ) -> dict[str, Any] | None:
        """The first row that is not done, with a draft. None if there is no such row.

        Args:
            done: The `text_digest` of each row that is paired or skipped.
            suspects: The phrases that should not matter.
            target: The class of the draft. By default, the likeliest other one.
        """
        texts = self._rows.texts
        row = next((row for row in self._order if text_digest(texts[row]) not in done), None)
        if row is None:
            return None
        text, label, name, notes = texts[row], self._labels[row], "", []
        if target == label:
            revised = Phrases(suspects).remove_from(text)
        else:
            try:
                with self._lock:
                    (revised, target), name = self._draft(row, suspects, target)
                notes = self._notes
            except ObverseError as error:  # the user can still write the revision
                revised, notes = "", [str(error)]
        return {
            "id": text_digest(text),
            "row": self._rows.rows[row],
            "text": text,
            "label": label,
            "revised": fields_of(revised or text),
            "target": (label + 1) % len(self._model.labels) if target is None else target,
            "drafter": name if revised else "",
            "notes": notes,
        }

    def _draft(
        self, row: int, suspects: Sequence[str], target: int | None
    ) -> tuple[tuple[Record, int], str]:
        # The masked editor is slow to load, and has no use for the phrases.
        if not self._drafter or (suspects != self._suspects and self._drafter.name != "masked"):
            self._notes, self._suspects, self._drafts = [], suspects, {}
            self._drafter = choose_drafter(
                self._model,
                self._rows.texts,
                self._labels,
                self._spec,
                suspects=suspects,
                note=self._notes.append,
            )
        if (row, target) not in self._drafts:
            [flip] = flip_texts(
                self._drafter, [self._rows.texts[row]], [self._labels[row]], target, quiet=True
            )
            self._drafts[row, target] = flip.revised, flip.target
        return self._drafts[row, target], self._drafter.name
