"""Correcting a linear head for production, from a few labelled rows and many unlabelled ones.

There are three guesses at how far production has moved: not at all, partly and fully. Each gives
a head, and they are averaged by how well they predict labelled rows that they did not see.
docs/production.md has the formulas, and says how the constants were chosen.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from obverse.model.trained import Head
from obverse.offsets.shift import Labels, Vectors

Array = NDArray[np.float64]

ROWS_OF_PRIOR_SHARES = 4
"""For each class, the labelled rows that the training file's shares count as."""

_MOVES = np.array([0.0, 0.4, 1.0])
_TRUST = 0.7  # in the old head's logits, where production has moved
# The standard deviations of the priors: of each guide's weight, of a constant and of a weight.
_GUIDE_SPREAD, _CONSTANT_SPREAD, _WEIGHT_SPREAD = 0.5, 0.5, 3.5
_SELF_TRAINING_ROUNDS, _SHARPNESS, _DIRECTIONS_WHITENED = 2, 3.0, 10
_DISTANCE_AT_EVEN_ODDS, _ODDS = 0.002, (0.01, 10.0)


class Correction(NamedTuple):
    """New logits: `trust` times the old ones, plus a linear function of the vector.

    Attributes:
        trust: The weight of the old head's calibrated logits.
        weights: Of that function, with a row for each class.
        intercepts: Its constants.
        log_priors: What the logits need added to give probabilities in production.
    """

    trust: float
    weights: Array
    intercepts: Array
    log_priors: Array

    def logits(self, old: Array, vectors: Vectors | Array) -> Array:
        """The new logits of `vectors`, whose `old` ones are given."""
        return self.trust * old + vectors @ self.weights.T + self.intercepts


class Rows(NamedTuple):
    """Some rows' `vectors`, with the `old` head's calibrated logits and any `labels`."""

    vectors: Array
    old: Array
    labels: Labels

    def take(self, rows: NDArray[np.bool_]) -> "Rows":
        """The marked `rows`."""
        return Rows(*(column[rows] for column in self))


class Corrected(NamedTuple):
    """What the labelled rows led to.

    Attributes:
        correction: The correction, from all of them.
        held_out: Their new logits, each from the other folds' rows.
        moved: How far they say that production has moved, from 0 to 1.
        unsettled: The share of production whose answer changes if half of them are left out.
    """

    correction: Correction
    held_out: Array
    moved: float
    unsettled: float


