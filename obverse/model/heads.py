"""Fitting one linear head by one method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from obverse.model.options import ClassWeight, Method
from obverse.model.trained import Head
from obverse.offsets.direction import Direction, Recommended, fixed_c
from obverse.offsets.methods import MeanOffset, MeanOffsetRegression
from obverse.offsets.shift import Labels, VectorPairs, Vectors

PLAIN_METHODS = ("original", "added")

_PLAIN_CS = (1.0, 10.0, 100.0)
_ABSENT = -1e4  # the logit of a class that a fold's training rows lack


@dataclass(frozen=True)
class Encoded:
    """Training data as vectors, with labels as class indices.

    `outside` marks the pairs whose original is no training row.
    """

    vectors: Vectors
    labels: Labels
    classes: int
    pairs: VectorPairs
    outside: NDArray[np.bool_]
    prior: Vectors | None

    def take(self, rows: NDArray[np.bool_], pairs: NDArray[np.bool_]) -> "Encoded":
        """These rows and those of these pairs whose classes are among them."""
        labels = self.labels[rows]
        pairs = pairs & np.isin([self.pairs.label, self.pairs.revised_label], labels).all(axis=0)
        kept = self.pairs.take(pairs), self.outside[pairs]
        return Encoded(self.vectors[rows], labels, self.classes, *kept, self.prior)


def candidate_cs(method: Method, data: Encoded) -> Sequence[float]:
    """Offsets get a fixed C: held-out rows share the shortcut, and would vote for learning it."""
    if method in PLAIN_METHODS:
        return _PLAIN_CS
    return [fixed_c(len(data.labels), len(data.pairs.label)) if method == "recommended" else 1.0]


def training_rows(method: Method, data: Encoded, seed: int) -> tuple[Vectors, Labels]:
    """The rows that a method trains on. With no pairs, every method is plain training."""
    pairs = data.pairs
    if method == "original" or not len(pairs.label):
        return data.vectors, data.labels
    if method == "added":
        new = pairs.take(data.outside)
        vectors = np.concatenate([data.vectors, new.original, pairs.revised])
        return vectors, np.concatenate([data.labels, new.label, pairs.revised_label])
    if method == "recommended":
        return Recommended(seed, data.prior).fit_resample(data.vectors, data.labels, pairs)
    kind = {"mean_offset": MeanOffset, "mean_offset_regression": MeanOffsetRegression}.get(method)
    # A fold may keep pairs from one class only, where the paper's methods have no answer.
    usable = kind if kind and len(set(pairs.label)) == 2 else Direction
    return usable(seed).fit_resample(data.vectors, data.labels, pairs)


def fit_heads(
    method: Method, data: Encoded, cs: Sequence[float], class_weight: ClassWeight, seed: int
) -> Iterator[Head]:
    """A head for each C."""
    vectors, labels = training_rows(method, data, seed)
    present, counts = np.unique(labels, return_counts=True)
    # Offsets even the classes out, so with no class weights the file's own shares are restored.
    shares = np.bincount(data.labels)[present] if class_weight == "none" else np.ones(len(present))
    row_weights = (shares / shares.sum() * len(labels) / counts)[np.searchsorted(present, labels)]
    # Sentence vectors share a large mean, which slows L-BFGS down and changes no solution.
    centre = vectors.mean(axis=0)
    vectors = vectors - centre
    regression = LogisticRegression(tol=1e-6, max_iter=1000, warm_start=True)
    for c in cs:
        weights = np.zeros((data.classes, vectors.shape[1]), np.float32)
        intercepts = np.full(data.classes, _ABSENT, np.float32)
        intercepts[present] = 0
        if len(present) > 1:
            regression.set_params(C=c).fit(vectors, labels, row_weights)
            fitted = present[-len(regression.coef_) :]  # with two classes, the second alone
            weights[fitted] = regression.coef_
            intercepts[fitted] = regression.intercept_ - regression.coef_ @ centre
        yield Head(weights, intercepts)
