"""Held-out folds, which choose C, calibrate the probabilities and compare the methods."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import log_softmax

from obverse.io.problems import text_key
from obverse.model.heads import Encoded, candidate_cs, fit_heads
from obverse.model.options import ClassWeight, Method
from obverse.offsets.shift import Labels
from obverse.task import Pair

FOLDS = 5


class Folds(NamedTuple):
    """The fold of each training row and of each pair."""

    rows: NDArray[np.int64]
    pairs: NDArray[np.int64]


class HeldOut(NamedTuple):
    """The chosen C, and the logits of each row and pair from the fold that left it out."""

    c: float
    rows: NDArray[np.float64]
    originals: NDArray[np.float64]
    revisions: NDArray[np.float64]


def assign_folds(texts: Sequence[str], labels: Labels, pairs: Sequence[Pair], seed: int) -> Folds:
    """Stratified folds in which a text, its duplicates and its revisions stay together."""
    nodes: dict[str, int] = {}

    def node(text: str) -> int:
        return nodes.setdefault(text_key(text), len(nodes))

    row_nodes = np.array([node(text) for text in texts])
    links = np.array([(node(pair.text), node(pair.revised)) for pair in pairs], int).reshape(-1, 2)
    graph = coo_array((np.ones(len(links)), links.T), shape=(len(nodes), len(nodes)))
    count, group_of = connected_components(graph, directed=False)
    row_groups, pair_groups = group_of[row_nodes], group_of[links[:, 0]]

    label, paired = np.full(count, -1), np.isin(np.arange(count), pair_groups)
    label[row_groups] = labels
    # Dealing the groups out in this order spreads the pairs and each class evenly.
    order = np.lexsort((np.random.default_rng(seed).random(count), label, paired))
    fold = np.empty(count, np.int64)
    fold[order] = np.arange(count) % FOLDS
    return Folds(fold[row_groups], fold[pair_groups])


def hold_out(
    method: Method, data: Encoded, folds: Folds, class_weight: ClassWeight, seed: int
) -> HeldOut:
    """Cross-validate a method. Of several C, the one with the best calibrated loss is kept."""
    cs = candidate_cs(method, data)
    parts = data.vectors, data.pairs.original, data.pairs.revised
    logits = [np.zeros((len(cs), len(part), data.classes)) for part in parts]
    for fold in range(FOLDS):
        left_out = folds.rows == fold, folds.pairs == fold, folds.pairs == fold
        if left_out[0].all():
            continue
        training = data.take(~left_out[0], ~left_out[1])
        for index, head in enumerate(fit_heads(method, training, cs, class_weight, seed)):
            for scores, part, chosen in zip(logits, parts, left_out, strict=True):
                scores[index, chosen] = head.logits(part[chosen])
    best = int(np.argmin([calibrate(scores, data.labels)[1] for scores in logits[0]]))
    return HeldOut(cs[best], *(scores[best] for scores in logits))


def calibrate(logits: NDArray[np.float64], labels: Labels) -> tuple[float, float]:
    """The temperature with the least log-loss, and that loss.

    Targets are smoothed by one row's worth, as Platt's are, so that a few held-out rows that are
    all right do not claim certainty.
    """
    # A class that a fold never saw says nothing about the scale of the others' logits.
    known = (np.ptp(logits, axis=1) < 1e3) & logits.any(axis=1)
    logits, labels = logits[known], labels[known]
    if not len(labels):
        return 1.0, 0.0
    doubt = 2 / (len(labels) + 2)

    def loss(log_temperature: float) -> float:
        logs = log_softmax(logits / np.exp(log_temperature), axis=1)
        return float(
            -(1 - doubt) * logs[np.arange(len(labels)), labels].mean() - doubt * logs.mean()
        )

    best = minimize_scalar(loss, bounds=(-7, 5), method="bounded")
    return float(np.exp(best.x)), float(best.fun)
