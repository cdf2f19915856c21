"""Many labels a row: each label's threshold, and the labels' heads as one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from obverse.model.fits import Calibrated
from obverse.model.trained import Head
from obverse.model.validation import HeldOut
from obverse.offsets.shift import Labels, Vectors

# A label that cannot be learned has its best F1 when every row gets it, which helps nobody.
_LOWEST_THRESHOLD, _LEAST_GAIN = 0.1, 0.05


def best_threshold(fit: Calibrated, labels: Labels) -> float:
    """The probability over which a label should be given, for the best F1.

    For calibrated probabilities that is half of the best F1 (Lipton et al. 2014). This varies far
    less with the rows than the place where the held-out F1 happens to peak.

    Args:
        fit: The label's head, with the answers no and yes.
        labels: The answer for each of its held-out rows.
    """
    hits = np.cumsum(labels[np.argsort(-_log_odds(fit.held_out.rows), kind="stable")])
    best_f1 = (2 * hits / (np.arange(1, len(hits) + 1) + hits[-1])).max()
    if best_f1 < 2 * hits[-1] / (len(hits) + hits[-1]) + _LEAST_GAIN:
        return 0.5
    return max(_LOWEST_THRESHOLD, float(best_f1) / 2)


def as_one_head(
    fits: Sequence[Calibrated], thresholds: Sequence[float], changes: NDArray[np.bool_]
) -> Calibrated:
    """One head with a row for each label, whose logit is over 0 where the label is given.

    A threshold then acts as a prior, which turns that logit back into the label's probability.

    Args:
        fits: Each label's head, with the answers no and yes.
        thresholds: The probability over which each is given.
        changes: Marks, for each pair and each label, whether the pair changes it. Only then was it
            held out, and its other logits are 0.
    """
    scales = np.array([1 / fit.temperature for fit in fits])
    shifts = logit([fit.priors[1] if fit.priors else 0.5 for fit in fits]) - logit(thresholds)
    weights = np.stack([_log_odds(fit.head.weights.T) for fit in fits])
    intercepts = np.array([_log_odds(fit.head.intercepts) for fit in fits])
    parts = scales[:, None] * weights, scales * intercepts + shifts
    held_out = {}
    for name in HeldOut._fields[1:]:
        each = [getattr(fit.held_out, name) for fit in fits]
        is_held = np.full((len(each[0]), len(fits)), True)
        is_held = changes if name in ("originals", "revisions") else is_held
        held_out[name] = logits = np.zeros(is_held.shape)
        for at in np.flatnonzero(is_held.any(axis=0)):
            logits[is_held[:, at], at] = scales[at] * _log_odds(each[at]) + shifts[at]
    # A row's labels change if any one does.
    changed = [fit.unsettled for fit in fits if fit.unsettled is not None]
    return Calibrated(
        Head(*(part.astype(np.float32) for part in parts)),
        HeldOut(float(np.median([fit.held_out.c for fit in fits])), **held_out),
        1.0,
        list(thresholds),
        float(1 - np.prod(np.subtract(1, changed))) if changed else None,
    )


def _log_odds(logits: Vectors) -> Vectors:
    return logits[..., 1] - logits[..., 0]
