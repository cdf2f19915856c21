"""The fits of scikit-learn's `LogisticRegressionCV` for every seed, fold and C, in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from obverse.encoding.cores import on_each_core
from obverse.encoding.fast import kernels
from obverse.offsets.shift import Labels, Vectors
from obverse.research.solver.design import SharedDesign
from obverse.research.solver.lbfgs import follow
from obverse.research.solver.loss import FusedLogisticLoss, LogisticLoss
from obverse.research.solver.training_set import TrainingSet

_WORK_PER_THREAD = 100_000  # the fewest logits and coefficients that are worth another thread


@dataclass(frozen=True)
class RegularisationPath:
    """Each training set's fit to all its rows, at each C.

    Attributes:
        cs: The values of C, in increasing order.
        weights: The coefficients, (sets, values of C, features).
        intercepts: The intercepts, (sets, values of C).
        accuracy: The mean accuracy on the held-out folds, (sets, values of C).
    """

    cs: NDArray[np.float64]
    weights: Vectors
    intercepts: Vectors
    accuracy: Vectors

    def best(self, cs: Sequence[float] | None = None) -> tuple[Vectors, Vectors, Vectors]:
        """Each set's weights, intercept and C, at its most accurate C. Ties go to the smallest.

        Args:
            cs: The values of C to choose among. By default, all of them.
        """
        allowed = np.isin(self.cs, self.cs if cs is None else cs)
        chosen = np.where(allowed, self.accuracy.round(9), -1).argmax(axis=1)
        sets = np.arange(len(chosen))
        return self.weights[sets, chosen], self.intercepts[sets, chosen], self.cs[chosen]


def stratified_folds(labels: Labels, folds: int) -> NDArray[np.int64]:
    """Each row's fold, as an unshuffled `StratifiedKFold` splits two-class `labels` in `folds`."""
    in_first_class = labels == labels[0]
    numbers, fold = np.arange(folds), np.empty(len(labels), np.int64)
    # Dealing out the rows like cards, class by class, gives each class's share of each fold.
    first_class_sizes = (in_first_class.sum() - numbers + folds - 1) // folds
    fold_sizes = (len(labels) - numbers + folds - 1) // folds
    fold[in_first_class] = numbers.repeat(first_class_sizes)
    fold[~in_first_class] = numbers.repeat(fold_sizes - first_class_sizes)
    return fold


def solve(
    vectors: Vectors,
    labels: Labels,
    sets: Sequence[TrainingSet],
    cs: Sequence[float],
    folds: int = 4,
    device: str = "cpu",
) -> RegularisationPath:
    """Fit a two-class L2 logistic regression to each training set at each C, and cross-validate it.

    Args:
        vectors: The matrix that all the sets take their rows from.
        labels: The class of each vector, 0 or 1.
        sets: The training sets: all without shifts, or all with shifts of one rank.
        cs: The values of C, the inverse of the penalty. With only one, no folds are fitted.
        folds: The number of cross-validation folds.
        device: The torch device to compute on.
    """
    grid = np.unique(np.asarray(cs, float))
    folds = folds if len(grid) > 1 else 0
    design = SharedDesign(vectors, labels, sets, device)
    table = np.zeros((3, len(sets), 1, design.width), np.float32)
    for index, (subset, slots) in enumerate(zip(sets, design.slots, strict=True)):
        own_labels = subset.labels(labels)
        table[0, index, 0, slots] = own_labels
        table[1, index, 0] = np.bincount(slots, subset.weights, design.width)
        table[2, index, 0, slots] = 1 + stratified_folds(own_labels, max(folds, 1))
    slot_table = torch.as_tensor(table, device=device)

    def fit(part: slice) -> tuple[Tensor, Vectors]:
        return _fit(design.part(part), slot_table[:, part], grid, folds)

    # The kernels use one thread each, so the sets are shared among the cores if they are many.
    work = len(sets) * (folds + 1) * (design.width + len(design.spread))
    count = min(torch.get_num_threads(), len(sets), work // _WORK_PER_THREAD)
    if count > 1 and _can_use_kernels(slot_table):
        edges = np.linspace(0, len(sets), count + 1).astype(int)
        results = list(on_each_core(fit, starmap(slice, pairwise(edges))))
    else:
        results = [fit(slice(None))]
    fits, accuracy = zip(*results, strict=True)
    return RegularisationPath(grid, *design.restore(torch.cat(fits)), np.concatenate(accuracy))


def _can_use_kernels(slot_table: Tensor) -> bool:
    return slot_table.is_cpu and kernels.available()


def _fit(
    design: SharedDesign, slot_table: Tensor, grid: NDArray[np.float64], folds: int
) -> tuple[Tensor, Vectors]:
    """For each set and C: the fit to all its rows, and the mean accuracy on the held-out folds.

    `slot_table` stacks each slot's label, its weight, and its fold counted from 1.
    """
    targets, row_weights, fold_of = slot_table
    # Fit 0 trains on every row; fit f leaves fold f out.
    left_out = fold_of == torch.arange(folds + 1, device=slot_table.device)[:, None]
    weights, held_out = row_weights * ~left_out, left_out[:, 1:].float()
    loss_type = FusedLogisticLoss if _can_use_kernels(slot_table) else LogisticLoss
    loss = loss_type(targets, weights, torch.zeros_like(weights))
    penalised = torch.ones_like(design.spread)
    penalised[-1] = 0  # the intercept
    fits, accuracy = [], np.zeros((len(targets), len(grid)))
    sizes, penalties = held_out.sum(dim=-1).cpu().numpy(), (penalised / c for c in grid)
    for index, coefficients in enumerate(follow(design, loss, penalties)):
        fits.append(coefficients[:, 0])
        if folds:
            right = (design.forward(coefficients).gather(1, fold_of.long()) > 0) == targets
            counts = (right.float() @ held_out.mT)[:, 0].cpu().numpy().astype(float)
            accuracy[:, index] = (counts / sizes).mean(axis=1)
    return torch.stack(fits, dim=1), accuracy
