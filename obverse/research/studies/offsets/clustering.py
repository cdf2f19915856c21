"""Chooses the rows to revise by clustering. docs/results.md compares that with a random choice."""

import numpy as np
from numpy.typing import NDArray

from obverse.offsets.shift import Labels, Vectors


def choose_rows(vectors: Vectors, labels: Labels, k: int, seed: int) -> NDArray[np.int64]:
    """The indices of k rows that are clear examples of their class, and unlike one another.

    The classes take turns. The clearer half of each class is clustered, and the row nearest to each
    cluster's centre is chosen.

    Args:
        vectors: One vector for each row.
        labels: The class of each row.
        k: How many rows to choose.
        seed: Seeds k-means.
    """
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import KMeans

    classes, sizes = np.unique(labels, return_counts=True)
    turns = sorted(
        (turn, index) for index, size in enumerate(sizes) for turn in range(min(size, k))
    )
    order = np.array([index for _, index in turns[:k]])
    means = np.stack([vectors[labels == label].mean(axis=0) for label in classes])
    chosen = np.empty(len(order), np.int64)
    for index, count in zip(*np.unique(order, return_counts=True), strict=True):
        rows = np.flatnonzero(labels == classes[index])
        clarity = vectors[rows] @ (means[index] - means.mean(axis=0))
        rows = rows[np.argsort(-clarity, kind="stable")[: max(count, len(rows) // 2)]]
        distances = KMeans(count, n_init=1, random_state=seed).fit_transform(vectors[rows])
        chosen[order == index] = rows[linear_sum_assignment(distances.T)[1]]
    return chosen
