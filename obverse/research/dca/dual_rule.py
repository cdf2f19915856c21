"""Dual prediction. Classes are ordered, so a label's opposite is its mirror image."""

import numpy as np
from numpy.typing import NDArray


def opposite(labels: NDArray[np.int64], classes: int) -> NDArray[np.int64]:
    """The opposite s̄ = K − 1 − s of each of `labels`, for K `classes`. Neutral stays neutral."""
    return classes - 1 - labels


def dual_predict(
    on_original: NDArray[np.float32], on_generated: NDArray[np.float32], threshold: float
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Combine the two predictors by equation 12 of Xin et al. (2024).

    Where the first is less confident than both `threshold` and the second, the second decides, with
    its classes reversed.

    Args:
        on_original: The first predictor's probabilities for the original sentences.
        on_generated: The second predictor's probabilities for their generated opposites.
        threshold: μ.

    Returns:
        The probabilities, and a mask of the rows that the second predictor decided.
    """
    confidence = on_original.max(axis=1)
    overridden = (confidence < threshold) & (confidence < on_generated.max(axis=1))
    return np.where(overridden[:, None], on_generated[:, ::-1], on_original), overridden
