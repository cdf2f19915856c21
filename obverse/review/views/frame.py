"""What surrounds every view: the status, the figures, and Undo."""

from typing import Annotated

from fastapi import APIRouter, Body

from obverse.io.messages import counted
from obverse.model.trials import ROWS
from obverse.records import fields_of
from obverse.report.grid import percent, with_interval
from obverse.review.scores import Score
from obverse.review.views.exchange import Facts, Live

routes = APIRouter()


@routes.get("/status")
def status(review: Live, view: str | None = None) -> Facts:
    """Where the `review`'s work for a `view` stands."""
    # The revision is taken last, so that it covers whatever is said to be done.
    return review.advance(view)._asdict() | {"revision": review.revision()}


@routes.get("/overview")
def overview(review: Live) -> Facts:
    """What a `review` is about, and its latest figures."""
    job, rows, whole = review.job, review.files.rows, review.files.whole.training
    questions, scores = rows.questions, review.scores.value
    sizes = counted(len(whole.texts), "row"), counted(len(questions.labels), "label")
    summary = [f"{whole.name} has {sizes[0]} and {sizes[1]}."]
    if len(rows.texts) < len(whole.texts):
        summary.append(f"The figures come from a random {len(rows.texts):,}. Save trains on all.")
    if questions.multi_label:
        summary.append("Scores are micro F1, but edited rows and rarer groups need every label.")
    if job.base:
        summary.append(f"Gains are over {job.base.name}.")
    summary.append(f"Your decisions are kept in {job.folder}.")
    about = {
        "labels": list(map(str, questions.labels)),
        "multi_label": questions.multi_label,
        "fields": fields_of(rows.text_column),
        "has_production": bool(review.files.production),
        "summary": " ".join(summary),
    }
    # A user's own model may have been trained on the rows, so no gain on them means anything.
    unfair = ROWS if job.base else None
    every, is_new = (scores.every, scores.fit.is_new) if scores else ([], False)
    cards = [_card(one, is_new and one.name != unfair) for one in every]
    return {"about": about, "scores": cards}


@routes.post("/undo")
def undo(review: Live, action: Annotated[str, Body(alias="id", embed=True)]) -> Facts:
    """Reverse the `action` of a `review` that has this id."""
    return review.history.undo(action)


@routes.post("/retry")
def retry(review: Live) -> Facts:
    """Try again whatever has failed in a `review`."""
    review.retry()
    return {}


def _card(score: Score, has_gain: bool) -> Facts:
    _, low, high = score.gain
    return {
        "name": f"{score.name} ({score.rows:,})",
        "after": f"{percent(score.new)}%",
        "gain": with_interval(score.gain, signed=True).split()[0] * has_gain,
        "tone": "good" if low > 0 else "bad" if high < 0 else "",
    }
