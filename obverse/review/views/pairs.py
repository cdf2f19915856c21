"""The view Pairs: the next row with its draft, and the pairs that have been accepted."""

from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel, TypeAdapter, ValidationError

from obverse.errors import ObverseError
from obverse.io.examples import Examples
from obverse.language.edits import mark_edits
from obverse.records import Pair, Record, fields_of
from obverse.review.decisions import text_digest
from obverse.review.drafts import DraftQueue
from obverse.review.state import Review
from obverse.review.views.exchange import (
    ActionId,
    Facts,
    Fields,
    Live,
    Names,
    class_from,
    names_of_label,
    quoted,
    record_from,
)

routes = APIRouter()

_LISTED = 200


class Revision(BaseModel):
    """A `text` and its `revised` form."""

    text: Fields
    revised: Fields

    def sides(self, rows: Examples) -> tuple[Record, Record]:
        """Both texts, as a pairs file for these `rows` gives them back."""
        return record_from(self.text, rows), record_from(self.revised, rows)


class NewPair(Revision):
    """A revision, with the `labels` of its original and its own as `target`."""

    labels: Names
    target: Names


@routes.get("/draft")
def draft(review: Live, row: str | None = None, target: str = "null") -> Facts:
    """A `review`'s next row or else this `row`, with its draft toward a `target`, which is JSON."""
    review.advance("pairs")
    if not (queue := review.drafts.value):
        return {"ready": False, "draft": None}
    try:
        names = TypeAdapter(Names | None).validate_json(target)
    except ValidationError:
        raise ObverseError("The new labels must be a list.") from None
    wanted = None if names is None else class_from(names, queue.questions)
    place = queue.find(row) if row else queue.next(_done(review))
    return {"ready": True, "draft": None if place is None else _draft(review, queue, place, wanted)}


@routes.post("/marks")
def marks(review: Live, revision: Revision) -> list[tuple[str, str]]:
    """Which words a `revision` in a `review` changes."""
    return mark_edits(*revision.sides(review.files.rows))


@routes.get("/pairs")
def pairs(review: Live) -> Facts:
    """A `review`'s latest pairs."""
    found, name = review.decisions.pairs(), review.files.rows.questions.name
    every = found.both_kinds if found else []
    listed = {
        text_digest(repr((text, revised))): {
            "text": fields_of(text),
            "revised": fields_of(revised),
            "labels": names_of_label(name(label)),
            "target": names_of_label(name(target)),
            "marks": mark_edits(text, revised),
        }
        for _, text, label, revised, target in every[::-1][:_LISTED]
    }
    return {"count": len(every), "pairs": [one | {"id": key} for key, one in listed.items()]}


@routes.post("/pairs")
def add_pair(review: Live, pair: NewPair, action: ActionId = "") -> Facts:
    """Keep a `pair`, as an `action` of a `review`."""
    rows = review.files.rows
    label, target = (class_from(names, rows.questions) for names in (pair.labels, pair.target))
    text, revised = pair.sides(rows)
    if not text or not revised or text == revised:
        raise ObverseError("Edit the text first: a pair needs two different sides.")
    if not all(new for old, new in zip(fields_of(text), fields_of(revised), strict=True) if old):
        raise ObverseError("A field cannot be emptied: in a pairs file, an empty one is unchanged.")
    undo = review.decisions.add_pairs([Pair(0, text, label, revised, target)])
    return review.history.record(action, f"accepted a pair of {quoted(text)}", undo)


@routes.post("/pairs/remove")
def remove_pair(review: Live, pair: Revision, action: ActionId = "") -> Facts:
    """Remove a `pair`, as an `action` of a `review`."""
    text, revised = pair.sides(review.files.rows)
    undo = review.decisions.remove_pair(text, revised)
    return review.history.record(action, f"removed the pair of {quoted(text)}", undo)


@routes.post("/skip")
def skip(
    review: Live, row: Annotated[str, Body(max_length=16, embed=True)], action: ActionId = ""
) -> Facts:
    """As an `action` of a `review`, stop offering the `row` with this digest."""
    queue = review.drafts.value
    if not queue or (place := queue.find(row)) is None:
        raise ObverseError("That row is no longer in your file.")
    undo = review.decisions.skip("skipped", row)
    return review.history.record(action, f"skipped {quoted(queue.rows.texts[place])}", undo)


def _done(review: Review) -> set[str]:
    found = review.decisions.pairs()
    paired = (text_digest(pair.text) for pair in (found.both_kinds if found else ()))
    return {*review.decisions.notes().skipped, *paired}


def _suspects(review: Review) -> tuple[str, ...]:
    """The phrases that a draft keeps, since they should not matter."""
    audit, decisions = review.audit.value, review.decisions
    found = [one.candidate for one in audit.findings if one.shortcut] if audit else []
    marked = zip(found, decisions.marks([one.cue for one in found]), strict=True)
    phrases = {part for one, mark in marked if mark != "matters" for part in one.fixed}
    return tuple(sorted(phrases | {v for choice, v in decisions.remedies() if choice == "ignore"}))


def _draft(review: Review, queue: DraftQueue, place: int, target: int | None) -> Facts:
    text, written = queue.rows.texts[place], queue.draft(place, target, _suspects(review))
    shown = written or queue.blank(place, target, "Writing a draft…")
    return {
        "id": text_digest(text),
        "row": (number := queue.rows.rows[place]),
        "text": fields_of(text),
        "labels": names_of_label(queue.rows.labels[place]),
        "revised": fields_of(shown.revised),
        "target": names_of_label(queue.questions.name(shown.target)),
        "marks": mark_edits(text, shown.revised),
        "pending": not written,
        "note": f"Row {number:,}. {shown.note}",
    }
