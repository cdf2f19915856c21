"""The dial between weighted rows and full offsets, and the rule that sets it.

The constants were chosen on development data; docs/recommended.md has the reasons.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.offsets.direction import Direction
from obverse.offsets.shift import Labels, VectorPairs, Vectors

Logits = NDArray[np.float64]

SETTINGS = (0.0, 0.25, 0.5, 0.75, 1.0)
"""The settings that the rule chooses among."""

_PAIR_WEIGHT = 0.25
_SHARPNESS = 6.0
_FEWEST_PAIRS, _LEAST_GAIN, _LEAST_T = 4, 0.05, 2.0
_COST_PER_GAIN = 0.25
_SENTIMENT_COSINE, _SENTIMENT_ACCURACY, _SENTIMENT_CLARITY = 0.7, 0.8, 0.8


class Margins(NamedTuple):
    """By how much a head prefers the right class to the likeliest other. Below 0 it is wrong.

    Attributes:
        rows: For each training row.
        originals: For the original of each pair.
        revisions: For each revision.
    """

    rows: NDArray[np.float64]
    originals: NDArray[np.float64]
    revisions: NDArray[np.float64]


class Setting(NamedTuple):
    """Where the dial stands.

    Attributes:
        strength: From 0 for weighted rows to 1 for full offsets. None is below the dial: the pairs
            count as ordinary rows.
        reason: Why, as a clause for the user.
    """

    strength: float | None
    reason: str


def margins(logits: Logits, labels: Labels) -> NDArray[np.float64]:
    """Each row's logit for its class in `labels`, less its greatest other one in `logits`."""
    own = np.arange(logits.shape[1]) == labels[:, None]
    return logits[own] - np.where(own, -np.inf, logits).max(axis=1)


def pair_weight(rows: int, pairs: int) -> float:
    """The weight of each side of a pair at strength 0, given the counts of `rows` and `pairs`."""
    return max(1.0, _PAIR_WEIGHT * rows / pairs)


def blend_shares(weighted: Logits, offsets: Logits, strength: float) -> tuple[float, float]:
    """What to multiply two heads by, so that their sum stands at `strength` between them.

    The heads have different penalties, so their logits are first brought to one spread.

    Args:
        weighted: The logits of the training rows at strength 0.
        offsets: The same at strength 1.
        strength: From 0 to 1.
    """
    low, high = (
        max(float(np.sqrt((one - one.mean(axis=1, keepdims=True)).var(axis=0).mean())), 1e-9)
        for one in (weighted, offsets)
    )
    spread = (1 - strength) * low + strength * high
    return (1 - strength) * spread / low, strength * spread / high


def is_plain_sentiment(pairs: VectorPairs, prior: Vectors | None, at_full: Margins) -> bool:
    """Whether the label is the overall sentiment of a text, for which full offsets are best.

    The pairs must point along the prior, and full offsets must fit most rows. The revisions must
    also be about as clear as the rows: if they are mixed, the label is about a part of the text.

    Args:
        pairs: The pairs that change the label.
        prior: The direction of sentiment, or None if it is turned off.
        at_full: The margins of the head at strength 1, on its own training data.
    """
    if prior is None or len(pairs.label) < _FEWEST_PAIRS:
        return False
    sides = np.concatenate([pairs.original, pairs.revised])
    fitted = Direction().fit(sides, np.append(pairs.label, pairs.revised_label), pairs).vectors_
    return bool(
        np.linalg.norm(fitted @ prior) > _SENTIMENT_COSINE * np.linalg.norm(fitted)
        and (at_full.rows > 0).mean() >= _SENTIMENT_ACCURACY
        and at_full.revisions.mean() >= _SENTIMENT_CLARITY * np.median(at_full.rows)
    )


def _pair_scores(held_out: Margins) -> NDArray[np.float64]:
    """From 0 to 1, how surely both sides of each pair are right.

    With a handful of pairs, this tells two heads apart better than right or wrong does.
    """
    # A class that a fold lacked has margins in the thousands, which say nothing of the scale.
    sizes = np.abs(held_out.rows)
    scale = max(float(sizes[sizes < 1e3].sum()) / len(sizes), 1e-9)
    weaker = np.minimum(held_out.originals, held_out.revisions)
    return (1 + np.tanh(_SHARPNESS / 2 * weaker / scale)) / 2


def choose_strength(held_out: Mapping[float | None, Margins]) -> Setting:
    """The highest setting whose gain on held-out pairs is worth its cost on held-out rows.

    A setting must beat the pairs as ordinary rows by more than chance, and cost at most a quarter
    of that gain. The same must then hold of its cost and gain beyond the lowest such setting.
    Where every held-out row is right, which is the mark of a total shortcut, the gain need not be
    beyond chance as long as they all stay right.

    Args:
        held_out: The held-out margins at None and at each of `SETTINGS`.
    """
    if len(held_out[None].revisions) < _FEWEST_PAIRS:
        return Setting(None, f"fewer than {_FEWEST_PAIRS} pairs cannot show that more would help")
    scores = {setting: _pair_scores(found) for setting, found in held_out.items()}
    accuracy = {setting: float((found.rows > 0).mean()) for setting, found in held_out.items()}

    def pays(setting: float, base: float | None) -> bool:
        gain = (scores[setting] - scores[base]).mean()
        return bool(accuracy[base] - accuracy[setting] <= _COST_PER_GAIN * gain)

    def is_sure(setting: float) -> bool:
        gains = scores[setting] - scores[None]
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        return bool(gains.mean() >= max(_LEAST_GAIN, _LEAST_T * error))

    sure = list(filter(is_sure, SETTINGS))
    free = [s for s in SETTINGS if accuracy[s] == accuracy[None] == 1 and pays(s, None)]
    if not sure and free:
        return Setting(max(free), "every held-out row stays right, and held-out pairs lose nothing")
    if not sure:
        return Setting(None, "no setting did better on held-out pairs, beyond chance")
    worthwhile = [setting for setting in sure if pays(setting, None)]
    if not worthwhile:
        return Setting(
            None, "every setting that gained on held-out pairs cost too much on the rows"
        )
    chosen = max(setting for setting in worthwhile if pays(setting, worthwhile[0]))
    reason = "it gains on held-out pairs at least four times what it costs on held-out rows"
    return Setting(chosen, reason + (", and no higher setting does" if chosen < 1 else ""))
