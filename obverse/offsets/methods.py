"""Ways to spread a few pairs over a whole training set, on bare arrays."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from obverse.errors import ObverseError
from obverse.offsets.plan import Plan, plan_rows
from obverse.offsets.shift import Labels, Shift, VectorPairs, Vectors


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
        own, indices = self._pairs, np.searchsorted(self.classes_, np.asarray(labels))
        plan = self.plan(indices, own.label, own.revised_label)
        # The pairs come last, class by class, each side as many times as it counts.
        order = np.argsort(np.where(plan.rows < len(indices), -1, plan.labels), kind="stable")
        rows, sources, targets, _ = (part[order.repeat(plan.weights[order])] for part in plan)
        self.sample_indices_, self.shifted_ = rows, targets != sources
        every = np.concatenate([vectors, own.original, own.revised], dtype=np.float32)
        resampled, moves = every[rows], sources * len(self.classes_) + targets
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