class Corrector:
    """Fits corrections of one head.

    Args:
        old: The head, with calibrated logits.
        old_priors: Its priors, if it has any.
        training: The vectors that it was trained on, and their classes.
        production: The vectors of a random sample of production.
        damping: The same-label penalty, if there is one. The correction is under it too.
        prior_rows: How many labelled rows the training file's class shares count as. By default,
            a few for each class.
    """

    def __init__(
        self,
        old: Head,
        old_priors: Sequence[float] | None,
        training: tuple[Vectors, Labels],
        production: Vectors,
        damping: Vectors | None = None,
        prior_rows: float | None = None,
    ) -> None:
        self._old, size = old, production.shape[1]
        self._shares = np.bincount(training[1]) / len(training[1])
        self._prior_rows = prior_rows or ROWS_OF_PRIOR_SHARES * len(self._shares)
        self._bias = np.log(old_priors or 1) - np.log(self._shares)
        odds = np.clip(distance(*training, production) / _DISTANCE_AT_EVEN_ODDS, *_ODDS)
        self._log_prior = np.linspace(0, 1, len(_MOVES)) * np.log(odds)

        # The features are centred on production, and their mean squared length there is 1.
        self._centre = production.mean(axis=0, dtype=np.float64)
        self._basis = np.eye(size) if damping is None else damping.astype(np.float64)
        spread = np.linalg.norm((production - self._centre) @ self._basis) / len(production) ** 0.5
        self._basis /= max(spread, 1e-6)
        self._sample = self._rows(production, np.zeros(len(production), np.int64))
        covariance = self._sample.vectors.T @ self._sample.vectors / len(production)
        ridge = max(np.linalg.eigvalsh(covariance)[-_DIRECTIONS_WHITENED:][0], 1 / size)
        self._regress = np.linalg.solve(covariance + ridge * np.eye(size), self._sample.vectors.T)

    def correct(self, vectors: Vectors, labels: Labels, folds: NDArray[np.int64]) -> Corrected:
        """Correct the head by production's labelled `vectors`, with their `labels` and `folds`."""
        rows = self._rows(vectors, labels)
        logits = np.zeros((len(_MOVES), *rows.old.shape))
        likelihoods = np.zeros((len(_MOVES), len(labels)))
        for held in (folds == fold for fold in np.unique(folds)):
            for at, guess in enumerate(self._guesses(rows.take(~held))):
                logits[at, held] = found = guess.logits(rows.old[held], rows.vectors[held])
                chances = log_softmax(found + guess.log_priors, axis=1)
                likelihoods[at, held] = chances[range(len(found)), labels[held]]

        def beliefs(counted: NDArray[np.bool_]) -> Array:
            return softmax(self._log_prior + likelihoods[:, counted].sum(axis=1))

        # A held-out row has no say in how the guesses at it are averaged.
        by_fold = {fold: beliefs(folds != fold) for fold in np.unique(folds)}
        held_out = np.einsum("rg,grc->rc", [by_fold[fold] for fold in folds], logits)
        belief = beliefs(np.full(len(labels), True))
        whole = _average(self._guesses(rows), belief)
        halves = (rows.take(np.arange(len(labels)) % 2 == half) for half in (0, 1))
        changed = [
            self._answers(_average(self._guesses(half), belief)) != self._answers(whole)
            for half in halves
        ]
        weights = whole.weights @ self._basis
        whole = whole._replace(
            weights=weights, intercepts=whole.intercepts - weights @ self._centre
        )
        return Corrected(whole, held_out, float(belief @ _MOVES), float(np.mean(changed)))

    def _rows(self, vectors: Vectors, labels: Labels) -> Rows:
        return Rows((vectors - self._centre) @ self._basis, self._old.logits(vectors), labels)

    def _answers(self, correction: Correction) -> Labels:
        return correction.logits(self._sample.old, self._sample.vectors).argmax(axis=1)

    def _guesses(self, rows: Rows) -> list[Correction]:
        """For each of `_MOVES`, the likeliest correction given the labelled `rows`."""
        classes, size = len(self._shares), rows.vectors.shape[1]
        labelled = np.bincount(rows.labels, minlength=classes)
        counts = labelled + self._prior_rows * self._shares
        log_shares = np.log(counts / counts.sum())
        unchanged = Correction(1.0, np.zeros((classes, size)), np.zeros(classes), log_shares)
        guides = self._guides(unchanged)
        unchanged = unchanged._replace(log_priors=log_shares + self._bias)
        guided = np.stack([guide.logits(rows.old, rows.vectors) for guide in guides])
        features = np.c_[_WEIGHT_SPREAD * rows.vectors, [_CONSTANT_SPREAD] * len(rows.labels)]
        guesses = [unchanged]
        for move in _MOVES[1:]:
            start = _average([unchanged, *guides], np.array([1 - move, move / 2, move / 2]))
            offsets = start.logits(rows.old, rows.vectors) + start.log_priors
            trusts, linear = _fit(
                offsets, move * _GUIDE_SPREAD * guided, move * features, rows.labels
            )
            guess = _average([start, *guides], np.r_[1, move * _GUIDE_SPREAD * trusts])
            weights = guess.weights + move * _WEIGHT_SPREAD * linear[:, :-1]
            intercepts = guess.intercepts + move * _CONSTANT_SPREAD * linear[:, -1]
            guesses.append(Correction(guess.trust, weights, intercepts, start.log_priors))
        return guesses

    def _guides(self, unchanged: Correction) -> tuple[Correction, Correction]:
        """The old head with production's class shares, and the same after self-training.

        A round of self-training regresses the head's own answers on the unlabelled rows, which
        turns it toward the gaps between production's clusters.
        """
        vectors, old, _ = self._sample
        aligned = trained = self._aligned(unchanged._replace(trust=_TRUST))
        spread = _spread(aligned.logits(old, vectors))
        for _ in range(_SELF_TRAINING_ROUNDS):
            answers = softmax(_SHARPNESS * trained.logits(old, vectors) + trained.log_priors, 1)
            answers /= answers.sum(axis=0) + 1e-12
            weights = (self._regress @ (answers - answers.mean(axis=1, keepdims=True))).T
            weights *= spread / (_spread(vectors @ weights.T) + 1e-12)
            trained = self._aligned(unchanged._replace(trust=0.0, weights=weights))
        return aligned, trained

    def _aligned(self, correction: Correction) -> Correction:
        """The `correction` with intercepts under which production has its priors as its shares."""
        logits = correction.logits(self._sample.old, self._sample.vectors)
        intercepts, wanted = -logits.mean(axis=0), correction.log_priors
        for _ in range(10):  # iterative proportional fitting
            intercepts += wanted - np.log(softmax(logits + intercepts + wanted, 1).mean(axis=0))
        return correction._replace(intercepts=intercepts - intercepts.mean())


