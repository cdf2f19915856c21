"""A few dense directions in place of word counts, for the correction, which needs a covariance."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from obverse.encoding.sparse import Matrix, SparseVectors
from obverse.offsets.shift import Vectors

_DIRECTIONS = 256


class Subspace:
    """Keeps the dense columns, and of the word counts, the directions in which production varies.

    Vectors with no word counts are left as they are.

    Args:
        production: The vectors of its labelled rows, and then of some others.
        labelled: How many are labelled. Together they count as much as the others.
        heads: Rows of weights whose logits must stay exact.
    """

    def __init__(self, production: Matrix, labelled: int, heads: Vectors) -> None:
        self._basis: Vectors | None = None
        if not isinstance(production, SparseVectors):
            return
        self._width, counts = production.dense.shape[1], production.sparse
        weights = np.ones((len(production), 1), np.float32)
        weights[:labelled] = max(1, len(production) / labelled - 1) ** 0.5
        spanning = np.hstack([_principal_directions(counts, weights), heads[:, self._width :].T])
        self._basis = _orthonormal(spanning.astype(np.float32))

    def reduced(self, vectors: Matrix) -> Vectors:
        """The coordinates of `vectors`, or of rows of weights."""
        if isinstance(vectors, SparseVectors):
            return np.hstack([vectors.dense, vectors.sparse @ self._basis])
        if self._basis is None:
            return vectors
        return np.hstack([vectors[:, : self._width], vectors[:, self._width :] @ self._basis])

    def expanded(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """The weights of whole vectors that do what these `weights` of coordinates do."""
        if self._basis is None:
            return weights
        words = weights[:, self._width :].astype(np.float32) @ self._basis.T
        return np.hstack([weights[:, : self._width], words])


def _principal_directions(rows: csr_array, weights: Vectors) -> Vectors:
    """Columns that span most of the variance of the weighted `rows`, by subspace iteration."""
    centre = rows.mean(axis=0)
    mix: Vectors = np.random.default_rng(0).standard_normal((len(weights), _DIRECTIONS), np.float32)
    for _ in range(2):
        mix = weights * _orthonormal(mix)
        directions = rows.T @ mix - np.outer(centre, mix.sum(axis=0))
        mix = weights * (rows @ directions - centre @ directions)
    return np.asarray(directions)


def _orthonormal(columns: Vectors) -> Vectors:
    """A basis of the span of `columns`. Through their Gram matrix, since they are very long."""
    columns = columns / np.linalg.norm(columns, axis=0).clip(1e-12)
    values, turn = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    kept = values > 1e-5
    return columns @ (turn[:, kept] / np.sqrt(values[kept])).astype(np.float32)
