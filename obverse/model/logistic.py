"""Multinomial logistic regression with an L2 penalty, fast enough to refit as a user types.

It has the optimum of scikit-learn's `LogisticRegression`. It gets there in fewer steps, because
L-BFGS is preconditioned, and in cheaper ones, because shifted rows are never built.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from obverse.encoding.sparse import Matrix, SparseVectors
from obverse.model.products import Centred
from obverse.offsets.shift import Labels, Vectors

_MEMORY, _MOST_STEPS, _MOST_HALVINGS = 10, 1000, 20
# Of the loss for each row, as the quadratic model predicts its further fall. The rough one leaves
# probabilities within about 0.001, which is enough for a fold that is only scored.
TOLERANCE, ROUGH_TOLERANCE = 3e-8, 2e-6
# The preconditioner knows the curvature along one principal direction a class, and this many more.
# Word counts vary about equally in most directions, so they get no more.
_DIRECTIONS = 24

History = deque[tuple[Vectors, Vectors, float]]


class Rows(NamedTuple):
    """A weighted training set.

    Attributes:
        vectors: The rows, or the parts that `mixing` makes them of.
        labels: The class index of each row.
        weights: How much each row counts.
        mixing: If given, the rows are `mixing @ vectors`. Each of its rows must sum to 1, as for
            a row plus the difference of two class vectors.
        steady: Differences that should not move the logits. The L2 penalty is on those moves too.
    """

    vectors: Matrix
    labels: Labels
    weights: NDArray[np.float64]
    mixing: csr_array | None = None
    steady: Matrix | None = None


def logistic_path(
    rows: Rows,
    cs: Sequence[float],
    tolerance: float = TOLERANCE,
    start: tuple[Vectors, Vectors] | None = None,
) -> Iterator[tuple[Vectors, Vectors]]:
    """Yield the weights and intercepts at each C, each search starting from the one before.

    With two classes, the first has weights and an intercept of 0, as in scikit-learn.

    Args:
        rows: The training set. Each of its two or more classes must have a row.
        cs: The values of C, the inverse strength of the L2 penalty.
        tolerance: How near the optimum each search must come.
        start: Weights and intercepts near the first optimum, if any are known.
    """
    problem = _Problem(rows)
    found = np.zeros((problem.classes, rows.vectors.shape[1] + 1), np.float32)
    found[:, -1] = np.log(np.bincount(rows.labels, rows.weights))
    if start:
        found[:, :-1], found[:, -1] = start[0], start[1] + start[0] @ problem.centre
    found -= found.mean(axis=0)
    for c in cs:
        # Two opposite rows of weights have half the squared norm of their difference.
        found = _minimise(problem, found, (2 if problem.classes == 2 else 1) / c, tolerance)
        head = found - found[0] if problem.classes == 2 else found
        yield head[:, :-1], head[:, -1] - head[:, :-1] @ problem.centre


class _Problem:
    """The loss and its curvature. Coefficients have a row for each class, the intercept last."""

    def __init__(self, rows: Rows) -> None:
        self.classes, self.total = int(rows.labels.max()) + 1, float(rows.weights.sum())
        self._weights, self._mixing = rows.weights.astype(np.float32), rows.mixing
        self._right = rows.labels * len(rows.labels) + np.arange(len(rows.labels))
        # Sentence vectors share a large mean. Taking it out changes no solution.
        self.centre = self._unmixed(self._weights[None])[0] @ rows.vectors / self.total
        self._features, self._steady = Centred(rows.vectors, self.centre, self.classes), rows.steady
        self._directions, self._spreads = self._principal_directions(
            self.classes + (0 if isinstance(rows.vectors, SparseVectors) else _DIRECTIONS)
        )

    def loss(self, coefficients: Vectors, penalty: float) -> tuple[float, Vectors, Vectors]:
        """The penalised loss, its gradient, and each class's curvature, summed over the rows."""
        logits = _by_class(self._forward, coefficients)
        logits -= logits.max(axis=0)
        right = logits.take(self._right)
        odds = np.exp(logits, out=logits)
        sums = odds.sum(axis=0)
        loss = ((np.log(sums) - right) * self._weights).sum(dtype=np.float64)
        odds /= sums
        residuals = odds * self._weights
        curvature = residuals.sum(axis=1) - np.vecdot(residuals, odds)
        residuals.ravel()[self._right] -= self._weights
        gradient, weights = _by_class(self._backward, residuals), coefficients[:, :-1]
        pull = weights
        if self._steady is not None:
            pull = weights + (self._steady @ weights.T).T @ self._steady
        gradient[:, :-1] += penalty * pull
        return loss + penalty / 2 * (weights * pull).sum(dtype=np.float64), gradient, curvature

    def precondition(self, gradient: Vectors, curvature: Vectors, penalty: float) -> Vectors:
        """Divide a gradient by an estimate of the Hessian that treats all rows of a class alike."""
        curvature = np.maximum(curvature, 1e-6 * self.total / self.classes)[:, None]
        scales = 1 / (curvature * self._spreads + penalty)
        along = gradient @ self._directions * (scales[:, :-1] - scales[:, -1:])
        step = gradient * scales[:, -1:] + along @ self._directions.T
        step[:, -1:] = gradient[:, -1:] / curvature
        # Adding one vector to every class changes no probability, and the optimum sums to zero.
        return step - step.mean(axis=0)

    def _forward(self, coefficients: Vectors) -> Vectors:
        logits = self._features.logits(coefficients)
        return np.ascontiguousarray(logits if self._mixing is None else (self._mixing @ logits.T).T)

    def _backward(self, by_row: Vectors) -> Vectors:
        return self._features.sums(self._unmixed(by_row))

    def _unmixed(self, by_row: Vectors) -> Vectors:
        return by_row if self._mixing is None else by_row @ self._mixing

    def _principal_directions(self, count: int) -> tuple[Vectors, Vectors]:
        """By subspace iteration. The rows' variance along each is followed by that of the rest."""
        size = len(self.centre)
        basis = np.zeros((size + 1, min(count, size)), np.float32)
        image: Vectors = np.random.default_rng(0).standard_normal(basis.shape, np.float32)
        for _ in range(2):
            basis[:-1] = np.linalg.qr(image[:-1])[0]
            weighted = self._forward(basis.T) * (self._weights / self.total)
            image = self._backward(weighted).T
        spreads, turn = np.linalg.eigh(basis.T @ image)
        spreads = spreads.clip(0)
        return basis @ turn, np.append(spreads, spreads[0] / 2)


