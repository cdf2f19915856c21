"""Turning a head's held-out logits into probabilities that come true."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from obverse.offsets.shift import Labels


def calibrate(logits: NDArray[np.float64], labels: Labels) -> tuple[float, float]:
    """The temperature at which `logits` have the least log-loss for `labels`, and that loss.

    Targets are smoothed by one row's worth, as Platt's are, so that a few held-out rows that are
    all right do not claim certainty.
    """
    known = _is_known(logits)
    logits, labels = logits[known], labels[known]
    if not len(labels):
        return 1.0, 0.0
    doubt = 2 / (len(labels) + 2)
    below_top = logits - logits.max(axis=1, keepdims=True)
    wanted = (1 - doubt) * below_top[
        np.arange(len(labels)), labels
    ].mean() + doubt * below_top.mean()

    def loss(log_temperature: float) -> float:
        scale = np.exp(-log_temperature)
        return float(np.log(np.exp(scale * below_top).sum(axis=1)).mean() - scale * wanted)

    best = minimize_scalar(loss, bounds=(-7, 5), method="bounded")
    return float(np.exp(best.x)), float(best.fun)


def calibrate_to_shares(
    logits: NDArray[np.float64], labels: Labels, rows: int
) -> tuple[float, list[float] | None]:
    """The temperature and the priors of a head that weighs its classes alike.

    By Bayes' rule the priors are the classes' shares. But a head generalises less well to a rare
    class, and so has some of that bias already. The priors are therefore a power of the shares,
    which is fitted with the temperature and starts from 1. Even classes need none.

    Args:
        logits: Held out. Those of the training rows come first, and then those of revisions, which
            say nothing of how common a class is.
        labels: The class of each.
        rows: The number of training rows.
    """
    temperature, _ = calibrate(logits, labels)
    shares = np.bincount(labels[:rows], minlength=logits.shape[1]) / rows
    if not np.ptp(shares):
        return temperature, None
    known = _is_known(logits)
    offsets = np.outer(np.arange(len(labels)) < rows, np.log(shares))[known]
    logits, doubt = logits[known] / temperature, 2 / (known.sum() + 2)
    targets = (1 - doubt) * np.eye(len(shares))[labels[known]] + doubt * shares

    def loss(point: NDArray[np.float64]) -> tuple[float, list[float]]:
        scale, power = point
        found = log_softmax(scale * logits + power * offsets, axis=1)
        errors = np.exp(found) - targets
        slopes = [(errors * logits).sum(), (errors * offsets).sum() + power - 1]
        return -(targets * found).sum() + (power - 1) ** 2 / 2, slopes

    scale, power = minimize(loss, np.ones(2), jac=True, bounds=[(0.01, 100), (0, None)]).x
    return float(temperature / scale), softmax(power * np.log(shares)).tolist()


def loss_with_priors(logits: NDArray[np.float64], labels: Labels) -> float:
    """The log-loss of held-out `logits` for `labels`, once `calibrate_to_shares` has been used."""
    temperature, priors = calibrate_to_shares(logits, labels, len(labels))
    known = _is_known(logits)
    chances = log_softmax(logits[known] / temperature + np.log(priors or 1), axis=1)
    return -float(chances[range(known.sum()), labels[known]].sum() / max(1, known.sum()))


def _is_known(logits: NDArray[np.float64]) -> NDArray[np.bool_]:
    """A class that a fold never saw says nothing about the scale of the others' logits."""
    return (np.ptp(logits, axis=1) < 1e3) & logits.any(axis=1)
