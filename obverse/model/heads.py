"""Fitting one linear head by one method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from obverse.model.options import ClassWeight, Method
from obverse.model.trained import Head
from obverse.offsets.dial import pair_weight
from obverse.offsets.direction import Direction, Recommended, fixed_c
from obverse.offsets.methods import MeanOffset, MeanOffsetRegression
from obverse.offsets.penalty import SameLabelPairs, damping
from obverse.offsets.shift import Labels, VectorPairs, Vectors

Fit = Method | Literal["unweighted", "weighted"]
"""One way to fit a head. Here `recommended` is full offsets, the top of the dial. `weighted` is its
bottom, and `unweighted` lies below it: the pairs as ordinary rows."""

PLAIN_METHODS = ("original", "added")
"""The baselines. They have neither the same-label penalty nor the weights of groups."""

_PLAIN_CS = (1.0, 10.0, 100.0)
_ABSENT = -1e4  # the logit of a class that a fold's training rows lack


@dataclass(frozen=True)
class Encoded:
    """Training data as vectors, with labels as class indices.

    Attributes:
        vectors: The training rows.
        labels: The class of each.
        classes: The number of classes.
        pairs: The pairs that change the label.
        outside: Marks those of `pairs` whose original is not a training row.
        prior: The direction of sentiment, or None to do without it.
        same_label: The pairs that keep the label, if there are any.
        groups: The index of each row's group, if groups are to count alike.
    """

    vectors: Vectors
    labels: Labels
    classes: int
    pairs: VectorPairs
    outside: NDArray[np.bool_]
    prior: Vectors | None
    same_label: SameLabelPairs | None = None
    groups: Labels | None = None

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
            groups=None if self.groups is None else self.groups[rows],
        )

    @property
    def row_weights(self) -> NDArray[np.float64]:
        """Weights with a mean of 1, under which each group counts alike within each class."""
        if self.groups is None:
            return np.ones(len(self.labels))
        keys = self.groups * self.classes + self.labels
        _, cell, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        weights = 1 / sizes[cell]
        return (
            weights
            * np.bincount(self.labels)[self.labels]
            / np.bincount(self.labels, weights)[self.labels]
        )


def candidate_cs(method: Fit, data: Encoded) -> Sequence[float]:
    """The values of C to try for `method` on `data`.

    Offsets get a fixed one: held-out rows share the shortcut, and would vote for learning it.
    """
    if method in (*PLAIN_METHODS, "unweighted", "weighted"):
        return _PLAIN_CS
    return [fixed_c(len(data.labels), len(data.pairs.label)) if method == "recommended" else 1.0]


def training_rows(method: Fit, data: Encoded, seed: int) -> tuple[Vectors, Labels]:
    """The vectors and labels that `method` makes of `data`. `seed` seeds its random choices."""
    return _weighted_rows(method, data, seed)[:2]


def _weighted_rows(
    method: Fit, data: Encoded, seed: int
) -> tuple[Vectors, Labels, NDArray[np.float64]]:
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
        vectors, labels = map(np.concatenate, zip((data.vectors, data.labels), *added, strict=True))
        each = pair_weight(count, max(1, len(pairs.label))) if method == "weighted" else 1.0
        return vectors, labels, np.append(weights, np.full(len(labels) - count, each))
    if method == "original" or not len(pairs.label):
        return data.vectors, data.labels, weights

    kind = {"mean_offset": MeanOffset, "mean_offset_regression": MeanOffsetRegression}.get(method)
    # A fold may keep pairs from one class only, where the paper's methods have no answer.
    usable = kind if kind and len(set(pairs.label)) == 2 else Direction
    offsets = Recommended(seed, data.prior) if method == "recommended" else usable(seed)
    vectors, labels = offsets.fit_resample(data.vectors, data.labels, pairs)
    with_pairs = np.append(weights, np.ones(2 * len(pairs.label)))
    return vectors, labels, with_pairs[offsets.sample_indices_]


def fit_heads(
    method: Fit, data: Encoded, cs: Sequence[float], class_weight: ClassWeight, seed: int
) -> Iterator[Head]:
    """Yield a logistic regression's head for each C.

    Args:
        method: How the pairs are used.
        data: The rows and pairs.
        cs: The values of C, the inverse strength of the L2 penalty.
        class_weight: Whether classes count alike, or by their shares of the training rows.
        seed: Seeds the method's random choices.
    """
    vectors, labels, row_weights = _weighted_rows(method, data, seed)
    present, places = np.unique(labels, return_inverse=True)
    # Offsets even the classes out, so with no class weights the file's own shares are restored.
    sizes = np.bincount(data.labels, minlength=data.classes)[present].clip(1)
    shares = sizes if class_weight == "none" else np.ones(len(present))
    totals = np.bincount(places, row_weights)
    row_weights = row_weights * (shares / shares.sum() * totals.sum() / totals)[places]
    # Sentence vectors share a large mean, which slows L-BFGS down and changes no solution.
    centre = vectors.mean(axis=0)
    vectors = vectors - centre
    damp = damping(data.same_label) if data.same_label and method not in PLAIN_METHODS else None
    vectors = vectors if damp is None else vectors @ damp
    regression = LogisticRegression(tol=1e-6, max_iter=1000, warm_start=True)
    for c in cs:
        weights = np.zeros((data.classes, vectors.shape[1]), np.float32)
        intercepts = np.full(data.classes, _ABSENT, np.float32)
        intercepts[present] = 0
        if len(present) > 1:
            regression.set_params(C=c).fit(vectors, labels, row_weights)
            found = regression.coef_ if damp is None else regression.coef_ @ damp
            fitted = present[-len(found) :]  # with two classes, the second alone
            weights[fitted] = found
            intercepts[fitted] = regression.intercept_ - found @ centre
        yield Head(weights, intercepts)
