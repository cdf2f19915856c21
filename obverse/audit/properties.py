"""Properties of whole texts, such as their length, that predict the label."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from obverse.evaluation.scorer import log_odds_of
from obverse.records import Record, joined

_LEAST_STRENGTH, _LEAST_Z = 0.2, 4.0


def _share_of(pattern: str) -> Callable[[str], float]:
    runs = regex.compile(f"{pattern}+")
    return lambda text: sum(map(len, runs.findall(text))) / max(1, len(text))


PROPERTIES: dict[str, Callable[[str], float]] = {
    "length": len,
    "capital letters": _share_of(r"\p{Lu}"),
    "digits": _share_of(r"\d"),
    "punctuation": _share_of(r"\p{P}"),
    "exclamation marks": _share_of("[!！]"),
    "question marks": _share_of("[?？؟]"),
    "line breaks": _share_of(r"\n"),
    "emoji": _share_of(r"\p{Emoji_Presentation}"),
}
"""The length is in characters, and each other property is a share of them."""


class Property(NamedTuple):
    """A property in which one class differs from the others.

    Attributes:
        name: Its key in `PROPERTIES`.
        label: The index of the class.
        more: Whether the class has more of it than the others, and not less.
        strength: How well it tells them apart, from 0 to 1: twice the AUC, less 1.
        lean: How far the classifier follows it that way, from -1 to 1: its rank correlation with
            the class's log-odds, among rows of one label.
    """

    name: str
    label: int
    more: bool
    strength: float
    lean: float


def audit_properties(
    texts: Sequence[Record], labels: NDArray[np.int64], scores: NDArray[np.float64]
) -> list[Property]:
    """The properties that predict a label, the strongest first.

    Args:
        texts: The texts.
        labels: The index of each text's class.
        scores: The classifier's scores of them.
    """
    from scipy.stats import rankdata

    found, sizes, count = [], np.bincount(labels), len(labels)
    for name, measure in PROPERTIES.items():
        ranks = rankdata([measure(joined(text)) for text in texts])
        # The Mann-Whitney test of each class against the rest, and its rank-biserial correlation.
        excess = np.bincount(labels, ranks - ranks.mean())
        pairs = (sizes * (count - sizes)).clip(1)
        z = excess / np.sqrt(pairs * ranks.var() / max(1, count - 1)).clip(1e-9)
        strengths = np.where(abs(z) >= _LEAST_Z, 2 * excess / pairs, 0).round(9)
        label = max(range(len(sizes)), key=lambda y: (abs(strengths[y]), strengths[y]))
        if abs(strength := float(strengths[label])) >= _LEAST_STRENGTH:
            odds = rankdata(log_odds_of(scores, label))
            a, b = (x - (np.bincount(labels, x) / sizes.clip(1))[labels] for x in (ranks, odds))
            lean = np.sign(strength) * (a @ b) / max(np.linalg.norm(a) * np.linalg.norm(b), 1e-9)
            found.append(Property(name, label, strength > 0, abs(strength), float(lean)))
    return sorted(found, key=lambda one: -one.strength)
