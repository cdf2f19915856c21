"""The view Production: rows to label, and what their labels say of both models."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Body

from obverse.audit.production_accuracy import ProductionAccuracy
from obverse.cures.production import FEWEST_LABELS
from obverse.errors import ObverseError
from obverse.evaluation.marks import measure_of
from obverse.io.messages import counted
from obverse.io.problems import text_key
from obverse.model.verdict import more_labels
from obverse.records import Record, fields_of
from obverse.report.audit import missing_in_production
from obverse.report.grid import percent
from obverse.report.production import production_grids, production_summary
from obverse.review.decisions import text_digest
from obverse.review.state import Review
from obverse.review.views.exchange import (
    ActionId,
    Facts,
    Fields,
    Live,
    Names,
    class_from,
    grid_facts,
    in_words,
    names_of_label,
    quoted,
    record_from,
)

routes = APIRouter(prefix="/production")

_LISTED = 20
_WORTH_TELLING = 0.1  # of production, that no labelled row stands for


@routes.get("/next")
def next_row(review: Live) -> Facts:
    """The next row of a `review` to label, with no hint of any model's answer."""
    sources, labelled = review.files, review.decisions.labelled()
    done = {text_key(labelled.texts[at]) for at in labelled.labelled} if labelled else set()
    skipped, rows = review.decisions.notes().unlabelled, sources.production
    for at in sources.to_label:
        if (
            rows
            and text_key(text := rows.texts[at]) not in done
            and text_digest(text) not in skipped
        ):
            where = f"Row {rows.rows[at].number:,} of {rows.rows[at].file.name}"
            return {"row": {"text": fields_of(text), "where": where}}
    return {"row": None}


@routes.post("/label")
def label(
    review: Live,
    text: Annotated[Fields, Body()],
    labels: Annotated[Names | None, Body()] = None,
    action: ActionId = "",
) -> Facts:
    """As an `action` of a `review`, give the row with this `text` its `labels`, or none."""
    rows, record = review.files.rows, record_from(text, review.files.rows)
    if not record:
        raise ObverseError("An empty text cannot be labelled.")
    given = None if labels is None else rows.questions.name(class_from(labels, rows.questions))
    what = f"labelled {quoted(record)} as {in_words(given)}"
    if labels is None:
        what = f"removed the label of {quoted(record)}"
    return review.history.record(action, what, review.decisions.label(record, given))


@routes.post("/skip")
def skip(review: Live, text: Annotated[Fields, Body(embed=True)], action: ActionId = "") -> Facts:
    """As an `action` of a `review`, stop offering the row with this `text`."""
    record = record_from(text, review.files.rows)
    undo = review.decisions.skip("unlabelled", text_digest(record))
    return review.history.record(action, f"skipped {quoted(record)}", undo)


@routes.get("")
def production(review: Live) -> Facts:
    """The estimates of a `review`, its latest labels, and how production differs."""
    given, audit, labelled = review.decisions.labelled(), review.audit.value, review.labelled.value
    rows = list(zip(given.examples.texts, given.examples.labels, strict=True)) if given else []
    guesses = labelled.guesses if labelled else {}
    difference = None
    if audit and audit.production:
        grids = production_grids(audit.production, missing_in_production(audit))
        summary = production_summary(audit.production)[0]
        difference = {"summary": summary, "grids": list(map(grid_facts, grids))}

    def listed(text: Record, label: object) -> Facts:
        guess = guesses.get(text_key(text))
        return {
            "id": text_digest(text),
            "text": fields_of(text),
            "labels": names_of_label(label),
            "guess": None if guess is None else names_of_label(guess),
        }

    measure = measure_of(review.files.rows.questions)
    return {
        "measure": measure[0].upper() + measure[1:],
        "estimates": list(_estimates(review)),
        "advice": list(_advice(review)),
        "count": len(rows),
        "labelled": [listed(*row) for row in rows[::-1][:_LISTED]],
        "difference": difference,
    }


def _estimates(review: Review) -> Iterator[Facts]:
    def facts(name: str, accuracy: ProductionAccuracy) -> Facts:
        value, low, high = map(percent, accuracy.estimate)
        interval = f"95% interval {low} to {high}, from {counted(accuracy.rows, 'labelled row')}"
        return {
            "name": name,
            "value": f"{value}%",
            "interval": interval,
            "shares": accuracy.estimate,
        }

    labelled, scores, base = review.labelled.value, review.scores.value, review.job.base
    if labelled and labelled.accuracy:
        yield facts(f"Before: {base.name if base else 'plain training'}", labelled.accuracy)
        if scores and scores.fit.is_new and scores.fit.accuracy:
            yield facts("After: the new model", scores.fit.accuracy)


def _advice(review: Review) -> Iterator[str]:
    labelled, scores = review.labelled.value, review.scores.value
    if not (labelled and labelled.accuracy):
        yield "Only labels can show it. The estimate follows each one."
    elif (unlike := labelled.accuracy.unrepresented) >= _WORTH_TELLING:
        yield f"Partly a guess: {percent(unlike)}% of production is unlike any labelled row."
    if scores and scores.fit.session.production:
        yield "For the new model, each row is scored by a fit that has not seen it."
        yield more_labels(scores.fit.session, scores.fit.strength)
    else:
        yield f"From {FEWEST_LABELS} labels on, if they are not all alike, they correct the model."
