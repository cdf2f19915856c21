"""Samples that keep every class."""

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Rng


def in_their_shares(classes: NDArray[np.int64], count: int, fewest: int, rng: Rng) -> list[int]:
    """About `count` places in `classes`, drawn by `rng`. No class is cut to under `fewest`."""
    kept = list[int]()
    for label in np.unique(classes):
        own = rng.permutation(np.flatnonzero(classes == label))
        kept += own[: max(fewest, round(len(own) * count / len(classes)))].tolist()
    return sorted(kept)
