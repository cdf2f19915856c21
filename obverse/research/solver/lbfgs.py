"""Fits many L2 logistic regressions at once, by preconditioned L-BFGS with a Newton line search."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Protocol

import torch
from torch import Tensor

from obverse.research.solver.loss import LogisticLoss

MEMORY = 8
MAX_ITERATIONS = 1000
TOLERANCE = 5e-4

_SEARCH_STEPS = 4
_SMALL_LOGIT_CHANGE = 0.3  # a step that changes no logit by more ends the line search


class Design(Protocol):
    """The training rows of every problem, as a linear map from coefficients to logits."""

    def forward(self, coefficients: Tensor) -> Tensor:
        """Map `coefficients` (..., features) to logits (..., rows)."""

    def backward(self, residuals: Tensor) -> Tensor:
        """The transpose: map `residuals` (..., rows) to a gradient (..., features)."""


def _dot(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(dim=-1, keepdim=True)


def _inverse(value: Tensor) -> Tensor:
    return torch.where(value > 1e-30, 1 / value, 0)


def _direction(
    gradient: Tensor, diagonal: Tensor, history: deque[tuple[Tensor, Tensor, Tensor]]
) -> Tensor:
    """The two-loop recursion (Nocedal and Wright, algorithm 7.4) from a diagonal Hessian."""
    direction, alphas = -gradient, []
    for step, change, rho in reversed(history):
        alphas.append(rho * _dot(step, direction))
        direction.addcmul_(alphas[-1], change, value=-1)
    direction /= diagonal
    for step, change, rho in history:
        direction.addcmul_(alphas.pop() - rho * _dot(change, direction), step)
    return direction


def _line_search(
    loss: LogisticLoss, moves: Tensor, direction: Tensor, coefficients: Tensor, penalty: Tensor
) -> tuple[Tensor, Tensor]:
    """Step the logits to near the loss's minimum along `direction`, which changes them by `moves`.

    Returns the step lengths, and each problem's total curvature at the new point.
    """
    penalised = penalty * direction
    penalty_slope, penalty_curvature = _dot(penalised, coefficients), _dot(penalised, direction)
    total = torch.zeros_like(penalty_slope)
    for _ in range(_SEARCH_STEPS):
        loss_slope, loss_curvature, largest_move = loss.along(moves)
        slope = loss_slope + penalty_slope.addcmul(total, penalty_curvature)
        newton = -slope * _inverse(loss_curvature + penalty_curvature)
        # A row's curvature grows at most e-fold for each unit that its logit moves (Bach 2010),
        # so this damped Newton step always descends.
        logit_change = (newton.abs() * largest_move).clamp_min(1e-12)
        lengths = newton * torch.log1p(logit_change) / logit_change
        total += lengths
        curvature = loss.move(lengths, moves)
        if logit_change.max() < _SMALL_LOGIT_CHANGE:
            break
    return total, curvature


def follow(
    design: Design, rows: LogisticLoss, penalties: Iterable[Tensor], spread: Tensor, start: Tensor
) -> Iterator[Tensor]:
    """Follow a regularisation path: yield the coefficients at each penalty, warm-starting the next.

    Each problem minimises Σ weights · log-loss + ½ Σ penalty · coefficients². The loss itself is
    never evaluated, because near the optimum float32 cannot tell two of its values apart.

    Args:
        design: The training rows.
        rows: Their loss, holding the logits of `start`. The logits are updated in place, except
            for the last, short step at each penalty, which saves a matrix product.
        penalties: For each point of the path, the L2 penalty on each feature.
        spread: Each feature's mean square. With uncorrelated features it gives the Hessian's
            diagonal, which is the preconditioner.
        start: The initial coefficients, (..., features), with one problem at each leading index.
    """
    coefficients = start.clone()
    curvature = rows.move(torch.zeros_like(start[..., :1]), rows.logits)
    slope = design.backward(rows.residuals)
    for penalty in penalties:
        history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=MEMORY)
        active = torch.ones_like(curvature, dtype=torch.bool)
        for _ in range(MAX_ITERATIONS):
            gradient = slope.addcmul(penalty, coefficients)
            diagonal = penalty.addcmul(curvature.clamp_min(1e-12), spread)
            direction = _direction(gradient, diagonal, history)
            size = coefficients.norm(dim=-1, keepdim=True).clamp_min(1e-3)
            active &= direction.norm(dim=-1, keepdim=True) > TOLERANCE * size
            if not active.any():
                break

            lengths, curvature = _line_search(
                rows, design.forward(direction), direction, coefficients, penalty
            )
            step, last_slope = lengths * direction, slope
            coefficients += step
            slope = design.backward(rows.residuals)
            change = (slope - last_slope).addcmul_(penalty, step)
            history.append((step, change, _inverse(_dot(step, change))))
        else:
            count = int(active.sum())
            warnings.warn(f"{count} logistic regressions did not converge.", stacklevel=2)
        yield coefficients + direction * ~active


def minimise(
    design: Design, targets: Tensor, weights: Tensor, penalty: Tensor, spread: Tensor, start: Tensor
) -> Tensor:
    """The coefficients that `follow` finds at one penalty.

    Args:
        design: The training rows.
        targets: Each row's label, 0 or 1.
        weights: Each row's weight in each problem.
        penalty: The L2 penalty on each feature.
        spread: Each feature's mean square.
        start: The initial coefficients.
    """
    loss = LogisticLoss(targets, weights, design.forward(start))
    return next(follow(design, loss, [penalty], spread, start))
