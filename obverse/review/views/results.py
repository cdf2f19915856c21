"""The view Results: the verdict with its evidence, the dial, and saving."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Body

from obverse.io.messages import counted
from obverse.proof.changes import Changes
from obverse.report.comparison import figure_grids
from obverse.report.excerpts import excerpt
from obverse.report.grid import Grid, percent, with_interval
from obverse.report.shell import obverse_command
from obverse.review.commands import own_model_command
from obverse.review.fitting import Fit
from obverse.review.scores import Score, Scores
from obverse.review.state import Review
from obverse.review.verdict import Verdict
from obverse.review.views.exchange import Facts, Live, grid_facts, in_words
from obverse.spec import Strength

routes = APIRouter()

_ROWS_LISTED, _PARTS_LISTED = 100, 50


@routes.get("/results")
def results(review: Live) -> Facts:
    """All that the view shows of a `review`."""
    job, spec, scores, verdict = (
        review.job,
        review.spec(),
        review.scores.value,
        review.verdict.value,
    )
    return {
        "verdict": scores and verdict and _verdict(verdict, scores),
        "held_out": scores and _every_set(scores),
        "parts": scores and _parts(scores),
        "dial": _dial(scores.fit, review.strength()) if scores else None,
        "curves": review.curves.value or {},
        "command": obverse_command("train", job.file, spec, job.out),
        "own_model": own_model_command(job, spec),
        **_saving(review),
    }


@routes.post("/strength")
def set_strength(review: Live, strength: Annotated[Strength, Body(embed=True)]) -> Facts:
    """Move the dial of a `review` to a `strength`."""
    review.decisions.change_notes(strength=strength)
    return {}


@routes.post("/save")
def save(review: Live) -> Facts:
    """Start to save the model of a `review`."""
    review.save()
    review.advance()
    return {}


def _verdict(verdict: Verdict, scores: Scores) -> Facts:
    found, lines = verdict
    files = {one.name: one.as_given for one in found.files} if found else {}
    files |= {
        f"{one.name}, with the shortcut moved": one.moved
        for one in (found.files if found else ())
        if one.moved
    }
    files = files or (scores.files if scores.fit.is_new else {})
    return {
        "tone": "" if not found else "good" if found.passed else "bad",
        "lines": lines,
        "grids": list(map(grid_facts, figure_grids(found) if found else ())),
        "changed": {kind: _changed(kind, files) for kind in ("broken", "mended") if files},
    }


def _changed(kind: str, files: Mapping[str, Changes]) -> Facts:
    every = [(name, row) for name, changes in files.items() for row in getattr(changes, kind)]
    rows = [
        [excerpt(text, width=300), *map(in_words, labels), f"{name}, row {number:,}"]
        for name, (number, text, *labels) in every[:_ROWS_LISTED]
    ]
    note = f"These are the first {len(rows)}." * (len(rows) < len(every))
    header = ["text", "label", "old", "new", "where"]
    return grid_facts(Grid(f"{counted(len(every), 'row')} {kind}", header, rows, 5, note))


def _grid(title: str, scores: list[Score], has_gain: bool, note: str) -> Facts:
    header = ["scored on", "count", "old", "new", "gain [95% interval]"]
    rows = [
        [name, f"{count:,}", percent(old), percent(new), with_interval(gain, signed=True)]
        for name, count, old, new, gain in scores
    ]
    if not has_gain:
        header, rows = [*header[:2], "score"], [row[:3] for row in rows]
    return grid_facts(Grid(title, header, rows, note=note))


def _every_set(scores: Scores) -> Facts:
    note = "In percent. Held-out rows share any shortcut of the file, so a cure may lose on them."
    if scores.fit.start.before is not scores.fit.start.plain:
        note += " If your own model was trained on those rows, its score there flatters it."
    note += " A pair is right if both its sides are." * bool(scores.fit.session.inputs.pairs)
    return _grid(
        "On all the data that it was not trained on", scores.every, scores.fit.is_new, note
    )


def _parts(scores: Scores) -> Facts:
    parts = [
        Score(f"{name}, {kind}: {part.name}", *part[1:5])
        for name, changes in scores.files.items()
        for kind, some in changes.parts.items()
        for part in sorted(some, key=lambda one: (one.gain.value, one.new))[:_PARTS_LISTED]
    ]
    note = f"In percent, for the worst {_PARTS_LISTED} of each kind at most."
    return _grid("The same by label and by group", parts, scores.fit.is_new, note)


def _dial(fit: Fit, strength: Strength) -> Facts | None:
    if not fit.has_dial:
        return None
    if strength != "auto":
        return {"strength": strength, "used": strength, "reason": ""}
    used, reason = fit.session.setting(strength)
    chose = (
        "to use the pairs as ordinary rows, which is no place on the dial"
        if used is None
        else f"{used:g}"
    )
    return {
        "strength": strength,
        "used": used,
        "reason": f"Automatic chose {chose}, because {reason}.",
    }


def _saving(review: Review) -> Facts:
    progress, out = review.saved.advance(), review.job.out
    if progress.activity:
        said = f"Saving to {out}…"
    elif progress.error:
        said = f"Not saved. {progress.error}"
    else:
        said = f"{'Saved' if review.is_saved else 'It will be saved'} to {out}."
    return {
        "saving": bool(progress.activity),
        "saved": f"{said} This command gives the same model:",
    }
