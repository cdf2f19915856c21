"""Plain training, the pairs merely added, and the chosen method, on the same held-out data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.estimate import Representation, estimate_accuracy, estimate_gain
from obverse.evaluation.intervals import Estimate, accuracy_interval, paired_interval
from obverse.evaluation.scores import Answers, class_scores
from obverse.io.inputs import metric_of_test
from obverse.io.questions import Questions
from obverse.model.heads import PLAIN_METHODS
from obverse.model.session import Session
from obverse.model.validation import HeldOut
from obverse.model.vectors import pair_answers
from obverse.spec import Method, Strength

ROWS, PAIRS, PRODUCTION = "held-out rows", "held-out pairs", "held-out production rows"


@dataclass(frozen=True)
class Trial:
    """How each method did on one set of items.

    Attributes:
        name: What the items are.
        right: By method, whether each item was right: a row in all its labels, and a pair on both
            sides.
        metric: The name under which a study records the accuracy.
        representation: For items that need not be a random sample, what each stands for.
        by_question: For the training rows and a test file, `right` with a column for each question.
        scores: For those too, each method's `class_scores`.
    """

    name: str
    right: dict[Method, NDArray[np.bool_]]
    metric: str = "accuracy"
    representation: Representation | None = None
    by_question: dict[Method, NDArray[np.bool_]] = field(default_factory=dict)
    scores: dict[Method, dict[str, Any]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of items."""
        return len(self.right["original"])

    def accuracy(self, method: Method) -> Estimate:
        """The accuracy of `method`, with its 95% interval."""
        if self.representation:
            return estimate_accuracy(self.right[method], self.representation, method != "original")
        return accuracy_interval(int(self.right[method].sum()), self.size)

    def gain(self, method: Method) -> Estimate:
        """The accuracy of `method` less that of plain training, with a paired 95% interval."""
        if self.representation:
            return estimate_gain(self.right[method], self.right["original"], self.representation)
        return paired_interval(self.right[method], self.right["original"])

    def part(self, name: str, items: NDArray[np.bool_], metric: str = "accuracy") -> "Trial":
        """The trial of the marked `items` alone, under another `name` and `metric`."""
        return Trial(name, {method: right[items] for method, right in self.right.items()}, metric)


def compare(
    session: Session, strength: Strength | None = None, with_added: bool = True
) -> list[Trial]:
    """The held-out rows of a session, then production's, its pairs of each kind and each test file.

    Args:
        session: The session.
        strength: A setting of the dial, in place of that in the session's spec.
        with_added: Whether to score the pairs merely added, too.
    """
    methods, production = list[Method](["original"]), session.production
    methods += ["added"] if with_added and (session.pairs or session.edits or production) else []
    if session.cures:
        methods.append("recommended" if session.method in PLAIN_METHODS else session.method)
    fits = {method: session.fit(method, strength) for method in methods}
    held_out = {method: fit.held_out for method, fit in fits.items()}
    said = {method: session.held_out_answers(method, strength) for method in methods}
    rows = _row_trial(ROWS, "accuracy", session.answers, said, session.questions)
    trials = [rows]
    if production:
        right = {
            m: (session.decide(held.production, m, production.texts) == production.answers).all(1)
            for m, held in held_out.items()
        }
        trials.append(Trial(PRODUCTION, right, "production_accuracy", session.representation()))
    if session.inputs.pairs and session.pairs:
        # A pair that is pasted twice is no more evidence than it was.
        once = session.inputs.pairs.distinct
        both = {method: pairs_right(session, held)[once] for method, held in held_out.items()}
        trials.append(Trial(PAIRS, both, "pair_accuracy"))
    trials += _edit_trials(session, held_out)
    weights = np.mean([data.row_weights for data in session.encoded], axis=0)
    if (rare := weights > 1 + 1e-9).any():
        trials.append(rows.part("held-out rows of rarer groups", rare, "rare_group_accuracy"))
    for number, test in enumerate(session.inputs.tests, 1):
        logits = {m: fit.head.logits(session.view(m).tests[number - 1]) for m, fit in fits.items()}
        truth = test.answers(session.questions)
        said = {method: session.decide(logits[method], method, test.texts) for method in fits}
        metric = metric_of_test(number, test.name)
        trials.append(_row_trial(test.name, metric, truth, said, session.questions))
    return trials


def _row_trial(
    name: str, metric: str, truth: Answers, said: dict[Method, Answers], questions: Questions
) -> Trial:
    each = {method: answers == truth for method, answers in said.items()}
    scores = {method: class_scores(truth, answers, questions) for method, answers in said.items()}
    right = {method: hits.all(axis=1) for method, hits in each.items()}
    return Trial(name, right, metric, by_question=each, scores=scores)


def pairs_right(session: Session, held_out: HeldOut) -> NDArray[np.bool_]:
    """Whether both sides of each of a `session`'s pairs, `held_out`, are right in what changes."""
    old, new = pair_answers(session.pairs, session.questions)
    originals, revisions = map(session.decide, (held_out.originals, held_out.revisions))
    return np.array((((originals == old) & (revisions == new)) | (old == new)).all(axis=1))


def _edit_trials(session: Session, held_out: dict[Method, HeldOut]) -> Iterator[Trial]:
    every = [(cure, one.scored, edit) for cure, one in session.edits for edit in one.edits]
    for cure in session.cures:
        distinct = {
            frozenset(edit[:2]): place
            for place, (owner, scored, edit) in enumerate(every)
            if owner is cure and scored
        }
        if not (score := cure.score) or not (chosen := list(distinct.values())):
            continue
        right, truth = {}, session.questions.answers(every[place][2].label for place in chosen)
        for method, held in held_out.items():
            sides = held.same_originals, held.same_revisions
            old, new = (session.decide(side[chosen]) for side in sides)
            agree, is_right = (old == new).all(axis=1), (new == truth).all(axis=1)
            right[method] = (agree | (not score.same)) & (is_right | (not score.right))
        yield Trial(score.name, right, score.metric)


def class_trials(session: Session, rows: Trial) -> list[Trial]:
    """The trial of the held-out `rows` of a `session`, for the rows that have each label."""
    trials = []
    for at, question in enumerate(session.questions):
        whole = Trial("", {method: right[:, at] for method, right in rows.by_question.items()})
        trials += [
            whole.part(str(name), session.answers[:, at] == answer)
            for answer, name in enumerate(question.answers)
            if answer or question.label is None
        ]
    return trials
