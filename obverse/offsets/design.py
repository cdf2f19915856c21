"""Training sets that share most of their rows, as one linear map. Shifted rows are never built."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from obverse.offsets.shift import Labels, Shift, TrainingSet, Vectors


class SharedDesign:
    """Maps coefficients (sets, fits, features) to logits (sets, fits, slots).

    The slots are the rows that many sets use, negatives first; then their shifts; then each set's
    own rows. Features are centred and rotated to the data's eigenbasis, which changes no solution
    and makes the Hessian nearly diagonal. The last feature is the intercept's constant.
    """

    def __init__(
        self, vectors: Vectors, labels: Labels, sets: Sequence[TrainingSet], device: str
    ) -> None:
        self._device = device
        uses = np.bincount(np.concatenate([np.unique(s.rows) for s in sets]), None, len(vectors))
        moved = [s.rows[s.shifted] for s in sets if s.shifted is not None]
        is_shared = uses > len(sets) / 2
        is_shared[np.concatenate([np.zeros(0, int), *moved])] = True
        shared = np.concatenate([np.flatnonzero(is_shared & (labels == c)) for c in (0, 1)])
        self._counts = [int((labels[shared] == c).sum()) for c in (0, 1)]

        used = vectors[np.flatnonzero(uses)].astype(np.float64)
        self._centre = used.mean(axis=0)
        used -= self._centre
        variances, self._basis = np.linalg.eigh(used.T @ used / len(used))
        self.spread = self._tensor(np.append(variances.clip(0), 1))
        rotated = (vectors - self._centre).astype(np.float32) @ self._basis.astype(np.float32)
        features = self._tensor(np.pad(rotated, ((0, 0), (0, 1)), constant_values=1))
        self._shared = features[shared]

        own = [s.rows[~is_shared[s.rows]] for s in sets]
        self._own = torch.nn.utils.rnn.pad_sequence([features[r] for r in own], batch_first=True)
        self._shifts = [
            self._stack([s.shifts[c] for s in sets if s.shifts]) for c in (0, 1) if moved
        ]

        first_own = len(shared) * (2 if moved else 1)
        self.width = first_own + self._own.shape[1]
        slot_of = np.zeros(len(vectors), int)
        slot_of[shared] = np.arange(len(shared))
        self.slots = []
        for one in sets:
            slots = slot_of[one.rows] + (0 if one.shifted is None else one.shifted * len(shared))
            private = ~is_shared[one.rows]
            slots[private] = first_own + np.arange(private.sum())
            self.slots.append(slots)

    def forward(self, coefficients: Tensor) -> Tensor:
        """The logit of every slot."""
        plain = coefficients @ self._shared.T
        parts = [plain]
        by_class = plain.split(self._counts, -1), self._shared.split(self._counts), self._shifts
        for logits, rows, (keep, offset, read, write) in zip(*by_class, strict=False):
            shifted = torch.addcmul(coefficients @ offset.mT, keep, logits)
            if read.numel():
                shifted += coefficients @ write.mT @ read.mT @ rows.T
            parts.append(shifted)
        return torch.cat([*parts, coefficients @ self._own.mT], dim=-1)

    def backward(self, residuals: Tensor) -> Tensor:
        """The sum of the slots' features, weighted by the residuals."""
        sizes = [len(self._shared), *self._counts[: len(self._shifts)], self._own.shape[1]]
        plain, *shifted, own = residuals.split(sizes, -1)
        plain, gradient = plain.clone(), own @ self._own
        by_class = shifted, plain.split(self._counts, -1), self._shared.split(self._counts)
        for part, total, rows, (keep, offset, read, write) in zip(
            *by_class, self._shifts, strict=False
        ):
            total.addcmul_(keep, part)
            gradient += part.sum(dim=-1, keepdim=True) * offset
            if read.numel():
                gradient += part.contiguous() @ rows @ read @ write
        return gradient + plain @ self._shared

    def restore(self, coefficients: Tensor) -> tuple[Vectors, Vectors]:
        """Weights and intercepts for the vectors as they were given."""
        solved = coefficients.cpu().numpy().astype(np.float64)
        weights = solved[..., :-1] @ self._basis.T
        return weights, solved[..., -1] - weights @ self._centre

    def _stack(self, shifts: list[Shift]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """One class's shifts, in the rotated features."""
        keep = np.array([shift.keep for shift in shifts])
        offset = np.stack([shift(self._centre) - self._centre for shift in shifts]) @ self._basis
        # The constant feature must stay 1 whatever is kept of the others.
        offset = np.column_stack([offset, 1 - keep])
        basis = self._tensor(np.pad(self._basis, ((0, 0), (0, 1))))
        read = self._tensor(np.stack([shift.read.T for shift in shifts])) @ basis
        write = self._tensor(np.stack([shift.write for shift in shifts])) @ basis
        return self._tensor(keep[:, None, None]), self._tensor(offset[:, None]), read.mT, write

    def _tensor(self, array: Vectors) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self._device)