def distance(training: Vectors, labels: Labels, production: Vectors) -> float:
    """How far production's mean lies from any mixture of the training classes' means.

    It is a squared length, as a share of production's variance, less what chance would give at
    two standard errors. So it is below 0 where only the classes' shares have changed.

    Args:
        training: The training rows' vectors.
        labels: Their classes.
        production: Production's vectors.
    """
    means = np.stack([training[labels == y].mean(axis=0, dtype=float) for y in np.unique(labels)])
    offset, spans = production.mean(axis=0) - means.mean(axis=0), means - means.mean(axis=0)
    offset -= np.linalg.lstsq(spans.T, offset, rcond=1e-4)[0] @ spans
    covariance = np.atleast_2d(np.cov(production.T))
    variance = max(np.trace(covariance), 1e-12)
    # A squared Gaussian length has the mean tr Σ and the variance 2 tr Σ².
    chance = variance + 2 * 2**0.5 * np.linalg.norm(covariance)
    return float(offset @ offset - chance * (1 / len(production) + 1 / len(training))) / variance


def _fit(offsets: Array, guided: Array, features: Array, labels: Labels) -> tuple[Array, Array]:
    """The t and W of the logits `offsets + t @ guided + features @ W.T`, with N(0, 1) priors."""
    count, classes, targets = len(guided), offsets.shape[1], np.eye(offsets.shape[1])[labels]
    # W lies in the span of the rows, which are usually far fewer than its columns.
    span = np.linalg.qr(features.T)[0] if len(labels) < features.shape[1] else None
    reduced, guided = features if span is None else features @ span, guided.reshape(count, -1)

    def loss(point: Array) -> tuple[float, Array]:
        logits = offsets + (point[:count] @ guided).reshape(offsets.shape)
        chances = log_softmax(logits + reduced @ point[count:].reshape(-1, classes), axis=1)
        errors = np.exp(chances) - targets
        slopes = np.append(guided @ errors.ravel(), reduced.T @ errors)
        return point @ point / 2 - np.vdot(targets, chances), slopes + point

    start = np.zeros(count + reduced.shape[1] * classes)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    weights = best[count:].reshape(-1, classes)
    return best[:count], (weights if span is None else span @ weights).T


def _average(corrections: Sequence[Correction], weights: Array) -> Correction:
    trust, *arrays = (np.tensordot(weights, part, 1) for part in zip(*corrections, strict=True))
    return Correction(float(trust), *arrays)


def _spread(logits: Array) -> float:
    centred = logits - logits.mean(axis=1, keepdims=True)
    return float((centred - centred.mean(axis=0)).std())
