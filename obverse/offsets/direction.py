"""The methods `direction` and `recommended`, which fit one vector for each class.

The offset from one class to another is the difference of their two vectors.
"""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.offsets.methods import OffsetMethod
from obverse.offsets.plan import Plan
from obverse.offsets.shift import Labels, Shift, VectorPairs, Vectors

# Chosen on development data; docs/recommended.md has the reasons and the ablation.
_PAIRS_FOR_FULL_PRIOR = 16
_PRIOR_COSINES = (0.5, 0.7)  # between these, the prior's weight rises from 0 to 1
_C_SCALE = 2.0
_SHORTENING = 0.9


def fixed_c(rows: int, pairs: int) -> float:
    """The C to train with after `Recommended`, given the counts of training `rows` and `pairs`.

    Fewer pairs give a noisier offset, and so a stronger penalty.
    """
    return _C_SCALE * sqrt(pairs / rows)


def _chains(classes: int, pair_labels: Labels, revised_labels: Labels) -> Labels:
    """Each class's connected component, in the graph whose edges are the pairs."""
    from scipy.sparse.csgraph import connected_components

    linked = np.zeros((classes, classes), bool)
    linked[pair_labels, revised_labels] = True
    return connected_components(linked, directed=False)[1]


class Direction(OffsetMethod):
    """Fits class vectors v by least squares: revised − original ≈ v[revised_label] − v[label].

    With two classes that is one direction, the mean of all the signed differences. With more, two
    classes need only a chain of pairs between them. Classes with no such chain are not shifted
    to each other.

    Attributes:
        vectors_: The class vectors, after `fit`.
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
    """`Direction`, made less noisy by a prior and by the class means. Train on it with `fixed_c`.

    Args:
        seed: Seeds every random choice.
        prior: A unit direction known before any pair is seen, such as `encode_prior`'s. The
            offsets are turned toward it only if the pairs agree with it.
        rescaling: From 0 to 1, how far the offset's length moves toward the distance between the
            class means.
        anchoring: The weight of the pairs themselves in the training set. Their originals, and
            likewise their revisions, are repeated to this fraction of the number of rows.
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
            pairs_per_offset = members[pairs.label].sum() / (members.sum() - 1)
            turned = _toward_prior(fitted, self.prior, pairs_per_offset)
            blended = (1 - self.rescaling) * fitted + self.rescaling * centred
            # A shortcut can put the class means anywhere, so they may at most halve an offset.
            projection = max(np.vdot(turned, blended), np.vdot(turned, fitted) / 2)
            length = projection / np.vdot(turned, turned)
            self.vectors_[members] = _SHORTENING * length * turned


def _toward_prior(fitted: Vectors, prior: Vectors | None, pairs_per_offset: float) -> Vectors:
    """Turn the class vectors toward the prior: more if they agree with it, less with many pairs."""
    if prior is None:
        return fitted
    along = fitted @ prior
    agreement = max(float(np.linalg.norm(along) / np.linalg.norm(fitted)), 1e-12)
    scarcity = min(1, sqrt(_PAIRS_FOR_FULL_PRIOR / pairs_per_offset))
    weight = np.interp(agreement, _PRIOR_COSINES, (0, 1)) * scarcity
    return fitted + weight / agreement * np.outer(along, prior)
