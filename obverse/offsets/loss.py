"""The logistic loss of every training row of many problems, as their logits move."""

import torch
from torch import Tensor

from obverse.encoding import kernels


class LogisticLoss:
    """`weights` and `logits` are (sets, fits, slots), and `targets` broadcast to them."""

    def __init__(self, targets: Tensor, weights: Tensor, logits: Tensor) -> None:
        self.targets, self.weights, self.logits = targets, weights, logits
        self.residuals, self._curvature = torch.empty_like(logits), torch.empty_like(logits)

    def move(self, lengths: Tensor, moves: Tensor) -> Tensor:
        """Add lengths × moves to the logits and renew the residuals. Returns the curvature."""
        chances = torch.sigmoid(self.logits.addcmul_(lengths, moves), out=self.residuals)
        torch.addcmul(chances, chances, chances, value=-1, out=self._curvature).mul_(self.weights)
        chances.sub_(self.targets).mul_(self.weights)
        return self._curvature.sum(dim=-1, keepdim=True)

    def along(self, moves: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The loss's first two derivatives along these moves, and the greatest of them."""
        squares = moves.square()
        reach = squares.amax(dim=-1, keepdim=True).sqrt()
        rise = (self.residuals * moves).sum(dim=-1, keepdim=True)
        return rise, squares.mul_(self._curvature).sum(dim=-1, keepdim=True), reach


class FusedLogisticLoss(LogisticLoss):
    """The same in the C kernels, for contiguous float32 and targets of (sets, 1, slots)."""

    def move(self, lengths: Tensor, moves: Tensor) -> Tensor:
        sets, fits, slots = self.logits.shape
        totals = torch.empty(sets, fits, 1, dtype=torch.float32)
        given = lengths.contiguous(), moves.contiguous(), self.targets, self.weights
        renewed = self.logits, self.residuals, self._curvature, totals
        kernels.call("move", (*given, *renewed), sets * fits, fits, slots)
        return totals

    def along(self, moves: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        sets, fits, slots = self.logits.shape
        out = torch.empty(sets, fits, 3, dtype=torch.float32)
        arrays = moves.contiguous(), self.residuals, self._curvature, out
        kernels.call("along", arrays, sets * fits, slots)
        return out[..., :1], out[..., 1:2], out[..., 2:]
