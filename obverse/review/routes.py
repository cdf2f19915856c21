"""What the page reads and does. An action is on disk before it is answered."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, Field

from obverse.audit.phrases import Finding
from obverse.errors import ObverseError
from obverse.io.examples import clean
from obverse.language.edits import mark_edits
from obverse.records import MOST_FIELDS, Pair, Record, fields_of, record_of
from obverse.review.chart import trade_off_chart
from obverse.review.decisions import Mark
from obverse.review.figures import trade_off
from obverse.review.state import Review
from obverse.spec import Strength

Facts = dict[str, Any]
Fields = Annotated[list[str], Field(min_length=1, max_length=MOST_FIELDS)]

_PAIRS_LISTED = 200


class Revision(BaseModel):
    """A `text`, and the one or two fields of its `revised` form."""

    text: Record
    revised: Fields

    @property
    def sides(self) -> tuple[Record, Record]:
        """Both texts, as a pairs file gives them back."""
        return clean(self.text), clean(record_of(self.revised))


class NewPair(Revision):
    """A revision, with the class index of its original as `label` and its own as `target`."""

    label: int
    target: int


def routes(review: Review) -> APIRouter:
    """The routes under `/api`, for one `review`."""
    api, decisions = APIRouter(), review.decisions
    whole, labels = review.job.inputs.training, list(review.rows.counts)

    def changed() -> Facts:
        review.wake()
        return review.status()

    def require_classes(*indices: int | None) -> None:
        if any(index is not None and not 0 <= index < len(labels) for index in indices):
            raise ObverseError("There is no such label.")

    @api.get("/about")
    def about() -> Facts:
        sizes = {"rows": len(whole.texts), "sampled": len(review.rows.texts)}
        places = {"file": whole.name, "folder": str(decisions.folder), "out": str(review.job.out)}
        return {"labels": labels, "fields": fields_of(whole.text_column), **sizes, **places}

    api.get("/status")(review.status)

    @api.get("/shortcuts")
    def shortcuts() -> Facts:
        found, ignored = review.findings, decisions.ignored()
        marks = {phrase.casefold(): "matters" for phrase in decisions.notes().matters}
        marks |= {phrase.casefold(): "ignore" for phrase in ignored}
        pulls = review.pulls() if found else []
        listed = [_phrase(one, now, labels) for one, now in zip(found or (), pulls, strict=True)]
        known = {one["phrase"].casefold() for one in listed}
        return {
            "ready": found is not None,
            "phrases": [
                one | {"mark": marks.get(one["phrase"].casefold(), "none")} for one in listed
            ],
            "own": [phrase for phrase in ignored if phrase.casefold() not in known],
        }

    @api.post("/mark")
    def mark(phrase: Annotated[str, Body()], mark: Annotated[Mark, Body()]) -> Facts:
        decisions.mark(phrase, mark)
        return changed()

    @api.post("/try")
    def try_text(text: Annotated[Fields, Body(embed=True)]) -> list[list[tuple[str, float]]]:
        found = []
        for model in review.models() or ():
            [scores] = model.scores([record_of(text)])
            chances = model.with_priors(scores)
            shown = (-scores).argsort()[: 3 if model.cleaned([record_of(text)])[0] else 0]
            found.append([(labels[at], float(chances[at])) for at in shown])
        return found

    @api.get("/draft")
    def draft(target: int | None = None) -> Facts:
        require_classes(target)
        ready = review.findings is not None
        return {"ready": ready, "draft": review.next_draft(target) if ready else None}

    @api.post("/marks")
    def marks(revision: Revision) -> list[tuple[str, str]]:
        return mark_edits(*revision.sides)

    @api.get("/pairs")
    def pairs() -> Facts:
        found, skipped = decisions.pairs(), decisions.notes().skipped
        every = found.both_kinds if found else []
        last = next(reversed(skipped), None)
        listed = [
            {"text": p.text, "revised": fields_of(p.revised)}
            | {"label": p.label, "target": p.revised_label}
            | {"marks": mark_edits(p.text, p.revised)}
            for p in every[::-1][:_PAIRS_LISTED]
        ]
        is_latest = last and skipped[last] >= len(every)
        return {"count": len(every), "pairs": listed, "last_skipped": last if is_latest else None}

    @api.post("/pairs")
    def add_pair(pair: NewPair) -> Facts:
        require_classes(pair.label, pair.target)
        text, revised = pair.sides
        if not len(fields_of(pair.text)) == len(pair.revised) == len(fields_of(whole.text_column)):
            raise ObverseError("Each side of a pair needs as many fields as a row has.")
        if not text or not revised or text == revised:
            raise ObverseError("Edit the text first: a pair needs two different sides.")
        decisions.add_pairs([Pair(0, text, pair.label, revised, pair.target)])
        return changed()

    @api.post("/pairs/remove")
    def remove_pair(pair: Revision) -> Facts:
        decisions.remove_pair(*pair.sides)
        return changed()

    @api.post("/skip")
    def skip(row: Annotated[str, Body(max_length=16)], skipped: Annotated[bool, Body()]) -> Facts:
        decisions.skip(row, skipped)
        return changed()

    @api.get("/results")
    def results() -> Facts:
        return {"results": review.results(), "command": review.command()}

    @api.post("/strength")
    def strength(strength: Annotated[Strength, Body(embed=True)]) -> Facts:
        decisions.change_notes(strength=strength)
        return changed()

    @api.get("/chart.svg")
    def chart(dark: Annotated[bool, Query()] = False) -> Response:
        curves = trade_off(review.session) if review.session else {}
        return Response(trade_off_chart(curves, dark), media_type="image/svg+xml")

    @api.post("/save")
    def save() -> Facts:
        review.save()
        return changed()

    @api.get("/data")
    def data() -> Facts:
        suspects = review.suspect_labels
        listed = None if suspects is None else [one._asdict() for one in suspects]
        return {
            "counts": list(whole.counts.items()),
            "problems": review.problems(),
            "suspects": listed,
        }

    return api


def _phrase(finding: Finding, now: float, labels: list[str]) -> Facts:
    return {
        "phrase": " ".join(finding.phrase.split()),
        "label": labels[finding.candidate.label],
        "verdict": finding.verdict,
        "share": finding.candidate.share,
        "before": finding.effect.pull,
        "now": now,
        "examples": [
            {
                "marks": mark_edits(one.text, one.changed),
                "from": one.prediction,
                "to": one.changed_prediction,
            }
            for one in finding.examples
        ],
    }
