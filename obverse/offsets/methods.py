"""Offset methods: they learn from a few pairs how to shift any vector to another class."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from obverse.encoding.sparse import SparseVectors
from obverse.errors import ObverseError
from obverse.offsets.plan import Plan, plan_rows
from obverse.offsets.shift import Labels, Shift, VectorPairs, Vectors


class OffsetMethod(ABC):
    """Augments a training set with shifted copies of its rows, like an imbalanced-learn sampler.

    A subclass implements `_fit`, `shift` and `targets`, which see classes as the indices 0, 1, …

    Args:
        seed: Seeds every random choice.

    Attributes:
        needs_pairs: Whether `fit` requires at least one pair.
        classes_: The sorted labels, after `fit`.
        sample_indices_: After `fit_resample`, the input row behind each output row. The pairs'
            originals and then their revisions count as further input rows.
        shifted_: After `fit_resample`, whether each output row was shifted.
    """

    needs_pairs = True

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(
        self, vectors: ArrayLike, labels: ArrayLike, pairs: Sequence[Any] | None = None
    ) -> Self:
        """Learn the shifts between the classes.

        Args:
            vectors: The training rows.
            labels: The label of each.
            pairs: Four arrays: (original, label, revised, revised_label).
        """
        vectors = _matrix(vectors)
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
        """`fit` with the same arguments, and return the augmented vectors and their labels.

        Each class's rows are followed by their shifts, which is the order of De Raedt et al.
        """
        self.fit(vectors, labels, pairs)
        indexed, indices = self._pairs, np.searchsorted(self.classes_, np.asarray(labels))
        plan = self.plan(indices, indexed.label, indexed.revised_label)
        # The pairs come last, class by class, each side as many times as it counts.
        order = np.argsort(np.where(plan.rows < len(indices), -1, plan.labels), kind="stable")
        rows, sources, targets, _ = (part[order.repeat(plan.weights[order])] for part in plan)
        self.sample_indices_, self.shifted_ = rows, targets != sources
        inputs = np.concatenate([vectors, indexed.original, indexed.revised], dtype=np.float32)
        resampled, moves = inputs[rows], sources * len(self.classes_) + targets
        # Neighbouring rows with the same source and target are shifted together.
        for block in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(moves)) + 1):
            if self.shifted_[first := block[0]]:
                resampled[block] = self.shift(sources[first], targets[first])(resampled[block])
        return resampled, self.classes_[targets]

    def plan(self, labels: Labels, pair_labels: Labels, revised_labels: Labels) -> Plan:
        """The rows to train on and their weights, for `fit_resample` and for the studies alike.

        Args:
            labels: The class index of each training row.
            pair_labels: The class index of each pair's original.
            revised_labels: The class index of each pair's revision.
        """
        repeats = self.repeats(len(labels), len(pair_labels))
        sides = np.append(pair_labels, revised_labels)
        return plan_rows(labels, sides, self.targets, repeats, self.seed)

    def repeats(self, rows: int, pairs: int) -> int:
        """How many copies of each pair's sides to add, given the counts of `rows` and `pairs`."""
        return 0

    @abstractmethod
    def shift(self, source: int, target: int) -> Shift:
        """The map from the class `source` to the class `target`, both indices into `classes_`."""

    @abstractmethod
    def targets(self, source: int) -> list[int]:
        """The classes that a row of the class `source` can be shifted to."""

    @abstractmethod
    def _fit(self, vectors: Vectors, labels: Labels, pairs: VectorPairs) -> None:
        """Learn what `shift` and `targets` need, from arguments that `fit` has checked."""

    def _indexed(self, pairs: Sequence[Any] | None, size: int) -> VectorPairs:
        """Check the pairs, and replace their labels by indices into `classes_`."""
        if pairs is None or not len(pairs[0]):
            if self.needs_pairs:
                raise ObverseError(f"{type(self).__name__} needs at least one pair.")
            return VectorPairs(*(np.zeros((0, size)), np.zeros(0, int)) * 2)
        original, revised = map(_matrix, pairs[::2])
        label, revised_label = map(np.asarray, pairs[1::2])
        if {original.shape, revised.shape} != {(len(label), size), (len(revised_label), size)}:
            raise ObverseError(f"Each pair needs two labels and two vectors of size {size}.")
        if unknown := np.setdiff1d([label, revised_label], self.classes_).tolist():
            raise ObverseError(f"The pairs have labels that no training row has: {unknown}.")
        if (label == revised_label).any():
            raise ObverseError("A revision's label must differ from its original's.")
        old, new = np.searchsorted(self.classes_, [label, revised_label])
        return VectorPairs(original, old, revised, new)


def _matrix(vectors: Any) -> Any:
    return vectors if isinstance(vectors, SparseVectors) else np.asarray(vectors, np.float32)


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
    ) -> Shift:
        """The shift out of one class, from its rows, the other's, and the pairs that leave it."""


class MeanOffset(BinaryMethod):
    """x + o, where o is the mean of revised − original (section 2.2)."""

    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift:
        return Shift.by(pairs.differences.mean(axis=0))


class MeanOffsetRegression(BinaryMethod):
    """x + o + r(x), where the regression r predicts what the mean offset o misses (section 2.2).

    One regression fits both, with o as part of its intercept.
    """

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
    """Ablation: an offset as long as the mean offset, in a random direction."""

    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift:
        direction = rng.standard_normal(own.shape[1], np.float32)
        length = np.linalg.norm(pairs.differences.mean(axis=0))
        return Shift.by(direction * length / np.linalg.norm(direction))


class MeanIdOffset(BinaryMethod):
    """Ablation: the difference of the class means, with the larger class subsampled to match."""

    needs_pairs = False

    def _fit_one(
        self, own: Vectors, other: Vectors, pairs: VectorPairs, rng: np.random.Generator
    ) -> Shift:
        size = min(len(own), len(other))
        start, end = (rng.choice(rows, size, replace=False).mean(axis=0) for rows in (own, other))
        return Shift.by(end - start)
