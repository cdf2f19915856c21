"""Dual prediction. Classes are ordered, so a label's opposite is its mirror image."""

import numpy as np
from numpy.typing import NDArray


def opposite(labels: NDArray[np.int64], classes: int) -> NDArray[np.int64]:
    """s̄ = K − 1 − s. A neutral middle class stays neutral."""
    return classes - 1 - labels


def dual_predict(
    on_original: NDArray[np.float32], on_generated: NDArray[np.float32], threshold: float
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Xin et al.'s equation 12: the probabilities, and the rows that the second predictor decided.

    It decides, mirrored, where the first is less sure than both `threshold` and the second.
    """
    sure = on_original.max(axis=1)
    overridden = (sure < threshold) & (sure < on_generated.max(axis=1))
    return np.where(overridden[:, None], on_generated[:, ::-1], on_original), overridden
