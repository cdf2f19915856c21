"""Ways to spread a few pairs over a whole training set, on bare arrays."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from obverse.errors import ObverseError
from obverse.offsets.shift import Labels, Shift, VectorPairs, Vectors

# With many classes a row is shifted to a random few of them, fewer as the data grows.
_MOST_TARGETS = 8
_SHIFTED_ROWS_WANTED = 200_000


class OffsetMethod(ABC):
    """Subclasses write `_fit`, which sees classes as the indices 0, 1, …

    After `fit_resample`, `sample_indices_` gives the input row behind each output row, and
    `shifted_` says whether it was moved. The pairs' originals and then their revisions count as
    further input rows.
    """

    needs_pairs = True

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(
        self, vectors: ArrayLike, labels: ArrayLike, pairs: Sequence[Any] | None = None
    ) -> Self:
        """`pairs` is (original, label, revised, revised_label), as four arrays."""
        vectors = np.asarray(vectors, np.float32)
        self.classes_, indices = np.unique(np.asarray(labels), return_inverse=True)
        if vectors.ndim != 2 or len(vectors) != len(indices):
            raise ObverseError("Give one vector for each label.")
        if len(self.classes_) < 2:
            raise ObverseError("Offsets need at least two classes.")
        self._pairs = self._indexed(pairs, vectors.shape[1])
        self._fit(vectors, indices, self._pairs)
        return self

    def fit_resample(
        self, vectors: ArrayLike, labels: ArrayLike, pairs: Sequence[Any] | None = None
    ) -> tuple[Vectors, Labels]:
        """Each class's rows followed by their shifts, which is the order of De Raedt et al."""
        self.fit(vectors, labels, pairs)
        vectors = np.asarray(vectors, np.float32)
        sources = np.searchsorted(self.classes_, np.asarray(labels))
        blocks, count, own = list(self._blocks(sources)), len(sources), self._pairs
        if repeats := self.repeats(count, len(own.label)):
            vectors = np.concatenate([vectors, own.original, own.revised])
            sources = np.concatenate([sources, own.label, own.revised_label])
            for label in np.unique(sources[count:]):
                rows = count + np.flatnonzero(sources[count:] == label)
                blocks.append((rows.repeat(repeats), label, label))
        self.sample_indices_ = np.concatenate([rows for rows, _, _ in blocks])
        targets = np.concatenate([np.full(len(rows), target) for rows, _, target in blocks])
        self.shifted_ = targets != sources[self.sample_indices_]
        resampled, start = vectors[self.sample_indices_], 0
        for rows, source, target in blocks:
            if source != target:
                resampled[start : start + len(rows)] = self.shift(source, target)(vectors[rows])
            start += len(rows)
        return resampled, self.classes_[targets]

    def repeats(self, rows: int, pairs: int) -> int:
        """How often each side of each pair joins the resampled rows."""
        return 0

    @abstractmethod
    def shift(self, source: int, target: int) -> Shift:
        """The map from one class to another, by their places in `classes_`."""

    @abstractmethod
    def targets(self, source: int) -> list[int]:
        """The classes that a row of this class can be shifted to."""

    @abstractmethod
    def _fit(self, vectors: Vectors, labels: Labels, pairs: VectorPairs) -> None: ...

    def _indexed(self, pairs: Sequence[Any] | None, size: int) -> VectorPairs:
        if pairs is None or not len(pairs[0]):
            if self.needs_pairs:
                raise ObverseError(f"{type(self).__name__} needs at least one pair.")
            return VectorPairs(*(np.zeros((0, size)), np.zeros(0, int)) * 2)
        original, label, revised, revised_label = map(np.asarray, pairs)
        if {original.shape, revised.shape} != {(len(label), size), (len(revised_label), size)}:
            raise ObverseError(f"Each pair needs two labels and two vectors of size {size}.")
        if unknown := np.setdiff1d([label, revised_label], self.classes_).tolist():
            raise ObverseError(f"The pairs have labels that no training row has: {unknown}.")
        if (label == revised_label).any():
            raise ObverseError("A revision must have another label than its original.")
        old, new = np.searchsorted(self.classes_, [label, revised_label])
        return VectorPairs(original.astype(np.float32), old, revised.astype(np.float32), new)

    def _blocks(self, sources: Labels) -> Iterator[tuple[NDArray[np.intp], int, int]]:
        rng = np.random.default_rng(self.seed)
        most = int(np.clip(_SHIFTED_ROWS_WANTED // len(sources), 1, _MOST_TARGETS))
        for source in range(len(self.classes_)):
            rows, targets = np.flatnonzero(sources == source), self.targets(source)
            yield rows, source, source
            ranks = rng.permuted(np.tile(np.arange(len(targets)), (len(rows), 1)), axis=1)
            for target, rank in zip(targets, ranks.T, strict=True):
                if (rank < most).any():
                    yield rows[rank < most], source, target


class BinaryMethod(OffsetMethod):
    """The methods of De Raedt et al. (2022): two classes, and one shift fitted for each."""

    def shift(self, source: int, target: int) -> Shift:
        return self.shifts_[source]

    def targets(self, source: int) -> list[int]:
        return [1 - source]

    def _fit(self, vectors: Vectors, labels: Labels, pairs: VectorPairs) -> None:
        if len(self.classes_) != 2 or (self.needs_pairs and len(set(pairs.label)) != 2):
            raise ObverseError(
                f"{type(self).__name__} needs two classes, and pairs that start from each. "
                "The methods 'recommended' and 'direction' need neither."
            )
        rng = np.random.default_rng(self.seed)
        self.shifts_ = [
            self._fit_one(
                vectors[labels == c], vectors[labels != c], pairs.take(pairs.label == c), rng
            )
            for c in (0, 1)
        ]

    @abstractmethod
    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift: ...


class MeanOffset(BinaryMethod):
    """x + o, where o is the mean of revised − original (section 2.2)."""

    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift:
        return Shift.by(pairs.differences.mean(axis=0))


class MeanOffsetRegression(BinaryMethod):
    """x + o + r(x), where r predicts what o leaves over (section 2.2). r's intercept takes in o."""

    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift:
        return Shift.regress(pairs.original, pairs.differences, keep=1)


class LinearMap(BinaryMethod):
    """Ablation: regress the revision on the original."""

    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift:
        return Shift.regress(pairs.original, pairs.revised, keep=0)


class RandomOffset(BinaryMethod):
    """Ablation: the mean offset's length, in a random direction."""

    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift:
        direction = rng.standard_normal(own.shape[1], np.float32)
        length = np.linalg.norm(pairs.differences.mean(axis=0))
        return Shift.by(direction * length / np.linalg.norm(direction))


class MeanIdOffset(BinaryMethod):
    """Ablation: the difference of the class means, with the larger class cut at random."""

    needs_pairs = False

    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift:
        size = min(len(own), len(other))
        start, end = (rng.choice(rows, size, replace=False).mean(axis=0) for rows in (own, other))
        return Shift.by(end - start)
