"""A training set's vectors, in the form that multiplies fastest with a head's weights."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from obverse.encoding.fast import kernels
from obverse.encoding.fast.packing import PackedLinear, pack
from obverse.encoding.sparse import Matrix, SparseVectors
from obverse.model.parallel import threads_of_fit
from obverse.offsets.shift import Vectors

_MANY_CLASSES = 16  # with fewer, a product waits for memory, and the kernel gains nothing
_BLOCK_ROWS = 1024  # few enough that a block's products stay in the cache


class Centred:
    """The `vectors` less their `centre`, and then a column of ones. Sparse ones stay sparse.

    Args:
        vectors: The training rows.
        centre: Their mean.
        classes: How many rows of coefficients most products will have.
    """

    def __init__(self, vectors: Matrix, centre: Vectors, classes: int) -> None:
        self._vectors: Matrix | _Packed
        self._left = np.zeros_like(centre)
        if isinstance(vectors, SparseVectors):
            self._vectors, self._left = vectors, centre
        elif classes >= _MANY_CLASSES and kernels.available():
            self._vectors = _Packed(vectors, centre)
        else:
            self._vectors = vectors - centre

    def logits(self, coefficients: Vectors) -> Vectors:
        """A row for each row of the `coefficients`, and a column for each vector."""
        weights = coefficients[:, :-1]
        if isinstance(self._vectors, SparseVectors):
            logits = (self._vectors @ weights.T).T
        elif isinstance(self._vectors, _Packed):
            logits = self._vectors.dots(weights)
        else:
            logits = weights @ self._vectors.T
        logits += (coefficients[:, -1] - weights @ self._left)[:, None]
        return logits

    def sums(self, by_row: Vectors) -> Vectors:
        """For each row of `by_row`, the sum of the vectors with those weights."""
        totals, vectors = by_row.sum(axis=1, keepdims=True), self._vectors
        sums = vectors.sums(by_row) if isinstance(vectors, _Packed) else by_row @ vectors
        return np.hstack([sums - totals * self._left, totals])


class _Packed:
    """Dense vectors for the encoders' float32 kernel, which is up to twice as fast as NumPy's.

    Each block of rows is packed twice, once for each direction of the product.
    """

    def __init__(self, vectors: Vectors, centre: Vectors) -> None:
        self._rows, self._size = vectors.shape
        self._blocks: dict[int, tuple[PackedLinear, PackedLinear]] = {}
        for start in range(0, self._rows, _BLOCK_ROWS):
            block = vectors[start : start + _BLOCK_ROWS] - centre
            self._blocks[start] = _layer(block), _layer(block.T)
        self._threads = threads_of_fit()

    def dots(self, weights: Vectors) -> Vectors:
        parts = self._of_each_block(lambda at: _product(weights, self._blocks[at][0]))
        return np.hstack(parts)[:, : self._rows]

    def sums(self, by_row: Vectors) -> Vectors:
        parts = self._of_each_block(
            lambda at: _product(by_row[:, at : at + _BLOCK_ROWS], self._blocks[at][1])
        )
        return np.sum(parts, axis=0)[:, : self._size]

    def _of_each_block(self, product: Callable[[int], Vectors]) -> list[Vectors]:
        if min(self._threads, len(self._blocks)) == 1:
            return list(map(product, self._blocks))
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(product, self._blocks))


def _layer(matrix: Vectors) -> PackedLinear:
    """Multiplies by the transpose of a `matrix`, which gains rows of zeros to fill a panel."""
    width, depth = matrix.shape
    filled = np.zeros((width + -width % kernels.PANEL, depth), np.float32)
    filled[:width] = matrix
    return pack(filled, np.zeros(len(filled), np.float32), "float32")


def _product(inputs: Vectors, layer: PackedLinear) -> Vectors:
    out = kernels.empty((len(inputs), len(layer.bias)))
    layer.multiply(np.ascontiguousarray(inputs, np.float32), out, False, None)
    return out
