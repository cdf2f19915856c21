"""Fits many L2 logistic regressions at once, by preconditioned L-BFGS with a Newton line search."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from obverse.research.solver.design import SharedDesign
from obverse.research.solver.loss import LogisticLoss

MEMORY = 8
MAX_ITERATIONS = 1000
TOLERANCE = 5e-4

_SEARCH_STEPS = 4
_SMALL_LOGIT_CHANGE = 0.3  # a step that changes no logit by more ends the line search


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
    design: SharedDesign, loss: LogisticLoss, penalties: Iterable[Tensor]
) -> Iterator[Tensor]:
    """Follow a regularisation path: yield the coefficients at each penalty, warm-starting the next.

    Each problem minimises Σ weights · log-loss + ½ Σ penalty · coefficients². The loss itself is
    never evaluated, because near the optimum float32 cannot tell two of its values apart.

    Args:
        design: The training rows. Its `spread` gives the Hessian's diagonal, the preconditioner.
        loss: Their loss, with all logits at 0. They are updated in place, except for the last,
            short step at each penalty, which saves a matrix product.
        penalties: For each point of the path, the L2 penalty on each feature.
    """
    coefficients = design.spread.new_zeros(*loss.logits.shape[:2], len(design.spread))
    curvature = loss.move(torch.zeros_like(coefficients[..., :1]), loss.logits)
    slope = design.backward(loss.residuals)
    for penalty in penalties:
        history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=MEMORY)
        active = torch.ones_like(curvature, dtype=torch.bool)
        for _ in range(MAX_ITERATIONS):
            gradient = slope.addcmul(penalty, coefficients)
            diagonal = penalty.addcmul(curvature.clamp_min(1e-12), design.spread)
            direction = _direction(gradient, diagonal, history)
            size = coefficients.norm(dim=-1, keepdim=True).clamp_min(1e-3)
            active &= direction.norm(dim=-1, keepdim=True) > TOLERANCE * size
            if not active.any():
                break

            lengths, curvature = _line_search(
                loss, design.forward(direction), direction, coefficients, penalty
            )
            step, last_slope = lengths * direction, slope
            coefficients += step
            slope = design.backward(loss.residuals)
            change = (slope - last_slope).addcmul_(penalty, step)
            history.append((step, change, _inverse(_dot(step, change))))
        else:
            count = int(active.sum())
            warnings.warn(f"{count} logistic regressions did not converge.", stacklevel=2)
        yield coefficients + direction * ~active
