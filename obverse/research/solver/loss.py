"""The logistic loss of many problems at once, and its derivatives along a search direction."""

import torch
from torch import Tensor

from obverse.encoding.fast import kernels


class LogisticLoss:
    """The weighted logistic loss at the current logits, which `move` updates in place.

    Args:
        targets: Each row's label, 0 or 1. It broadcasts to the shape of `logits`.
        weights: Each row's weight, in the shape of `logits`.
        logits: The initial logits, (sets, fits, slots) as in `SharedDesign`.

    Attributes:
        residuals: The loss's gradient with respect to each logit, as of the last `move`.
    """

    def __init__(self, targets: Tensor, weights: Tensor, logits: Tensor) -> None:
        self.targets, self.weights, self.logits = targets, weights, logits
        self.residuals, self._curvature = torch.empty_like(logits), torch.empty_like(logits)

    def move(self, lengths: Tensor, moves: Tensor) -> Tensor:
        """Add `lengths` × `moves` to the logits, and return each problem's total curvature."""
        probabilities = torch.sigmoid(self.logits.addcmul_(lengths, moves), out=self.residuals)
        torch.addcmul(probabilities, probabilities, probabilities, value=-1, out=self._curvature)
        self._curvature.mul_(self.weights)
        probabilities.sub_(self.targets).mul_(self.weights)
        return self._curvature.sum(dim=-1, keepdim=True)

    def along(self, moves: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The loss's first and second derivatives along `moves`, and the largest absolute move."""
        squares = moves.square()
        largest_move = squares.amax(dim=-1, keepdim=True).sqrt()
        slope = (self.residuals * moves).sum(dim=-1, keepdim=True)
        return slope, squares.mul_(self._curvature).sum(dim=-1, keepdim=True), largest_move


class FusedLogisticLoss(LogisticLoss):
    """`LogisticLoss` in the C kernels.

    The tensors must be contiguous float32, and `targets` must have the shape (sets, 1, slots).
    """

    def move(self, lengths: Tensor, moves: Tensor) -> Tensor:
        sets, fits, slots = self.logits.shape
        totals = torch.empty(sets, fits, 1, dtype=torch.float32)
        inputs = lengths.contiguous(), moves.contiguous(), self.targets, self.weights
        outputs = self.logits, self.residuals, self._curvature, totals
        kernels.call("move", (*inputs, *outputs), sets * fits, fits, slots)
        return totals

    def along(self, moves: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        sets, fits, slots = self.logits.shape
        out = torch.empty(sets, fits, 3, dtype=torch.float32)
        arrays = moves.contiguous(), self.residuals, self._curvature, out
        kernels.call("along", arrays, sets * fits, slots)
        return out[..., :1], out[..., 1:2], out[..., 2:]
