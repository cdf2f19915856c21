"""Held-out folds, which choose C, calibrate the probabilities and compare the methods."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from obverse.io.problems import text_key
from obverse.language.near_duplicates import near_duplicates
from obverse.model.calibration import calibrate, loss_with_priors
from obverse.model.heads import Balance, Encoded, Fit, candidate_cs, fit_heads
from obverse.model.logistic import ROUGH_TOLERANCE
from obverse.model.parallel import fit_side_by_side
from obverse.model.trained import Head
from obverse.offsets.shift import Labels
from obverse.records import Pair, Record

FOLDS = 5

_ROWS_TO_CHOOSE_C = 4000  # once the first folds hold so many, the others need not try each C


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
        labels: The class of each, or its `strata`.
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


def strata(answers: NDArray[np.int64]) -> Labels:
    """For each row of `answers`, what the folds should spread evenly: its rarest answer."""
    keys = answers + 2 * np.arange(answers.shape[1])  # only a lone question has more than two
    rarest = keys[np.arange(len(keys)), np.bincount(keys.ravel())[keys].argmin(axis=1)]
    return np.unique(rarest, return_inverse=True)[1]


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


def hold_out(
    method: Fit,
    data: Encoded,
    folds: Folds,
    class_weight: Balance,
    seed: int,
    cs: Sequence[float] | None = None,
    first_heads: dict[float, Head] | None = None,
) -> HeldOut:
    """Cross-validate a method. Each C is tried in turn, until the calibrated loss rises.

    Args:
        method: How the pairs are used.
        data: The rows and pairs.
        folds: Where each is held out.
        class_weight: Whether classes count alike.
        seed: Seeds the method's random choices.
        cs: The values of C to try, rising. By default, the method's own.
        first_heads: Receives the first fold's head at each C. A fit to all rows may start there.
    """
    cs = cs or candidate_cs(method, data)
    parts = data.parts
    fold_of = folds.rows, folds.pairs, folds.pairs, folds.same_label, folds.same_label
    logits = [np.zeros((len(part), data.classes)) for part in parts]

    def path(fold: int, tried: Sequence[float]) -> Iterator[bool]:
        """Each step fills in a fold's logits at the next C, from the head at the one before."""
        if (folds.rows == fold).all():
            return
        training = data.take(folds.rows != fold, folds.pairs != fold, folds.same_label != fold)
        heads = fit_heads(method, training, tried, class_weight, seed, ROUGH_TOLERANCE)
        for c, head in zip(tried, heads, strict=True):
            if fold == 0 and first_heads is not None:
                first_heads[c] = head
            for scores, part, at in zip(logits, parts, fold_of, strict=True):
                scores[at == fold] = head.logits(part[at == fold])
            yield True

    def side_by_side(step: Callable[[Any], object], items: Sequence[Any]) -> None:
        fit_side_by_side(step, items, data.vectors.nbytes, f"Cross-validating ({method})", "folds")

    best, least, choosing = cs[0], np.inf, 0
    if len(cs) > 1:
        choosing = min(FOLDS, ceil(FOLDS * _ROWS_TO_CHOOSE_C / len(folds.rows)))
        paths = [path(fold, cs) for fold in range(choosing)]
        for c in cs:
            before = [scores.copy() for scores in logits]
            side_by_side(lambda steps: next(steps, None), paths)
            if class_weight == "intercepts":  # a temperature alone cannot undo their shift
                loss = loss_with_priors(logits[0], data.labels)
            else:
                loss = calibrate(logits[0], data.labels)[1]
            if loss >= least:
                logits = before
                break
            best, least = c, loss
        paths.clear()  # each holds a copy of the rows
    side_by_side(lambda fold: list(path(fold, [best])), range(choosing, FOLDS))
    return HeldOut(best, *logits)
