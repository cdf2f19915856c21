"""How much each row counts, and samples that keep every class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Cure, Rng


def weights_of(
    cures: Sequence[Cure], places: NDArray[np.int64], classes: NDArray[np.int64]
) -> NDArray[np.float64]:
    """The weights that all the `cures` give the training rows at `places`, by their `classes`."""
    each = (cure.weights(places, classes[places]) for cure in cures)
    return np.prod([np.ones(len(places)), *each], axis=0)


def in_their_shares(classes: NDArray[np.int64], count: int, fewest: int, rng: Rng) -> list[int]:
    """About `count` places in `classes`, drawn by `rng`. No class is cut to under `fewest`."""
    kept = list[int]()
    for label in np.unique(classes):
        own = rng.permutation(np.flatnonzero(classes == label))
        kept += own[: max(fewest, round(len(own) * count / len(classes)))].tolist()
    return sorted(kept)
