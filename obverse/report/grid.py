"""A table of finished strings, which the terminal and the pages both show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Grid:
    """The first `left` columns are words and the others numbers. `best` cells are emphasised."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    note: str = ""
    best: set[tuple[int, int]] = field(default_factory=set)


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def class_grid(title: str, scores: dict[str, Any]) -> Grid:
    """Each class's figures, from `class_scores`."""
    rows = [
        [label, f"{one['rows']:,}", *(percent(one[name]) for name in ("precision", "recall", "f1"))]
        for label, one in scores["classes"].items()
    ]
    note = (
        f"Macro F1 is {percent(scores['macro_f1'])}. Always answering the largest class would "
        f"score {percent(scores['majority_baseline'])}%."
    )
    return Grid(title, ["label", "rows", "precision", "recall", "F1"], rows, note=note)
