"""The design matrices of many training sets that share most of their rows, as one linear map.

A shift is affine, so its effect on the logits is computed without building the shifted rows.
"""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from obverse.encoding.fast.linear import linear_of_any_width
from obverse.offsets.shift import Labels, Shift, Vectors
from obverse.research.solver.training_set import TrainingSet

_OWN_ROW_COST = 10  # a row that each set holds for itself takes as long as this many shared ones


def _product(matrix: Tensor) -> Callable[[Tensor], Tensor]:
    """A function that multiplies (sets, fits, depth) by this (width, depth) matrix, transposed."""
    if not matrix.numel():
        return lambda left: left @ matrix.T
    layer = linear_of_any_width(matrix, matrix.new_zeros(len(matrix)), "float32")
    return lambda left: layer(left.flatten(0, 1)).unflatten(0, left.shape[:2])


def _eigenbasis(rows: Tensor, others: list[Vectors]) -> tuple[Tensor, Tensor]:
    """The variances of centred `rows` along their principal axes, and those axes as columns.

    With a penalty, the weights lie in the span of the training rows. So if the `rows` and the
    `others` that shifts add are fewer than the features, the axes span only them.
    """
    if len(rows) + sum(map(len, others)) >= rows.shape[1]:
        return torch.linalg.eigh(rows.T @ rows / len(rows))
    span, _ = torch.linalg.qr(torch.cat([rows, *(torch.tensor(one).float() for one in others)]).T)
    within = rows @ span
    variances, axes = torch.linalg.eigh(within.T @ within / len(rows))
    return variances, span @ axes