def _by_class(linear: Callable[[Vectors], Vectors], rows: Vectors) -> Vectors:
    """A `linear` map of `rows` that sum to zero. Of two, only one need be mapped."""
    return linear(rows) if len(rows) > 2 else linear(rows[1:]) * np.array([[-1], [1]], np.int8)


def _minimise(problem: _Problem, start: Vectors, penalty: float, tolerance: float) -> Vectors:
    """L-BFGS with a backtracking line search (Nocedal and Wright, algorithms 7.4 and 7.5)."""
    point, history = start, History(maxlen=_MEMORY)
    loss, gradient, curvature = problem.loss(point, penalty)
    for _ in range(_MOST_STEPS):
        direction, alphas = -gradient, []
        for step, change, rho in reversed(history):
            alphas.append(rho * np.vdot(step, direction))
            direction -= alphas[-1] * change
        direction = problem.precondition(direction, curvature, penalty)
        if history:
            _, change, rho = history[-1]
            direction /= rho * np.vdot(change, problem.precondition(change, curvature, penalty))
        for step, change, rho in history:
            direction += (alphas.pop() - rho * np.vdot(change, direction)) * step
        if -np.vdot(gradient, direction) < tolerance * problem.total:
            break
        for _ in range(_MOST_HALVINGS):
            new_loss, new_gradient, curvature = problem.loss(point + direction, penalty)
            # Near the optimum, rounding hides a fall in the loss, but the slope still shows it.
            if new_loss < loss or np.vdot(new_gradient, direction) <= 0:
                break
            direction /= 2
        else:
            break
        change = new_gradient - gradient
        if (bend := float(np.vdot(direction, change))) > 0:
            history.append((direction, change, 1 / bend))
        point, loss, gradient = point + direction, new_loss, new_gradient
    return point
