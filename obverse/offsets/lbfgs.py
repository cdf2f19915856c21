"""Many L2 logistic regressions at once: preconditioned L-BFGS with Newton's line search."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Protocol

import torch
from torch import Tensor

from obverse.offsets.loss import LogisticLoss

MEMORY = 8
MAX_ITERATIONS = 1000
TOLERANCE = 5e-4

_SEARCH_STEPS = 4
_NEAR = 0.3  # in logits


class Design(Protocol):
    """The training rows of every problem, as a linear map from coefficients to logits."""

    def forward(self, coefficients: Tensor) -> Tensor:
        """(..., features) to (..., rows)."""

    def backward(self, residuals: Tensor) -> Tensor:
        """The transpose: (..., rows) to (..., features)."""


def _dot(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(dim=-1, keepdim=True)


def _inverse(value: Tensor) -> Tensor:
    return torch.where(value > 1e-30, 1 / value, 0)


def _direction(
    gradient: Tensor, diagonal: Tensor, history: deque[tuple[Tensor, Tensor, Tensor]]
) -> Tensor:
    """The two-loop recursion (Nocedal and Wright, algorithm 7.4) from a diagonal Hessian."""
    direction, shares = -gradient, []
    for step, change, rho in reversed(history):
        shares.append(rho * _dot(step, direction))
        direction.addcmul_(shares[-1], change, value=-1)
    direction /= diagonal
    for step, change, rho in history:
        direction.addcmul_(shares.pop() - rho * _dot(change, direction), step)
    return direction


def _search(
    rows: LogisticLoss, moves: Tensor, direction: Tensor, coefficients: Tensor, penalty: Tensor
) -> tuple[Tensor, Tensor]:
    """Move the rows to near the least loss on a line. Returns how far, and the curvature."""
    weighed = penalty * direction
    pull, stiffness = _dot(weighed, coefficients), _dot(weighed, direction)
    total = torch.zeros_like(pull)
    for _ in range(_SEARCH_STEPS):
        rise, bend, reach = rows.along(moves)
        newton = -(rise + pull.addcmul(total, stiffness)) * _inverse(bend + stiffness)
        # A row's curvature grows at most e-fold for each unit that its logit moves (Bach 2010),
        # so this damped Newton step always descends.
        farthest = (newton.abs() * reach).clamp_min(1e-12)
        lengths = newton * torch.log1p(farthest) / farthest
        total += lengths
        curvature = rows.move(lengths, moves)
        if farthest.max() < _NEAR:
            break
    return total, curvature


def follow(
    design: Design, rows: LogisticLoss, penalties: Iterable[Tensor], spread: Tensor, start: Tensor
) -> Iterator[Tensor]:
    """Minimise Σ weights · log-loss + ½ Σ penalty · coefficients², for each leading index.

    Yields the coefficients at each penalty, and goes on from there to the next. `rows` come with
    the logits of `start`, and keep up but for the last short step, which thus needs no product.

    `spread` is each feature's mean square. With uncorrelated features it gives the Hessian's
    diagonal, which is the preconditioner. No loss is ever evaluated, as float32 could not tell
    two late ones apart.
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

            lengths, curvature = _search(
                rows, design.forward(direction), direction, coefficients, penalty
            )
            step, last = lengths * direction, slope
            coefficients += step
            slope = design.backward(rows.residuals)
            change = (slope - last).addcmul_(penalty, step)
            history.append((step, change, _inverse(_dot(step, change))))
        else:
            count = int(active.sum())
            warnings.warn(f"{count} logistic regressions did not converge.", stacklevel=2)
        yield coefficients + direction * ~active


def minimise(
    design: Design, targets: Tensor, weights: Tensor, penalty: Tensor, spread: Tensor, start: Tensor
) -> Tensor:
    """The coefficients that `follow` finds at one penalty."""
    rows = LogisticLoss(targets, weights, design.forward(start))
    return next(follow(design, rows, [penalty], spread, start))
