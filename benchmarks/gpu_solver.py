"""The solver on a CUDA card, beside torch's own L-BFGS."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from benchmarks import data, logistic, solver
from benchmarks.timing import Records, compared, interleave
from obverse.offsets.shift import Labels, Vectors
from obverse.research.solver.batched import solve, stratified_folds
from obverse.research.solver.training_set import TrainingSet


def _lbfgs(rows: Tensor, labels: Tensor, masks: Tensor, c: float, start: Tensor) -> Tensor:
    """All the folds of one seed as one problem."""
    found = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([found], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = found[:, :-1] @ rows.T + found[:, -1:]
        losses = functional.binary_cross_entropy_with_logits(
            logits, labels.expand_as(logits), masks, reduction="sum"
        )
        total = losses + found[:, :-1].square().sum() / (2 * c)
        total.backward()
        return total

    optimiser.step(loss)
    return found.detach()


def _plain_solver(vectors: Vectors, labels: Labels, sets: list[TrainingSet]) -> Any:
    weights, cs = [], []
    for one in sets:
        built, wanted = logistic.built(vectors, labels, one)
        arrays = built - built.mean(axis=0), wanted, 1 + stratified_folds(wanted, logistic.FOLDS)
        rows, targets, fold = (torch.tensor(a, device="cuda", dtype=torch.float32) for a in arrays)
        held = fold == torch.arange(logistic.FOLDS + 1, device="cuda")[:, None]
        found, path = rows.new_zeros(len(held), rows.shape[1] + 1), []
        for c in solver.CS:
            found = _lbfgs(rows, targets, (~held).float(), c, found)
            right = (found[:, :-1] @ rows.T + found[:, -1:] > 0) == targets
            path.append((int((right & held).sum()), -c, found[0, :-1].cpu().numpy()))
        _, negated, best = max(path, key=lambda entry: entry[:2])
        weights.append(best)
        cs.append(-negated)
    return weights, cs


def run() -> Records:
    whole = solver.problem(data.SMALL_ENCODER)
    solve(*whole, solver.CS, device="cuda")
    runs = interleave(
        {
            "ours": lambda _: solve(*whole, solver.CS, device="cuda").best()[::2],
            "peer": lambda _: _plain_solver(*whole),
        },
        rounds=3,
    )
    ours, peer = (solver.error(*whole, *one.results[0]) for one in runs.values())
    quality = {"coefficient_error": ours, "peer_coefficient_error": peer}
    return {"gpu_solver": compared(runs["ours"], runs["peer"], quality, ours <= solver.MOST_ERROR)}
