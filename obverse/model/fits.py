"""Every head for one question of an encoded data set, with the dial."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from obverse.model.calibration import calibrate, calibrate_to_shares
from obverse.model.heads import Balance, Encoded, Fit, candidate_cs, fit_heads
from obverse.model.trained import Head
from obverse.model.validation import Folds, HeldOut, hold_out
from obverse.offsets.dial import (
    SETTINGS,
    Logits,
    Margins,
    Setting,
    blend_shares,
    choose_strength,
    is_plain_sentiment,
    margins,
)


class Calibrated(NamedTuple):
    """A head that is ready to be a `Model`.

    Attributes:
        head: The head.
        held_out: Its held-out logits.
        temperature: What its logits are divided by.
        priors: As in `Model`.
        unsettled: If it was corrected for production, as in `Corrected`.
    """

    head: Head
    held_out: HeldOut
    temperature: float
    priors: list[float] | None
    unsettled: float | None = None


class Fits:
    """Fits each head once, when it is first asked for. Moving the dial then needs no further fit.

    Args:
        data: The rows and pairs.
        folds: Where each is held out.
        class_weight: Whether classes count alike.
        seed: Seeds the methods' random choices.
    """

    def __init__(self, data: Encoded, folds: Folds, class_weight: Balance, seed: int) -> None:
        self.data, self.folds, self.class_weight = data, folds, class_weight
        self._choices = class_weight, seed
        self._fitted: dict[Fit, tuple[Head, HeldOut]] = {}

    def fit(self, method: Fit) -> tuple[Head, HeldOut]:
        """The head of `method` on all the data, and its held-out logits."""
        data = self.data
        if not (len(data.pairs.label) or data.same_label or np.ptp(data.row_weights)):
            method = "original"  # there is nothing to learn from but the rows
        if method not in self._fitted:
            cs = candidate_cs(method, self.data)
            if method in ("unweighted", "weighted"):
                # Held-out rows share the shortcut, and would choose a C that undoes the cure.
                cs = [self.fit("original")[1].c]
            near = dict[float, Head]()
            held_out = hold_out(method, data, self.folds, *self._choices, cs, near)
            c = held_out.c
            [head] = fit_heads(method, data, [c], *self._choices, near=near.get(c))
            self._fitted[method] = head, held_out
        return self._fitted[method]

    def at(self, strength: float | None) -> tuple[Head, HeldOut]:
        """The same for `recommended`, with the dial at `strength`. See `Setting` for None."""
        if strength is None or not len(self.data.pairs.label):
            return self.fit("unweighted")
        if strength in (0, 1):
            return self.fit("full_offsets" if strength else "weighted")
        (low, low_held), (high, high_held) = self.fit("weighted"), self.fit("full_offsets")
        a, b = blend_shares(low.logits(self.data.vectors), high.logits(self.data.vectors), strength)
        head = Head(*(a * one + b * other for one, other in zip(low, high, strict=True)))
        logits = (
            a * one + b * other for one, other in zip(low_held[1:], high_held[1:], strict=True)
        )
        return head, HeldOut(low_held.c, *logits)

    def calibrated(self, head: Head, held_out: HeldOut) -> Calibrated:
        """A `head` of this data, calibrated on its `held_out` rows and revisions."""
        logits = np.concatenate([held_out.rows, held_out.revisions])
        labels = np.append(self.data.labels, self.data.pairs.revised_label)
        if self.class_weight == "none":
            return Calibrated(head, held_out, calibrate(logits, labels)[0], None)
        return Calibrated(head, held_out, *calibrate_to_shares(logits, labels, len(held_out.rows)))

    @cached_property
    def auto(self) -> Setting:
        """The setting that `--strength auto` chooses."""
        data = self.data
        if not len(data.pairs.label):
            return Setting(None, "no pair changes the label")
        parts = data.vectors, data.pairs.original, data.pairs.revised
        at_full = self._margins(*map(self.at(1)[0].logits, parts))
        if is_plain_sentiment(data.pairs, data.prior, at_full):
            return Setting(
                1.0, "the pairs are clear cases of sentiment, where full offsets do best"
            )
        # A pair that is pasted twice is no more evidence than it was.
        probe = np.random.default_rng(0).standard_normal((data.vectors.shape[1], 1))
        marks = data.pairs.original @ probe + data.pairs.revised @ probe
        once = np.unique(marks.round(9), return_index=True)[1]
        held_out = {}
        for strength in (None, *SETTINGS):
            rows, originals, revisions = self._margins(*self.at(strength)[1][1:4])
            held_out[strength] = Margins(rows, originals[once], revisions[once])
        return choose_strength(held_out)

    def _margins(self, *logits: Logits) -> Margins:
        labels = self.data.labels, self.data.pairs.label, self.data.pairs.revised_label
        return Margins(*map(margins, logits, labels))
