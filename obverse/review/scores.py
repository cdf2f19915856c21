"""The figures that follow every decision: each set of rows, before and after."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import Estimate, paired_interval
from obverse.evaluation.marks import as_classes
from obverse.io.examples import Examples
from obverse.model import trials
from obverse.model.session import Session
from obverse.proof.answers import Answers
from obverse.proof.changes import Changes, changes_on
from obverse.proof.gate import answers_of
from obverse.review.fitting import Fit, model_of
from obverse.review.held_out import both_held_out, held_out_files

_DIAL = np.linspace(0, 1, 11).round(1).tolist()


class Score(NamedTuple):
    """The `old` and the `new` model on some `rows` with a `name`, and the `gain`."""

    name: str
    rows: int
    old: float
    new: float
    gain: Estimate


@dataclass(frozen=True)
class Scores:
    """A fit, with its figures.

    Attributes:
        fit: The fit.
        answers: Those of the old model and the new, held out.
        held_out: The training rows, and then any labelled rows of production.
        files: Both models on each of those and on each test file, by its name.
        edits: Both models on held-out pairs and other edits.
    """

    fit: Fit
    answers: tuple[Answers, Answers]
    held_out: list[Examples]
    files: dict[str, Changes]
    edits: list[Score]

    @property
    def every(self) -> list[Score]:
        """The figure of each of the `files` and `edits`, with the test files last."""
        wholes = [Score(name, *one.overall[1:5]) for name, one in self.files.items()]
        return [*wholes[: len(self.held_out)], *self.edits, *wholes[len(self.held_out) :]]


def score(fit: Fit, group: str | None) -> Scores:
    """Score a `fit`, and each value of the column `group` in the files that have it."""
    sources, answers = fit.start.sources, both_held_out(fit)
    rows = sources.grouped_by(group)
    held_out = held_out_files(fit, rows)
    on_tests = answers_of([fit.start.before, fit.model], [rows])
    files = {one.name: _changes(answers, one) for one in held_out}
    files |= {one.name: _changes(on_tests, one) for one in fit.tests}
    return Scores(fit, answers, held_out, files, list(_edits(fit, answers[0])))


def trade_off(fit: Fit) -> dict[str, list[float]]:
    """For each held-out set of a `fit`, its percentages at even steps along the dial."""
    curves: dict[str, list[float]] = {}
    for strength in _DIAL if fit.has_dial else ():
        moved = replace(fit, strength=strength, model=model_of(fit.session, strength))
        for one in score(moved, None).every:
            curves.setdefault(one.name, []).append(100 * one.new)
    return curves


def _edits(fit: Fit, old: Answers) -> Iterator[Score]:
    """`train`'s figures on held-out pairs and edits. A user's own model faces only the pairs."""
    session, start = fit.session, fit.start
    whole = {trials.ROWS, trials.PRODUCTION, *(test.name for test in start.sources.tests)}
    for trial in trials.compare(session, fit.strength, with_added=False):
        was, now = trial.right["original"], trial.right[session.method]
        if start.before is not start.plain:
            if trial.name != trials.PAIRS or not session.inputs.pairs:
                continue
            was = _pairs_right(old, session)[session.inputs.pairs.distinct]
        if trial.name not in whole:
            yield Score(trial.name, trial.size, was.mean(), now.mean(), paired_interval(now, was))


def _pairs_right(model: Answers, session: Session) -> NDArray[np.bool_]:
    """Whether a `model` gets both sides of each pair of a `session` right, in what changes."""
    _, texts, labels, revisions, targets = zip(*session.pairs, strict=True)
    asked, name = model.questions, session.questions.name
    old, new = (asked.answers(asked.indices([*map(name, y)], "")) for y in (labels, targets))
    first, second = (asked.answers(model.decided(side)) for side in (texts, revisions))
    return np.array((((first == old) & (second == new)) | (old == new)).all(axis=1))


def _changes(answers: Sequence[Answers], rows: Examples) -> Changes:
    old, new = answers
    truth = as_classes(new.questions, new.questions.indices(rows.labels, rows.name))
    return changes_on(old, new, rows, rows.texts, truth)
