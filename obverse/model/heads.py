"""Fitting one linear head by one method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from obverse.cures.cure import Cure, weights_of
from obverse.cures.penalty import SameLabelPairs, damping
from obverse.encoding.sparse import SparseVectors, stacked
from obverse.model.logistic import TOLERANCE, Rows, logistic_path
from obverse.model.trained import Head
from obverse.offsets.dial import pair_weight
from obverse.offsets.direction import Direction, Recommended, fixed_c
from obverse.offsets.methods import MeanOffset, MeanOffsetRegression, OffsetMethod
from obverse.offsets.shift import Labels, VectorPairs, Vectors
from obverse.spec import ClassWeight

Fit = Literal[
    "original", "added", "direction", "mean_offset", "mean_offset_regression",
    "unweighted", "weighted", "full_offsets",
]  # fmt: skip
"""One way to fit a head. The method `recommended` is a dial over the last three: `full_offsets` is
its top, `weighted` its bottom, and `unweighted` lies below it, with the pairs as ordinary rows."""

Balance = ClassWeight | Literal["intercepts"]
"""How classes are weighed. With `intercepts` they count alike, as with `balanced`, but by a shift
after the fit and not by weights. That is quicker, and ranks the rows of a rare label better."""

PLAIN_METHODS = ("original", "added")
"""The baselines. They have neither the same-label penalty nor the weights of groups."""

_WITHOUT_OFFSETS = (*PLAIN_METHODS, "unweighted", "weighted")
_PLAIN_CS = (1.0, 10.0, 100.0)
_ABSENT = -1e4  # the logit of a class that a fold's training rows lack


@dataclass(frozen=True)
class Encoded:
    """Training data as vectors, with the answers to one question as class indices.

    Attributes:
        vectors: The training rows.
        labels: The class of each.
        classes: The number of classes.
        pairs: The pairs that change the label.
        outside: Marks those of `pairs` whose original is not a training row.
        prior: The direction of sentiment, or None to do without it.
        same_label: The pairs that keep the label, if there are any.
        cures: Those that may weigh the rows.
        places: The place of each row among all the training rows. By default, its own.
    """

    vectors: Vectors
    labels: Labels
    classes: int
    pairs: VectorPairs
    outside: NDArray[np.bool_]
    prior: Vectors | None
    same_label: SameLabelPairs | None = None
    cures: Sequence[Cure] = ()
    places: Labels | None = None

    def take(
        self,
        rows: NDArray[np.bool_],
        pairs: NDArray[np.bool_],
        same_label: NDArray[np.bool_] | None = None,
    ) -> "Encoded":
        """A part of the data. A pair is left out if one of its classes is left with no row.

        Args:
            rows: Marks the training rows to keep.
            pairs: Marks the label-changing pairs to keep.
            same_label: Marks the same-label pairs to keep. By default, all.
        """
        labels, keeping = self.labels[rows], self.same_label
        pairs = pairs & np.isin([self.pairs.label, self.pairs.revised_label], labels).all(axis=0)
        return replace(
            self,
            vectors=self.vectors[rows],
            labels=labels,
            pairs=self.pairs.take(pairs),
            outside=self.outside[pairs],
            same_label=keeping.take(same_label) if keeping and same_label is not None else keeping,
            places=np.flatnonzero(rows) if self.places is None else self.places[rows],
        )

    @property
    def parts(self) -> tuple[Vectors, ...]:
        """The vectors of the rows and of each side of each kind of pair, as `HeldOut` has them."""
        same_sides = self.same_label[:2] if self.same_label else (self.vectors[:0],) * 2
        return self.vectors, self.pairs.original, self.pairs.revised, *same_sides

    @property
    def row_weights(self) -> NDArray[np.float64]:
        """How much each row counts, by all the cures together."""
        places = np.arange(len(self.labels)) if self.places is None else self.places
        return weights_of(self.cures, places, self.labels)


def candidate_cs(method: Fit, data: Encoded) -> Sequence[float]:
    """The values of C to try for `method` on `data`.

    Offsets get a fixed one: held-out rows share the shortcut, and would vote for learning it.
    """
    if method in _WITHOUT_OFFSETS:
        return _PLAIN_CS
    return [fixed_c(len(data.labels), len(data.pairs.label)) if method == "full_offsets" else 1.0]


def _offsets(method: Fit, data: Encoded, seed: int) -> OffsetMethod | None:
    """What shifts the rows, or None if `method` shifts none of `data`."""
    if method in _WITHOUT_OFFSETS or not len(data.pairs.label):
        return None
    if method == "full_offsets":
        return Recommended(seed, data.prior)
    kind = {"mean_offset": MeanOffset, "mean_offset_regression": MeanOffsetRegression}.get(method)
    # A fold may keep pairs from one class only, where the paper's methods have no answer.
    return kind(seed) if kind and len(set(data.pairs.label)) == 2 else Direction(seed)


def _weighted_rows(method: Fit, data: Encoded, seed: int) -> Rows:
    pairs, count = data.pairs, len(data.labels)
    weights = np.ones(count) if method in PLAIN_METHODS else data.row_weights
    added: list[tuple[Vectors, Labels]] = []
    if method == "added" and data.same_label:
        known = data.same_label.take((data.same_label.label >= 0) & (data.same_label.weight > 0))
        added.append((known.revised, known.label))
    if method in ("added", "unweighted", "weighted"):
        # As ordinary rows, originals that are training rows already are not added again.
        new = pairs if method == "weighted" else pairs.take(data.outside)
        added += [(new.original, new.label), (pairs.revised, pairs.revised_label)]
        parts, classes = zip((data.vectors, data.labels), *added, strict=True)
        vectors, labels = stacked(parts), np.concatenate(classes)
        each = pair_weight(count, max(1, len(pairs.label))) if method == "weighted" else 1.0
        return Rows(vectors, labels, np.append(weights, np.full(len(labels) - count, each)))
    if (offsets := _offsets(method, data, seed)) is None:
        return Rows(data.vectors, data.labels, weights)
    with_pairs = np.append(weights, np.ones(2 * len(pairs.label)))
    if isinstance(offsets, Direction):
        return _shifted_rows(offsets, data, with_pairs)
    vectors, labels = offsets.fit_resample(data.vectors, data.labels, pairs)
    return Rows(vectors, labels, with_pairs[offsets.sample_indices_])


def _shifted_rows(offsets: Direction, data: Encoded, weights: NDArray[np.float64]) -> Rows:
    """The rows of `fit_resample`, each as an input row plus one class vector less another."""
    pairs = data.pairs
    offsets.fit(data.vectors, data.labels, pairs)
    classes = offsets.classes_
    rows, sources, targets, repeats = offsets.plan(
        *(classes.searchsorted(side) for side in (data.labels, pairs.label, pairs.revised_label))
    )
    parts = data.vectors, pairs.original, pairs.revised, offsets.vectors_
    first = len(weights)  # the place of the first class vector among the parts
    places = np.column_stack([rows, first + targets, first + sources]).ravel()
    signs = np.tile(np.array([1, 1, -1], np.float32), len(rows))
    shape = len(rows), first + len(classes)
    mixing = csr_array((signs, places, np.arange(0, len(places) + 1, 3)), shape)
    return Rows(stacked(parts), classes[targets], weights[rows] * repeats, mixing)


def fit_heads(
    method: Fit,
    data: Encoded,
    cs: Sequence[float],
    class_weight: Balance,
    seed: int,
    tolerance: float = TOLERANCE,
    near: Head | None = None,
) -> Iterator[Head]:
    """Yield a logistic regression's head for each C.

    Args:
        method: How the pairs are used.
        data: The rows and pairs.
        cs: The values of C, the inverse strength of the L2 penalty.
        class_weight: Whether classes count alike, or by their shares of the training rows.
        seed: Seeds the method's random choices.
        tolerance: How near the optimum each fit must come.
        near: A head near the first one, from which the search may start.
    """
    vectors, labels, row_weights, mixing, _ = _weighted_rows(method, data, seed)
    present, places = np.unique(labels, return_inverse=True)
    # Offsets even the classes out, so with no class weights the file's own shares are restored.
    sizes = np.bincount(data.labels, minlength=data.classes)[present].clip(1)
    is_shifted = class_weight == "intercepts" and mixing is None
    shares = sizes if class_weight == "none" or is_shifted else np.ones(len(present))
    totals = np.bincount(places, row_weights)
    row_weights = row_weights * (shares / shares.sum() * totals.sum() / totals)[places]
    rows, damp = Rows(vectors, places, row_weights, mixing), None
    if data.same_label and method not in PLAIN_METHODS:
        # Both give the same head. The square root makes the fit quicker, but is not sparse.
        if isinstance(vectors, SparseVectors):
            rows = rows._replace(steady=data.same_label.weighted_differences)
        else:
            rows = rows._replace(vectors=vectors @ (damp := damping(data.same_label)))
    shifts, start = np.log(shares) * is_shifted, None
    if near and damp is None and near.intercepts.min() > _ABSENT / 100:
        start = near.weights[present], near.intercepts[present] + shifts
    nothing = np.zeros((1, vectors.shape[1]), np.float32), np.zeros(1, np.float32)
    for found, biases in (
        logistic_path(rows, cs, tolerance, start) if len(present) > 1 else [nothing] * len(cs)
    ):
        weights = np.zeros((data.classes, vectors.shape[1]), np.float32)
        intercepts = np.full(data.classes, _ABSENT, np.float32)
        weights[present], intercepts[present] = found if damp is None else found @ damp, biases
        intercepts[present] -= shifts
        yield Head(weights, intercepts)
