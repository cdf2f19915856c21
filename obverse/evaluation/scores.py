"""Accuracy and F1: overall, by class and by group."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import accuracy_interval
from obverse.evaluation.marks import marks_of
from obverse.io.questions import Questions

Answers = NDArray[np.int64]
"""A row for each text, with its answer to each question."""


def class_scores(truth: Answers, decided: Answers, questions: Questions) -> dict[str, Any]:
    """Accuracy with its 95% interval, the majority baseline, F1, and each label's figures.

    A row is right if every answer is. Labels that are neither present nor predicted are left out.

    Args:
        truth: The true answers.
        decided: The classifier's, with `NONE` where it gave none.
        questions: What they answer.
    """
    rows, predictions, right = _tallies(truth, decided, questions)
    classes = {
        str(questions.labels[at]): {
            "rows": int(rows[at]),
            "precision": float(right[at] / max(1, predictions[at])),
            "recall": float(right[at] / max(1, rows[at])),
            "f1": _f1(rows[at], predictions[at], right[at]),
        }
        for at in np.flatnonzero(rows + predictions).tolist()
    }
    accuracy = accuracy_interval(int((truth == decided).all(axis=1).sum()), len(truth))
    commonest = int(np.unique(truth, axis=0, return_counts=True)[1].max())
    return {
        "rows": len(truth),
        "multi_label": questions.multi_label,
        "accuracy": accuracy.value,
        "interval": [accuracy.low, accuracy.high],
        "majority_baseline": commonest / len(truth),
        "macro_f1": float(np.mean([scores["f1"] for scores in classes.values()] or 1)),
        "micro_f1": _f1(rows.sum(), predictions.sum(), right.sum()),
        "classes": classes,
    }


def group_scores(
    truth: Answers, decided: Answers, questions: Questions, groups: Sequence[str]
) -> dict[str, Any]:
    """For each group and label, the share of its rows that got the label, and the F1.

    The worst group has the lowest such share. With many labels a row, giving every label would make
    that perfect, so it is the lowest micro F1 of a group.

    Args:
        truth: The true answers.
        decided: The classifier's, with `NONE` where it gave none.
        questions: What they answer.
        groups: Each row's group.
    """
    members = defaultdict(list)
    for row, group in enumerate(groups):
        members[group].append(row)
    table: list[dict[str, Any]] = []
    pooled = []
    for group, places in sorted(members.items()):
        rows, predictions, right = _tallies(truth[places], decided[places], questions)
        pooled.append(_f1(rows.sum(), predictions.sum(), right.sum()))
        table += [
            {
                "group": group,
                "label": questions.labels[at],
                "rows": int(rows[at]),
                "accuracy": float(right[at] / rows[at]),
                "f1": _f1(rows[at], predictions[at], right[at]),
            }
            for at in np.flatnonzero(rows).tolist()
        ]
    worst = min(pooled if questions.multi_label else (entry["accuracy"] for entry in table))
    return {"worst_group": worst, "groups": table}


def _tallies(truth: Answers, decided: Answers, questions: Questions) -> list[NDArray[np.int64]]:
    """For each label, the rows that have it, those that got it, and those that did both."""
    has, got = marks_of(questions, truth), marks_of(questions, decided)
    return [marks.sum(axis=0) for marks in (has, got, has & got)]


def _f1(rows: int, predictions: int, right: int) -> float:
    """Where no label is due and none is given, nothing is wrong."""
    return float(2 * right / (rows + predictions)) if rows + predictions else 1.0
