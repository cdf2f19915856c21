"""Accuracy overall, by class and by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import accuracy_interval


def class_scores(
    labels: NDArray[np.int64], predicted: NDArray[np.int64], names: Sequence[Any]
) -> dict[str, Any]:
    """Accuracy with its 95% interval, the majority baseline, macro F1, and each class's figures.

    Classes that are neither present nor predicted are left out.

    Args:
        labels: The index of each row's true class.
        predicted: The index of each row's predicted class, or -1 if it got none.
        names: The classes, in the order of their indices.
    """
    rows, predictions, right = (
        np.bincount(indices, minlength=len(names)).tolist()
        for indices in (labels, predicted[predicted >= 0], labels[labels == predicted])
    )
    classes = {
        str(name): {
            "rows": count,
            "precision": hits / max(1, times_predicted),
            "recall": hits / max(1, count),
            "f1": 2 * hits / (count + times_predicted),
        }
        for name, count, times_predicted, hits in zip(names, rows, predictions, right, strict=True)
        if count + times_predicted
    }
    accuracy = accuracy_interval(sum(right), len(labels))
    return {
        "rows": len(labels),
        "accuracy": accuracy.value,
        "interval": [accuracy.low, accuracy.high],
        "majority_baseline": max(rows) / len(labels),
        "macro_f1": float(np.mean([scores["f1"] for scores in classes.values()])),
        "classes": classes,
    }


def group_scores(
    labels: NDArray[np.int64],
    predicted: NDArray[np.int64],
    names: Sequence[Any],
    groups: Sequence[str],
) -> dict[str, Any]:
    """The accuracy for each combination of group and label, and the lowest of them.

    Args:
        labels: The index of each row's true class.
        predicted: The index of each row's predicted class.
        names: The classes, in the order of their indices.
        groups: Each row's group.
    """
    outcomes: dict[tuple[str, int], list[bool]] = {}
    for group, label, right in zip(groups, labels.tolist(), labels == predicted, strict=True):
        outcomes.setdefault((group, label), []).append(bool(right))
    table: list[dict[str, Any]] = [
        {
            "group": group,
            "label": names[label],
            "rows": len(hits),
            "accuracy": sum(hits) / len(hits),
        }
        for (group, label), hits in sorted(outcomes.items())
    ]
    return {"worst_group": min(entry["accuracy"] for entry in table), "groups": table}
