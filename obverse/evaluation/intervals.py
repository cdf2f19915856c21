"""95% confidence intervals for accuracies, and for differences measured on the same rows."""

from collections.abc import Sequence
from math import erfc, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    """A measured `value`, with the `low` and `high` ends of its 95% confidence interval."""

    value: float
    low: float
    high: float


def accuracy_interval(right: float, total: float) -> Estimate:
    """The accuracy of `right` answers out of `total`, with Wilson's score interval."""
    centre = (right + Z**2 / 2) / (total + Z**2)
    half_width = Z * sqrt(right * (total - right) / total + Z**2 / 4) / (total + Z**2)
    return Estimate(right / total, max(0, centre - half_width), min(1, centre + half_width))


def paired_interval(
    right: NDArray[np.bool_],
    baseline: NDArray[np.bool_],
    weights: NDArray[np.float64] | None = None,
) -> Estimate:
    """The gain in accuracy over a baseline, by Agresti and Min (2005), which suits few rows.

    Args:
        right: Whether the model got each row right.
        baseline: Whether the baseline got the same row right.
        weights: How much each row counts. They then count as Kish's effective number of rows.
    """
    each = np.ones(len(right)) if weights is None else weights * weights.sum() / (weights @ weights)
    won, lost, rows = (
        float(each[part].sum()) for part in (right > baseline, right < baseline, ...)
    )
    return gain_interval(won - lost, won + lost, rows)


def gain_interval(net: float, squares: float, rows: float) -> Estimate:
    """The same from so many `rows`, whose gains sum to `net`, and their squares to `squares`."""
    total = rows + 2
    centre = net / total
    half_width = Z * sqrt(squares + 1 - net**2 / total) / total
    return Estimate(net / rows, max(-1, centre - half_width), min(1, centre + half_width))


def paired_test(
    strata: Sequence[tuple[float, NDArray[Any]]], by_seed: NDArray[Any]
) -> tuple[Estimate, float]:
    """The weighted mean difference between two methods, and its two-sided p-value by a z-test.

    The standard error counts both the sampling of test rows and the sampling of seeds.

    Args:
        strata: For each test set, its weight and each row's difference, averaged over the seeds.
        by_seed: The same weighted mean difference, for each seed alone.
    """
    value = float(sum(weight * rows.mean() for weight, rows in strata))
    variance = sum(weight**2 * rows.var(ddof=1) / len(rows) for weight, rows in strata)
    error = sqrt(variance + (np.var(by_seed, ddof=1) / len(by_seed) if len(by_seed) > 1 else 0))
    p = erfc(abs(value) / error / sqrt(2)) if error else float(value == 0)
    return Estimate(value, value - Z * error, value + Z * error), p


def class_accuracies(right: NDArray[np.bool_], labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """The share of rows that are `right` in each class that the `labels` have, in their order."""
    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.bincount(places, right) / sizes


def takes_half_the_lead(
    right: NDArray[np.bool_],
    baseline: NDArray[np.bool_],
    labels: NDArray[np.int64],
    share: float = 0.5,
) -> bool:
    """Whether a model has lost over half of a baseline's lead on chance, and surely lost.

    Taking a shortcut away costs less than that, so what was taken away must be a cause.

    Args:
        right: Whether the model got each row right.
        baseline: Whether the baseline got the same row right.
        labels: Each row's class. Classes count alike.
        share: What must be lost of the lead, if more than half.
    """
    new, old = class_accuracies(right, labels), class_accuracies(baseline, labels)
    lead = old.mean() - (1 / len(old) if len(old) > 1 else 0)
    return bool((old - new).mean() > share * lead and paired_interval(right, baseline).high < 0)