class SharedDesign:
    """Maps coefficients (sets, fits, features) to logits (sets, fits, slots).

    A fit is one logistic regression on a set: on all its rows, or with one fold left out. A slot
    is a place for one row's logit. First come the rows that many sets share, class 0 before class
    1; then the shifts of those rows; then each set's own rows.

    Features are centred and rotated to the data's eigenbasis, which changes no solution and makes
    the Hessian nearly diagonal. The last feature is the constant 1, for the intercept.

    Args:
        vectors: The matrix that all the sets take their rows from.
        labels: The class of each vector, 0 or 1.
        sets: The training sets.
        device: The torch device to compute on.

    Attributes:
        spread: Each feature's mean square.
        width: The number of slots.
        slots: For each set, the slot of each of its rows.
    """

    def __init__(
        self, vectors: Vectors, labels: Labels, sets: Sequence[TrainingSet], device: str
    ) -> None:
        self._device = device
        uses = np.sum([np.bincount(s.rows, None, len(vectors)) > 0 for s in sets], axis=0)
        shifted_rows = [s.rows[s.shifted] for s in sets if s.shifted is not None]
        is_shared = uses > len(sets) / _OWN_ROW_COST
        is_shared[np.concatenate([np.zeros(0, int), *shifted_rows])] = True
        shared = np.concatenate([np.flatnonzero(is_shared & (labels == c)) for c in (0, 1)])
        self._counts = [int((labels[shared] == c).sum()) for c in (0, 1)]

        # All in torch: after a matrix product, NumPy's idle threads would compete with torch's.
        # The set-up is on the CPU, since Apple's MPS has neither float64 nor `eigh`.
        dtype = torch.float32 if vectors.dtype == np.float32 else torch.float64
        all_rows = torch.tensor(vectors, dtype=dtype)
        used = all_rows[uses > 0]
        centre = used.mean(dim=0)
        self._centre = centre.double()
        centred, used = all_rows.sub_(centre).float(), used.sub_(centre).float()
        shifts, origin = [shift for s in sets for shift in s.shifts or ()], self._centre.numpy()
        added = [part for one in shifts for part in (one(origin[None]) - origin, one.write)]
        variances, self._basis = _eigenbasis(used, added)
        self.spread = functional.pad(variances.clamp_min(0), (0, 1), value=1).to(device)
        features = functional.pad(centred @ self._basis, (0, 1), value=1).to(device)
        self._shared = features[shared]
        self._to_slots, self._to_features = _product(self._shared), _product(self._shared.T)

        own = [s.rows[~is_shared[s.rows]] for s in sets]
        self._own = torch.nn.utils.rnn.pad_sequence([features[r] for r in own], batch_first=True)
        self._shifts = [
            self._stack([s.shifts[c] for s in sets if s.shifts], rows)
            for c, rows in enumerate(self._shared.split(self._counts))
            if shifted_rows
        ]

        first_own = len(shared) * (2 if shifted_rows else 1)
        self.width = first_own + self._own.shape[1]
        self._sizes = [len(shared), *self._counts[: len(self._shifts)], self._own.shape[1]]
        slot_of = np.zeros(len(vectors), int)
        slot_of[shared] = np.arange(len(shared))
        self.slots = []
        for subset in sets:
            slots = slot_of[subset.rows]
            if subset.shifted is not None:
                slots += subset.shifted * len(shared)
            is_own = ~is_shared[subset.rows]
            slots[is_own] = first_own + np.arange(is_own.sum())
            self.slots.append(slots)

    def part(self, sets: slice) -> "SharedDesign":
        """The design of this slice of the `sets`, with the same features and slots."""
        part = copy(self)
        part._own, part.slots = self._own[sets], self.slots[sets]
        part._shifts = [tuple(side[sets] for side in shift) for shift in self._shifts]
        return part

    def forward(self, coefficients: Tensor) -> Tensor:
        """The logit of every slot under these `coefficients`."""
        logits = coefficients.new_empty(*coefficients.shape[:2], self.width)
        plain, *shifted, own = logits.split(self._sizes, -1)
        plain.copy_(self._to_slots(coefficients))
        for part, source, (keep, offset, read, write) in zip(
            shifted, plain.split(self._counts, -1), self._shifts, strict=False
        ):
            torch.addcmul(coefficients @ offset.mT, keep, source, out=part)
            if read.numel():
                part += coefficients @ write.mT @ read
        own.copy_(coefficients @ self._own.mT)
        return logits

    def backward(self, residuals: Tensor) -> Tensor:
        """The transpose of `forward`: the slots' features, weighted by `residuals` and summed."""
        plain, *shifted, own = residuals.split(self._sizes, -1)
        total, gradient = plain.new_empty(plain.shape) if shifted else plain, own @ self._own
        by_class = (part.split(self._counts, -1) for part in (plain, total))
        for part, source, merged, (keep, offset, read, write) in zip(
            shifted, *by_class, self._shifts, strict=False
        ):
            torch.addcmul(source, keep, part, out=merged)
            gradient += part.sum(dim=-1, keepdim=True) * offset
            if read.numel():
                gradient += part.contiguous() @ read.mT @ write
        return gradient + self._to_features(total)

    def restore(self, coefficients: Tensor) -> tuple[Vectors, Vectors]:
        """Convert `coefficients` to weights and intercepts for the original, unrotated vectors."""
        found = coefficients.cpu()
        weights = found[..., :-1].double() @ self._basis.double().T
        return weights.numpy(), (found[..., -1] - weights @ self._centre).numpy()

    def _stack(self, shifts: list[Shift], rows: Tensor) -> tuple[Tensor, ...]:
        """One class's shifts in the rotated features, as (keep, offset, read, write) by set.

        `read` is what each shift reads from the class's shared `rows`, (sets, rank, rows).
        """
        keep, centre = np.array([shift.keep for shift in shifts]), self._centre.numpy()
        basis = functional.pad(self._basis, (0, 1)).to(self._device)
        offset = self._tensor(np.stack([shift(centre) - centre for shift in shifts])) @ basis
        # `keep` scales the constant feature too, so the offset brings it back to 1.
        offset[:, -1] = self._tensor(1 - keep)
        read = self._tensor(np.stack([shift.read.T for shift in shifts])) @ (basis @ rows.T)
        write = self._tensor(np.stack([shift.write for shift in shifts])) @ basis
        return self._tensor(keep[:, None, None]), offset[:, None], read, write

    def _tensor(self, array: Vectors) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self._device)
