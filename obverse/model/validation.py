"""Held-out folds, which choose C, calibrate the probabilities and compare the methods."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from threadpoolctl import ThreadpoolController

from obverse.encoding.cores import core_count, on_each_core
from obverse.io.problems import text_key
from obverse.language.near_duplicates import near_duplicates
from obverse.model.calibration import calibrate
from obverse.model.heads import Encoded, Fit, candidate_cs, fit_heads
from obverse.model.logistic import ROUGH_TOLERANCE
from obverse.offsets.shift import Labels
from obverse.progress import progress
from obverse.records import Pair, Record
from obverse.spec import ClassWeight

FOLDS = 5

_MOST_BYTES_SHARED = 50_000_000  # of vectors. Each fold at work holds two copies of them.


class Folds(NamedTuple):
    """The fold that holds out each item.

    Attributes:
        rows: For each training row.
        pairs: For each pair that changes the label.
        same_label: For each pair that keeps it. A pair with -1 is never held out.
    """

    rows: NDArray[np.int64]
    pairs: NDArray[np.int64]
    same_label: NDArray[np.int64] = np.zeros(0, np.int64)


class HeldOut(NamedTuple):
    """Logits of each item, from the fold that held it out.

    Attributes:
        c: The C that was used.
        rows: Of the training rows.
        originals: Of the originals of the pairs that change the label.
        revisions: Of their revisions.
        same_originals: Of the originals of the pairs that keep the label.
        same_revisions: Of their revisions.
        production: Of production's labelled rows.
    """

    c: float
    rows: NDArray[np.float64]
    originals: NDArray[np.float64]
    revisions: NDArray[np.float64]
    same_originals: NDArray[np.float64] = np.zeros((0, 0))
    same_revisions: NDArray[np.float64] = np.zeros((0, 0))
    production: NDArray[np.float64] = np.zeros((0, 0))


def assign_folds(
    texts: Sequence[Record], labels: Labels, pairs: Sequence[Pair], seed: int
) -> Folds:
    """Stratified folds in which a text, its near-duplicates and its revisions stay together.

    Args:
        texts: The training rows.
        labels: The class of each.
        pairs: The pairs, whose folds are returned as `Folds.pairs` in this order.
        seed: Seeds the assignment.
    """
    nodes: dict[str, int] = {}

    def node(text: Record) -> int:
        return nodes.setdefault(text_key(text), len(nodes))

    row_nodes = np.array([node(text) for text in texts])
    links = np.array([(node(pair.text), node(pair.revised)) for pair in pairs], int).reshape(-1, 2)
    every = np.concatenate([links, row_nodes[_kept_together(near_duplicates(texts), labels)]])
    graph = coo_array((np.ones(len(every)), every.T), shape=(len(nodes), len(nodes)))
    count, group_of = connected_components(graph, directed=False)
    row_groups, pair_groups = group_of[row_nodes], group_of[links[:, 0]]

    label, paired = np.full(count, -1), np.isin(np.arange(count), pair_groups)
    label[row_groups] = labels
    # Dealing the groups out in this order spreads the pairs and each class evenly.
    order = np.lexsort((np.random.default_rng(seed).random(count), label, paired))
    fold = np.empty(count, np.int64)
    fold[order] = np.arange(count) % FOLDS
    return Folds(fold[row_groups], fold[pair_groups])


def _kept_together(links: Sequence[tuple[int, int]], labels: Labels) -> NDArray[np.int64]:
    """The `links` between rows, in turn, while no cluster has over a quarter of a class.

    Where more are alike, that is how the class is written, and each fold needs some of it.
    """
    room, kept = np.bincount(labels) / 4, []
    clusters = {row: (Counter([labels[row]]), [row]) for link in links for row in link}
    for link in links:
        small, large = sorted((clusters[row] for row in link), key=lambda one: len(one[1]))
        if small is not large and all(
            n + large[0][y] <= max(1, room[y]) for y, n in small[0].items()
        ):
            large[0].update(small[0])
            large[1].extend(small[1])
            clusters.update(dict.fromkeys(small[1], large))
            kept.append(link)
    return np.array(kept, np.int64).reshape(-1, 2)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def hold_out(
    method: Fit,
    data: Encoded,
    folds: Folds,
    class_weight: ClassWeight,
    seed: int,
    cs: Sequence[float] | None = None,
) -> HeldOut:
    """Cross-validate a method. Of several C, the one with the best calibrated loss is kept.

    Args:
        method: How the pairs are used.
        data: The rows and pairs.
        folds: Where each is held out.
        class_weight: Whether classes count alike.
        seed: Seeds the method's random choices.
        cs: The values of C to try. By default, the method's own.
    """
    cs = cs or candidate_cs(method, data)
    parts = data.parts
    fold_of = folds.rows, folds.pairs, folds.pairs, folds.same_label, folds.same_label
    logits = [np.zeros((len(cs), len(part), data.classes)) for part in parts]

    def score(fold: int) -> None:
        if (folds.rows == fold).all():
            return
        training = data.take(folds.rows != fold, folds.pairs != fold, folds.same_label != fold)
        heads = fit_heads(method, training, cs, class_weight, seed, ROUGH_TOLERANCE)
        for index, head in enumerate(heads):
            for scores, part, where in zip(logits, parts, fold_of, strict=True):
                scores[index, where == fold] = head.logits(part[where == fold])

    # Whole folds keep the cores busier than shares of each matrix product do.
    at_once = min(FOLDS, core_count()) if data.vectors.nbytes < _MOST_BYTES_SHARED else 1
    with (
        progress(f"Cross-validating ({method})", FOLDS, "folds") as counter,
        _blas().limit(limits=core_count() // at_once),
    ):
        for _ in on_each_core(score, range(FOLDS), at_once):
            counter.update()
    losses = [calibrate(scores, data.labels)[1] for scores in logits[0]] if len(cs) > 1 else [0]
    best = int(np.argmin(losses))
    return HeldOut(cs[best], *(scores[best].copy() for scores in logits))
