"""The verdict of `obverse compare` on the page's two models, from the best rows that there are."""

from collections.abc import Sequence
from typing import NamedTuple

from obverse.io.examples import Examples
from obverse.model.trained import spec_of
from obverse.model.trials import compare
from obverse.model.verdict import session_verdict
from obverse.proof import gate
from obverse.proof.options import Expectations
from obverse.proof.suite import all_cures
from obverse.report.comparison import verdict_lines
from obverse.report.grid import percent
from obverse.review.scores import Scores
from obverse.spec import TrainSpec

_NOTHING_NEW = (
    "This is plain training, so there is nothing to compare yet.",
    "Cure a shortcut, label rows of production or accept a pair, to see what that gains and costs.",
)
_NO_ROWS = (
    "The training rows share the shortcut, so they cannot judge a cure that does not name it. "
    f"Label {gate.FEWEST_ROWS} or more rows of production, or start the review with a test file."
)
_ON_PRODUCTION = (
    "This rests on production's labelled rows, each scored by a model that had not seen it. The "
    "training rows, on which the score goes from {}% to {}%, do not decide."
)
_ON_ROWS = (
    "This rests on the training rows, each scored by a model that had not seen it. Rows from "
    "production, or a test file, would say more."
)
_SEEN = "Your own model may have been trained on them, which flatters it."


class Verdict(NamedTuple):
    """The gate's `comparison`, if any rows can judge, and the `lines` that tell it."""

    comparison: gate.Comparison | None
    lines: Sequence[str]


def judge(scores: Scores) -> Verdict:
    """Judge the fit of these `scores`: on the test files, else on production, else on its rows."""
    fit, (rows, *production) = scores.fit, scores.held_out
    before, is_own = fit.start.before, fit.start.before is not fit.start.plain
    if not fit.is_new:
        return Verdict(None, _NOTHING_NEW)
    if _are_enough(fit.tests):
        files, notes = fit.tests, []
        old, new = gate.answers_of([before, fit.model], files)
    elif _are_enough(production):
        own = scores.files[rows.name].overall
        notes = [_ON_PRODUCTION.format(percent(own.old), percent(own.new)), *[_SEEN] * is_own]
        files, (old, new) = production, scores.answers
    elif _are_enough([rows]) and all(cure.removes_a_cue for cure in fit.session.cures):
        files, notes, (old, new) = [rows], [_ON_ROWS, *[_SEEN] * is_own], scores.answers
    else:
        lines = ["Too little evidence for a verdict.", _NO_ROWS]
        if not is_own:
            trials = compare(fit.session, fit.strength, with_added=False)
            lines.append(session_verdict(fit.session, trials, fit.strength)[0])
        return Verdict(None, lines)
    found = gate.compare(old, new, files, Expectations(), TrainSpec(), all_cures(spec_of(before)))
    return Verdict(found, [*(line.removeprefix("- ") for line in verdict_lines(found)), *notes])


def _are_enough(files: Sequence[Examples]) -> bool:
    return sum(len(file.texts) for file in files) >= gate.FEWEST_ROWS
