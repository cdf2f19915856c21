"""Plain training, the pairs merely added, and the chosen method, on the same held-out data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.estimate import Representation, estimate_accuracy, estimate_gain
from obverse.evaluation.intervals import Estimate, accuracy_interval, paired_interval
from obverse.io.labels import label_indices
from obverse.model.heads import PLAIN_METHODS
from obverse.model.session import Session
from obverse.model.validation import HeldOut
from obverse.spec import Method, Strength

ROWS, PAIRS, PRODUCTION = "held-out rows", "held-out pairs", "held-out production rows"


@dataclass(frozen=True)
class Trial:
    """How each method did on one set of items.

    Attributes:
        name: What the items are.
        right: By method, whether each item was right. A pair is right if both its sides are.
        metric: The name under which a study records the accuracy.
        representation: For items that need not be a random sample, what each stands for.
    """

    name: str
    right: dict[Method, NDArray[np.bool_]]
    metric: str = "accuracy"
    representation: Representation | None = None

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
    data, methods = session.data, list[Method](["original"])
    methods += (
        ["added"] if with_added and (session.pairs or data.same_label or session.production) else []
    )
    if session.cures:
        methods.append("recommended" if session.method in PLAIN_METHODS else session.method)
    fits = {method: session.fit(method, strength) for method in methods}
    held_out = {method: held for method, (_, held) in fits.items()}
    texts = session.inputs.training.texts
    right = {m: held.rows.argmax(axis=1) == data.labels for m, held in held_out.items()}
    rows = Trial(ROWS, {m: hits & session.has_text(m, texts) for m, hits in right.items()})
    trials = [rows]
    if production := session.production:
        right = {
            m: (held.production.argmax(axis=1) == production.labels)
            & session.has_text(m, production.texts)
            for m, held in held_out.items()
        }
        weighed = production.representation(session.calibrated("original"))
        trials.append(Trial(PRODUCTION, right, "production_accuracy", weighed))
    if session.inputs.pairs and session.pairs:
        # A pair that is pasted twice is no more evidence than it was.
        once = session.inputs.pairs.distinct
        both = {
            method: (held.originals.argmax(axis=1) == data.pairs.label)[once]
            & (held.revisions.argmax(axis=1) == data.pairs.revised_label)[once]
            for method, held in held_out.items()
        }
        trials.append(Trial(PAIRS, both, "pair_accuracy"))
    trials += _edit_trials(session, held_out)
    if (rare := data.row_weights > 1 + 1e-9).any():
        trials.append(rows.part("held-out rows of rarer groups", rare, "rare_group_accuracy"))
    for number, test in enumerate(session.inputs.tests, 1):
        labels = label_indices(test.labels, session.labels, test.name)
        right = {
            m: (head.logits(session.test_vectors(m)[number - 1]).argmax(axis=1) == labels)
            & session.has_text(m, test.texts)
            for m, (head, _) in fits.items()
        }
        metric = re.sub(r"\W", "_", f"test{number}_{Path(test.name).stem}")
        trials.append(Trial(test.name, right, metric))
    return trials


def _edit_trials(session: Session, held_out: dict[Method, HeldOut]) -> Iterator[Trial]:
    if not (pairs := session.data.same_label):
        return
    every = [(cure, one.scored, edit) for cure, one in session.edits for edit in one.edits]
    for cure in session.cures:
        distinct = {
            frozenset(edit[:2]): place
            for place, (owner, scored, edit) in enumerate(every)
            if owner is cure and scored
        }
        if not (score := cure.score) or not (chosen := list(distinct.values())):
            continue
        right = {}
        for method, held in held_out.items():
            old, new = (
                side[chosen].argmax(axis=1) for side in (held.same_originals, held.same_revisions)
            )
            agree, is_right = old == new, new == pairs.label[chosen]
            right[method] = (agree | (not score.same)) & (is_right | (not score.right))
        yield Trial(score.name, right, score.metric)


def class_trials(session: Session, rows: Trial) -> list[Trial]:
    """The trial of the held-out `rows` of a `session`, split by class and named by label."""
    labels = session.data.labels
    return [rows.part(str(label), labels == index) for index, label in enumerate(session.labels)]
