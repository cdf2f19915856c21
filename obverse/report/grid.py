"""A table of formatted strings, which the terminal and the pages both show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Grid:
    """A table that is ready to show.

    Attributes:
        title: The heading above it.
        header: The columns' names.
        rows: The cells, row by row.
        left: How many columns, from the first, hold words and are aligned left. The others hold
            numbers.
        note: An explanation to show with it.
        best: The row and column of each cell to emphasise.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    note: str = ""
    best: set[tuple[int, int]] = field(default_factory=set)


def _points(share: float) -> float:
    return round(100 * float(share), 1) + 0  # adding 0 turns -0.0 into 0.0


def percent(share: float) -> str:
    """A share from 0 to 1 as a percentage, with one decimal and no % sign."""
    return f"{_points(share):.1f}"


def with_interval(estimate: Sequence[float], signed: bool = False) -> str:
    """An `estimate` and its interval as percentages, each with its sign if `signed`."""
    value, low, high = (f"{_points(share):{'+' if signed else ''}.1f}" for share in estimate)
    return f"{value} [{low}, {high}]"


def class_grid(title: str, scores: dict[str, Any]) -> Grid:
    """A table called `title` of each class's `scores`, as `class_scores` returns them."""
    rows = [
        [label, f"{one['rows']:,}", *(percent(one[name]) for name in ("precision", "recall", "f1"))]
        for label, one in scores["classes"].items()
    ]
    note = (
        f"Macro F1 is {percent(scores['macro_f1'])}. Always answering the largest class would "
        f"score {percent(scores['majority_baseline'])}%."
    )
    if scores["multi_label"]:
        macro, micro = percent(scores["macro_f1"]), percent(scores["micro_f1"])
        note = f"Macro F1 is {macro}, and micro F1 is {micro}."
    return Grid(title, ["label", "rows", "precision", "recall", "F1"], rows, note=note)
