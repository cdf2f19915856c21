"""The penalty for a head that moves along the differences of same-label pairs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.sparse import Matrix, squared_length
from obverse.offsets.shift import Labels, Vectors


class SameLabelPairs(NamedTuple):
    """The vectors of pairs that keep their label, one pair a row.

    Attributes:
        original: The first side.
        revised: The second side.
        label: The class of both, or -1 where it is not known.
        weight: How much the pair's squared difference counts; see `pair_weights`.
    """

    original: Vectors
    revised: Vectors
    label: Labels
    weight: NDArray[np.float64]

    def take(self, rows: NDArray[Any]) -> "SameLabelPairs":
        """The pairs at the indices `rows`, or under that mask."""
        return SameLabelPairs(*(column[rows] for column in self))

    @property
    def weighted_differences(self) -> Any:
        """Each revision minus its original, times the root of its weight."""
        return (self.revised - self.original) * np.sqrt(self.weight)[:, None]


def pair_weights(differences: Matrix, penalty: float) -> NDArray[np.float64]:
    """Equal weights with which these pairs' second moment has the trace `penalty`.

    Args:
        differences: Each revision minus its original.
        penalty: λ. It then means the same however many, and however long, the differences are.
    """
    total = squared_length(differences)
    return np.full(len(differences), penalty / total if total > 1e-9 else 0.0)


def damping(pairs: SameLabelPairs) -> Vectors:
    """The matrix A = (I + S)^(-1/2), where S is the weighted second moment of the differences.

    Training on `vectors @ A` with an ordinary L2 penalty, and then taking `weights @ A`, gives the
    head with the penalty wᵀ(I + S)w on the vectors as they are.

    Args:
        pairs: The pairs whose differences should not move the head. They have no word counts.
    """
    differences = pairs.weighted_differences
    values, basis = np.linalg.eigh(differences.T @ differences)
    return (basis / np.sqrt(1 + values.clip(0)) @ basis.T).astype(np.float32)
