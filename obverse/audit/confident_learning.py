"""How many labels are wrong, by confident learning (Northcutt et al. 2021, JAIR 70).

The count is that of cleanlab's `find_label_issues`, which prunes by noise rate.
"""

import numpy as np
from numpy.typing import NDArray

TIE = 1e-6  # probabilities this close count as equal


def wrong_label_count(labels: NDArray[np.int64], probabilities: NDArray[np.float64]) -> int:
    """The estimated number of rows whose label is wrong.

    Args:
        labels: The index of each row's class. Every class has a row.
        probabilities: For each row, those of a model that was trained without it.
    """
    is_wrong = np.zeros(len(labels), bool)
    for given, counts in enumerate(_confident_joint(labels, probabilities)):
        rows = np.flatnonzero(labels == given)
        counts = counts - (counts[given] == 0)  # each class keeps a row
        for true in np.flatnonzero(counts > 0) if len(rows) > 1 else ():
            margins = probabilities[rows, true] - probabilities[rows, given]
            is_wrong[rows[np.argsort(-margins)[: counts[true]]]] |= true != given
    own = probabilities[range(len(labels)), labels]
    return int((is_wrong & (own + TIE < probabilities.max(axis=1))).sum())


def _confident_joint(
    labels: NDArray[np.int64], probabilities: NDArray[np.float64]
) -> NDArray[np.int64]:
    """The number of rows of each given class, down, that belong to each class, across."""
    classes, sizes = probabilities.shape[1], np.bincount(labels)
    usual = np.array([probabilities[labels == one, one].mean() for one in range(classes)])
    is_sure = probabilities >= usual.clip(2 * TIE) - TIE
    true = np.where(is_sure.sum(axis=1) > 1, probabilities.argmax(axis=1), is_sure.argmax(axis=1))
    joint = np.zeros((classes, classes), order="F")  # the order of summing decides ties below
    np.add.at(joint, (labels, true), is_sure.any(axis=1))
    np.fill_diagonal(joint, joint.diagonal().clip(1))
    joint = joint / joint.sum(axis=1, keepdims=True) * sizes[:, None]
    joint = joint / joint.sum() * len(labels)
    # Rounded by largest remainder, so that each class keeps its size.
    rounded = joint.round().astype(np.int64)
    for row, exact, short in zip(rounded, joint, sizes - rounded.sum(axis=1), strict=True):
        order = np.argsort(exact - row)
        row[order[::-1][:short] if short > 0 else order[:-short]] += np.sign(short)
    return rounded
