"""Pairs of vectors, and the affine maps (shifts) between classes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating[Any]]
Labels = NDArray[Any]


class VectorPairs(NamedTuple):
    """Encoded pairs, with one row for each pair.

    Attributes:
        original: The vectors of the originals.
        label: Their classes.
        revised: The vectors of the revisions.
        revised_label: Their classes.
    """

    original: Vectors
    label: Labels
    revised: Vectors
    revised_label: Labels

    def take(self, rows: NDArray[Any]) -> "VectorPairs":
        """The pairs that `rows` selects, as indices or as a Boolean mask."""
        return VectorPairs(*(column[rows] for column in self))

    @property
    def differences(self) -> Vectors:
        """Each revision minus its original."""
        return self.revised - self.original


@dataclass(frozen=True)
class Shift:
    """An affine map from one class to another: x ↦ keep · x + x @ read @ write + offset.

    Attributes:
        offset: The constant term.
        read: The left factor of the linear part, (features, rank). The rank is the number of pairs
            that it was fitted to, or 0 for a plain offset.
        write: The right factor, (rank, features).
        keep: The weight of x itself.
    """

    offset: Vectors
    read: Vectors
    write: Vectors
    keep: float = 1.0

    @classmethod
    def by(cls, offset: Vectors) -> "Shift":
        """The shift that only adds `offset`."""
        nothing = np.zeros((0, len(offset)), offset.dtype)
        return cls(offset, nothing.T, nothing)

    @classmethod
    def regress(cls, inputs: Vectors, outputs: Vectors, keep: float) -> "Shift":
        """The shift x ↦ keep · x + f(x), where f is minimum-norm least squares with an intercept.

        Args:
            inputs: The vectors that f is fitted on.
            outputs: What f should give for each.
            keep: The weight of x itself.
        """
        centre, mean = inputs.mean(axis=0, dtype=float), outputs.mean(axis=0, dtype=float)
        read, write = np.linalg.pinv(inputs - centre, rtol=1e-6), outputs - mean
        offset = mean - centre @ read @ write
        offset, read, write = (part.astype(inputs.dtype) for part in (offset, read, write))
        return cls(offset, read, write, keep)

    def __call__(self, vectors: Vectors) -> Vectors:
        return self.keep * vectors + vectors @ self.read @ self.write + self.offset
