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
    """
    rows, claimed, right = (
        np.bincount(some, minlength=len(names)).tolist()
        for some in (labels, predicted, labels[labels == predicted])
    )
    classes = {
        str(name): {
            "rows": count,
            "precision": hits / max(1, claims),
            "recall": hits / max(1, count),
            "f1": 2 * hits / (count + claims),
        }
        for name, count, claims, hits in zip(names, rows, claimed, right, strict=True)
        if count + claims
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
    """The accuracy of each group and label, and the lowest of them."""
    cells: dict[tuple[str, int], list[bool]] = {}
    for group, label, right in zip(groups, labels.tolist(), labels == predicted, strict=True):
        cells.setdefault((group, label), []).append(bool(right))
    table: list[dict[str, Any]] = [
        {
            "group": group,
            "label": names[label],
            "rows": len(hits),
            "accuracy": sum(hits) / len(hits),
        }
        for (group, label), hits in sorted(cells.items())
    ]
    return {"worst_group": min(cell["accuracy"] for cell in table), "groups": table}
