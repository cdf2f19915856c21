"""Vectors with word counts: a few dense columns, and then very many that are mostly zero.

They may stand wherever a head is fitted to `Vectors`, or scores them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # which loads `sparse` at its first use, so that other models start sooner
from numpy.typing import NDArray

Dense = NDArray[np.floating[Any]]


class SparseVectors:
    """A matrix of one vector a row, with as much of an array's arithmetic as a linear head needs.

    Args:
        dense: Its first columns, of which there may be none. They are far faster as an array.
        sparse: The others.
    """

    __array_ufunc__ = None  # so that `array @ vectors` is left to `__rmatmul__`
    ndim = 2

    def __init__(self, dense: Dense, sparse: scipy.sparse.csr_array) -> None:
        self.dense, self.sparse = dense, sparse
        self.shape = len(dense), dense.shape[1] + sparse.shape[1]
        self.nbytes = dense.nbytes + 2 * sparse.data.nbytes

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Any) -> SparseVectors:
        return SparseVectors(self.dense[rows], self.sparse[rows])

    def __sub__(self, other: SparseVectors) -> SparseVectors:
        return SparseVectors(self.dense - other.dense, self.sparse - other.sparse)

    def __mul__(self, column: Dense) -> SparseVectors:
        column = column.astype(np.float32)
        return SparseVectors(self.dense * column, self.sparse.multiply(column).tocsr())

    def __matmul__(self, matrix: Dense) -> Dense:
        width = self.dense.shape[1]
        product: Dense = self.sparse @ matrix[width:]
        return product + self.dense @ matrix[:width] if width else product

    def __rmatmul__(self, matrix: Dense) -> Dense:
        return np.concatenate([matrix @ self.dense, matrix @ self.sparse], axis=-1)

    def mean(self, axis: int = 0) -> Dense:
        """The mean row. `axis` is as for an array, and must be 0."""
        assert axis == 0
        return np.full(len(self), 1 / len(self), np.float32) @ self


Matrix = Dense | SparseVectors


def stacked(parts: Sequence[Any]) -> Any:
    """The rows of all the `parts` in one matrix, which is sparse if the first part is."""
    if not isinstance(parts[0], SparseVectors):
        return np.concatenate(parts, dtype=np.float32)
    width = parts[0].dense.shape[1]
    parts = [
        SparseVectors(part[:, :width], scipy.sparse.csr_array(part[:, width:]))
        if isinstance(part, np.ndarray)
        else part
        for part in parts
    ]
    return SparseVectors(
        np.concatenate([part.dense for part in parts], dtype=np.float32),
        scipy.sparse.vstack([part.sparse for part in parts], "csr", np.float32),
    )


def squared_length(vectors: Matrix) -> float:
    """The sum of the squares of all the entries of `vectors`."""
    if isinstance(vectors, SparseVectors):
        return squared_length(vectors.dense) + squared_length(vectors.sparse.data)
    return float(np.square(vectors).sum())
