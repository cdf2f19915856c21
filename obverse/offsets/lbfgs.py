"""Many L2 logistic regressions at once: preconditioned L-BFGS with a closed-form step."""

import warnings
from collections import deque
from typing import Protocol

import torch
from torch import Tensor

MEMORY = 8
MAX_ITERATIONS = 1000
TOLERANCE = 5e-5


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


def minimise(
    design: Design,
    targets: Tensor,
    weights: Tensor,
    penalty: Tensor,
    spread: Tensor,
    start: Tensor,
    logits: Tensor | None = None,
) -> Tensor:
    """Minimise Σ weights · log-loss + ½ Σ penalty · coefficients², for each leading index.

    `spread` is each feature's mean square. With uncorrelated features it gives the Hessian's
    diagonal, which is the preconditioner. No loss is ever evaluated, as float32 could not tell
    two late ones apart. `logits`, if given, are those of `start`, and end as the result's.
    """
    coefficients, logits = start.clone(), design.forward(start) if logits is None else logits
    history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=MEMORY)
    last: tuple[Tensor, Tensor] | None = None
    active = torch.ones_like(start[..., :1], dtype=torch.bool)
    scratch, curvature = torch.empty_like(logits), torch.empty_like(logits)
    for _ in range(MAX_ITERATIONS):
        probabilities = torch.sigmoid(logits, out=scratch)
        torch.addcmul(probabilities, probabilities, probabilities, value=-1, out=curvature)
        curvature *= weights
        residuals = probabilities.sub_(targets).mul_(weights)
        gradient = design.backward(residuals).addcmul_(penalty, coefficients)
        if last is not None:
            step, change = last[0], gradient - last[1]
            history.append((step, change, _inverse(_dot(step, change))))
        diagonal = penalty + curvature.sum(dim=-1, keepdim=True).clamp_min(1e-12) * spread
        direction = _direction(gradient, diagonal, history)

        size = coefficients.norm(dim=-1, keepdim=True).clamp_min(1e-2)
        active &= direction.norm(dim=-1, keepdim=True) > TOLERANCE * size
        if not active.any():
            return coefficients

        moves = design.forward(direction)
        squares = torch.square(moves, out=scratch)
        bend = curvature.mul_(squares).sum(dim=-1, keepdim=True)
        bend += _dot(penalty * direction, direction)
        newton = (-_dot(gradient, direction) * _inverse(bend)).clamp_min(0)
        # A row's curvature grows at most e-fold for each unit that its logit moves (Bach 2010),
        # so this damped Newton step always descends, with no line search.
        reach = squares.amax(dim=-1, keepdim=True).sqrt().clamp_min(1e-12)
        length = active * torch.log1p(newton * reach) / reach
        last = length * direction, gradient
        coefficients += last[0]
        logits.addcmul_(length, moves)
    warnings.warn(f"{int(active.sum())} logistic regressions did not converge.", stacklevel=2)
    return coefficients
