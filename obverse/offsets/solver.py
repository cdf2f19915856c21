"""`LogisticRegressionCV` for every seed, fold and C in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from obverse.encoding import kernels
from obverse.encoding.cores import on_each_core
from obverse.offsets.design import SharedDesign
from obverse.offsets.lbfgs import follow
from obverse.offsets.loss import FusedLogisticLoss, LogisticLoss
from obverse.offsets.shift import Labels, TrainingSet, Vectors

_WORK_OF_A_CORE = 100_000  # logits and coefficients


@dataclass(frozen=True)
class Path:
    """For each training set and each C: the fit to all its rows, and the mean fold accuracy."""

    cs: NDArray[np.float64]
    weights: Vectors
    intercepts: Vectors
    accuracy: Vectors

    def best(self, cs: Sequence[float] | None = None) -> tuple[Vectors, Vectors, Vectors]:
        """Each set's weights, intercept and C, chosen among `cs`. Ties go to the smallest C."""
        allowed = np.isin(self.cs, self.cs if cs is None else cs)
        chosen = np.where(allowed, self.accuracy.round(9), -1).argmax(axis=1)
        sets = np.arange(len(chosen))
        return self.weights[sets, chosen], self.intercepts[sets, chosen], self.cs[chosen]


def stratified_folds(labels: Labels, folds: int) -> NDArray[np.int64]:
    """Each row's fold, as in an unshuffled `StratifiedKFold`."""
    first = labels == labels[0]
    # Deal the rows out by class to size the folds, then fill them in order.
    each, fold = np.arange(folds), np.empty(len(labels), np.int64)
    early, dealt = ((count - each + folds - 1) // folds for count in (first.sum(), len(labels)))
    fold[first], fold[~first] = each.repeat(early), each.repeat(dealt - early)
    return fold


def solve(
    vectors: Vectors,
    labels: Labels,
    sets: Sequence[TrainingSet],
    cs: Sequence[float],
    folds: int = 4,
    device: str = "cpu",
) -> Path:
    """Fit labels 0 and 1 with an L2 penalty at each C. With one C there is nothing to validate.

    The sets are of one kind: all without shifts, or all with shifts of one rank.
    """
    grid = np.unique(np.asarray(cs, float))
    folds = folds if len(grid) > 1 else 0
    design = SharedDesign(vectors, labels, sets, device)
    table = np.zeros((3, len(sets), 1, design.width), np.float32)
    for index, (one, slots) in enumerate(zip(sets, design.slots, strict=True)):
        own_labels = one.labels(labels)
        table[0, index, 0, slots] = own_labels
        table[1, index, 0] = np.bincount(slots, one.weights, design.width)
        table[2, index, 0, slots] = 1 + stratified_folds(own_labels, max(folds, 1))
    columns = torch.as_tensor(table, device=device)

    def fit(part: slice) -> tuple[Tensor, Vectors]:
        return _fit(design.part(part), columns[:, part], grid, folds)

    # The kernels use one thread each, so the sets are shared among the cores if they are many.
    work = len(sets) * (folds + 1) * (design.width + len(design.spread))
    count = min(torch.get_num_threads(), len(sets), work // _WORK_OF_A_CORE)
    if count > 1 and _fused(columns):
        edges = np.linspace(0, len(sets), count + 1).astype(int)
        found = list(on_each_core(fit, starmap(slice, pairwise(edges))))
    else:
        found = [fit(slice(None))]
    fits, accuracy = zip(*found, strict=True)
    return Path(grid, *design.restore(torch.cat(fits)), np.concatenate(accuracy))


def _fused(columns: Tensor) -> bool:
    return columns.is_cpu and kernels.available()


def _fit(
    design: SharedDesign, columns: Tensor, grid: NDArray[np.float64], folds: int
) -> tuple[Tensor, Vectors]:
    """For each set and C: the fit to all its rows, and the mean fold accuracy."""
    targets, row_weights, fold_of = columns
    # Fit 0 trains on every row; fit f leaves fold f out.
    left_out = fold_of == torch.arange(folds + 1, device=columns.device)[:, None]
    weights, held_out = row_weights * ~left_out, left_out[:, 1:].float()
    rows = (FusedLogisticLoss if _fused(columns) else LogisticLoss)(
        targets, weights, torch.zeros_like(weights)
    )
    penalised = torch.ones_like(design.spread)
    penalised[-1] = 0
    start = design.spread.new_zeros(len(targets), folds + 1, len(penalised))
    fits, accuracy = [], np.zeros((len(targets), len(grid)))
    sizes, penalties = held_out.sum(dim=-1).cpu().numpy(), (penalised / c for c in grid)
    for index, coefficients in enumerate(follow(design, rows, penalties, design.spread, start)):
        fits.append(coefficients[:, 0])
        if folds:
            right = (design.forward(coefficients).gather(1, fold_of.long()) > 0) == targets
            counts = (right.float() @ held_out.mT)[:, 0].cpu().numpy().astype(float)
            accuracy[:, index] = (counts / sizes).mean(axis=1)
    return torch.stack(fits, dim=1), accuracy
