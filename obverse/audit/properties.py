"""Properties of whole texts, such as their length, that predict the label."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.audit.targets import Targets
from obverse.evaluation.marks import Marks
from obverse.language.properties import PROPERTIES
from obverse.records import Record, joined

_LEAST_STRENGTH, _LEAST_Z = 0.2, 4.0


class Property(NamedTuple):
    """A property in which one class differs from the others.

    Attributes:
        name: Its key in `PROPERTIES`.
        label: The class, by its name.
        more: Whether the class has more of it than the others, and not less.
        strength: How well it tells them apart, from 0 to 1: twice the AUC, less 1.
        lean: How far the classifier follows it that way, from -1 to 1: its rank correlation with
            the class's log-odds, among rows of one label.
    """

    name: str
    label: Any
    more: bool
    strength: float
    lean: float


def audit_properties(
    texts: Sequence[Record], marks: Marks, scores: NDArray[np.float64], targets: Targets
) -> list[Property]:
    """The properties that predict a label, the strongest first.

    Args:
        texts: The texts.
        marks: Their labels.
        scores: The classifier's scores of them.
        targets: What the marks stand for.
    """
    from scipy.stats import rankdata

    found, sizes, count = [], marks.sum(axis=0), len(marks)
    for name, measure in PROPERTIES.items():
        ranks = rankdata([measure(joined(text)) for text in texts])
        # The Mann-Whitney test of each class against the rest, and its rank-biserial correlation.
        excess = (ranks - ranks.mean()) @ marks
        pairs = (sizes * (count - sizes)).clip(1)
        z = excess / np.sqrt(pairs * ranks.var() / max(1, count - 1)).clip(1e-9)
        strengths = np.where(abs(z) >= _LEAST_Z, 2 * excess / pairs, 0).round(9)
        label = max(range(len(sizes)), key=lambda y: (abs(strengths[y]), strengths[y]))
        if abs(strength := float(strengths[label])) >= _LEAST_STRENGTH:
            odds, answers = rankdata(targets.log_odds(scores, label)), targets.answers(marks, label)
            rows = np.bincount(answers).clip(1)
            a, b = (x - (np.bincount(answers, x) / rows)[answers] for x in (ranks, odds))
            lean = np.sign(strength) * (a @ b) / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-9)
            found.append(
                Property(name, targets.names[label], strength > 0, abs(strength), float(lean))
            )
    return sorted(found, key=lambda one: -one.strength)
