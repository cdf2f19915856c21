"""Pairs of vectors, the affine maps between classes, and training sets described by them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating[Any]]
Labels = NDArray[Any]


class VectorPairs(NamedTuple):
    """Originals and their revisions, one pair a row."""

    original: Vectors
    label: Labels
    revised: Vectors
    revised_label: Labels

    def take(self, rows: NDArray[Any]) -> "VectorPairs":
        """The pairs at these indices, or under this mask."""
        return VectorPairs(*(column[rows] for column in self))

    @property
    def differences(self) -> Vectors:
        """Each revision minus its original."""
        return self.revised - self.original


@dataclass(frozen=True)
class Shift:
    """x ↦ keep · x + x @ read @ write + offset. The linear part has the rank of a few pairs."""

    offset: Vectors
    read: Vectors
    write: Vectors
    keep: float = 1.0

    @classmethod
    def by(cls, offset: Vectors) -> "Shift":
        """x ↦ x + offset."""
        nothing = np.zeros((0, len(offset)), offset.dtype)
        return cls(offset, nothing.T, nothing)

    @classmethod
    def regress(cls, inputs: Vectors, outputs: Vectors, keep: float) -> "Shift":
        """x ↦ keep · x + f(x), where f is minimum-norm least squares with an intercept."""
        centre, mean = inputs.mean(axis=0, dtype=float), outputs.mean(axis=0, dtype=float)
        read, write = np.linalg.pinv(inputs - centre, rtol=1e-6), outputs - mean
        offset = mean - centre @ read @ write
        offset, read, write = (part.astype(inputs.dtype) for part in (offset, read, write))
        return cls(offset, read, write, keep)

    def __call__(self, vectors: Vectors) -> Vectors:
        return self.keep * vectors + vectors @ self.read @ self.write + self.offset


@dataclass(frozen=True)
class TrainingSet:
    """Rows of a shared matrix, in the order that decides the folds.

    A row marked in `shifted` goes through `shifts[label]` and has the other label. The copies of a
    repeated row share one fold.
    """

    rows: NDArray[np.int64]
    weights: NDArray[np.float64] | None = None
    shifted: NDArray[np.bool_] | None = None
    shifts: tuple[Shift, Shift] | None = None

    def labels(self, shared_labels: Labels) -> Labels:
        """The label of each row."""
        labels: Labels = shared_labels[self.rows]
        return labels if self.shifted is None else labels ^ self.shifted
