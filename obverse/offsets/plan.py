"""Which rows a method trains on, with which labels and weights. No vector is needed for that."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.offsets.shift import Labels

# With many classes a row is shifted to a random few of them, fewer as the data grows.
_MOST_TARGETS = 8
_SHIFTED_ROWS_WANTED = 200_000


class Plan(NamedTuple):
    """A training set, with one entry for each row. Classes are indices.

    Attributes:
        rows: Indices into the training rows, followed by the pairs' originals and then by their
            revisions.
        sources: The class of the row as it was given.
        labels: The class to train on. Where it is not the source, the row is shifted to it.
        weights: How many times the row counts.
    """

    rows: NDArray[np.intp]
    sources: Labels
    labels: Labels
    weights: NDArray[np.int64]


def plan_rows(
    labels: Labels, sides: Labels, targets: Callable[[int], list[int]], repeats: int, seed: int
) -> Plan:
    """Each class's rows followed by their shifts, as De Raedt et al. order them; then the pairs.

    Args:
        labels: The class of each training row.
        sides: The classes of the pairs' originals, and then of their revisions.
        targets: Gives the classes that a row of a class can be shifted to.
        repeats: The weight of each side of each pair. With 0, the pairs are left out.
        seed: Seeds the choice among many targets.
    """
    blocks = list(_blocks(labels, targets, np.random.default_rng(seed)))
    sides = sides if repeats else sides[:0]
    rows = np.concatenate([*(rows for rows, _ in blocks), len(labels) + np.arange(len(sides))])
    wanted = np.concatenate([*(np.full(len(rows), target) for rows, target in blocks), sides])
    weights = np.where(rows < len(labels), 1, repeats)
    return Plan(rows, np.append(labels, sides)[rows], wanted, weights)


def _blocks(
    labels: Labels, targets: Callable[[int], list[int]], rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.intp], int]]:
    most = int(np.clip(_SHIFTED_ROWS_WANTED // len(labels), 1, _MOST_TARGETS))
    for source in np.unique(labels).tolist():
        rows, reachable = np.flatnonzero(labels == source), targets(source)
        yield rows, source
        ranks = rng.permuted(np.tile(np.arange(len(reachable)), (len(rows), 1)), axis=1)
        for target, rank in zip(reachable, ranks.T, strict=True):
            if (rank < most).any():
                yield rows[rank < most], target
