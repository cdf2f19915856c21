"""One vector for each class. The offset from one class to another is the difference of two."""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.offsets.methods import OffsetMethod
from obverse.offsets.plan import Plan
from obverse.offsets.shift import Labels, Shift, VectorPairs, Vectors

# Chosen on development data; docs/recommended.md has the reasons and the ablation.
_TYPICAL_PAIRS = 16
_AGREEMENT = (0.5, 0.7)
_C_SCALE = 2.0
_SHORTENING = 0.9


def fixed_c(rows: int, pairs: int) -> float:
    """The C that goes with `Recommended`. The fewer the pairs, the less their noise is fitted."""
    return _C_SCALE * sqrt(pairs / rows)


def _chains(classes: int, pair_labels: Labels, revised_labels: Labels) -> Labels:
    """A number for each class. Classes that a chain of pairs links have the same one."""
    from scipy.sparse.csgraph import connected_components

    linked = np.zeros((classes, classes), bool)
    linked[pair_labels, revised_labels] = True
    return connected_components(linked, directed=False)[1]


class Direction(OffsetMethod):
    """Class vectors by least squares: revised − original ≈ v[revised_label] − v[label].

    With two classes that is one direction, the mean of all the signed differences. With more, two
    classes need only a chain of pairs between them. Classes with no such chain are not shifted
    to each other.
    """

    def shift(self, source: int, target: int) -> Shift:
        return Shift.by((self.vectors_[target] - self.vectors_[source]).astype(np.float32))

    def targets(self, source: int) -> list[int]:
        linked = np.flatnonzero(self._chains == self._chains[source])
        return [int(target) for target in linked if target != source]

    def plan(self, labels: Labels, pair_labels: Labels, revised_labels: Labels) -> Plan:
        self._chains = _chains(labels.max() + 1, pair_labels, revised_labels)
        return super().plan(labels, pair_labels, revised_labels)

    def _fit(self, vectors: Vectors, labels: Labels, pairs: VectorPairs) -> None:
        self._chains = _chains(len(self.classes_), pairs.label, pairs.revised_label)
        identity = np.eye(len(self.classes_))
        incidence = identity[pairs.revised_label] - identity[pairs.label]
        links = incidence.T @ incidence
        # The minimum-norm solution: the vectors of each chain sum to zero.
        inverse = np.linalg.pinv(links, rtol=1e-9, hermitian=True)
        self.vectors_: NDArray[Any] = inverse @ incidence.T @ pairs.differences


class Recommended(Direction):
    """`Direction`, with its noise reduced by what else is known. Train on it with `fixed_c`.

    `prior` is a unit direction that the pairs may turn out to agree with, as from `encode_prior`.
    `rescaling` is the say of the class means in the offsets' length. `anchoring` is how much the
    pairs themselves weigh among the training rows.
    """

    def __init__(
        self,
        seed: int = 0,
        prior: Vectors | None = None,
        rescaling: float = 0.5,
        anchoring: float = 0.2,
    ) -> None:
        super().__init__(seed)
        self.prior, self.rescaling, self.anchoring = prior, rescaling, anchoring

    def repeats(self, rows: int, pairs: int) -> int:
        return int(np.ceil(self.anchoring * rows / pairs))

    def _fit(self, vectors: Vectors, labels: Labels, pairs: VectorPairs) -> None:
        super()._fit(vectors, labels, pairs)
        means = np.stack([vectors[labels == c].mean(axis=0) for c in range(len(self.classes_))])
        for chain in np.unique(self._chains[pairs.label]):
            members = self._chains == chain
            fitted, centred = self.vectors_[members], means[members] - means[members].mean(axis=0)
            if not fitted.any():
                continue
            per_offset = members[pairs.label].sum() / (members.sum() - 1)
            shape = _toward_prior(fitted, self.prior, per_offset)
            wanted = (1 - self.rescaling) * fitted + self.rescaling * centred
            # The class means may point anywhere, so they may halve an offset but no more.
            length = max(np.vdot(shape, wanted), np.vdot(shape, fitted) / 2) / np.vdot(shape, shape)
            self.vectors_[members] = _SHORTENING * length * shape


def _toward_prior(fitted: Vectors, prior: Vectors | None, per_offset: float) -> Vectors:
    """Lean toward the prior by as much as the pairs agree with it, and less as they grow many."""
    if prior is None:
        return fitted
    along = fitted @ prior
    agreement = max(float(np.linalg.norm(along) / np.linalg.norm(fitted)), 1e-12)
    weight = np.interp(agreement, _AGREEMENT, (0, 1)) * min(1, sqrt(_TYPICAL_PAIRS / per_offset))
    return fitted + weight / agreement * np.outer(along, prior)
