"""What a new model gains and loses against an old one, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import Estimate, paired_interval
from obverse.io.examples import Examples
from obverse.proof.accuracy import Classes
from obverse.proof.answers import NONE, Answers
from obverse.records import Record, joined


class Change(NamedTuple):
    """Two models' accuracies on some rows.

    Attributes:
        name: The class or the group, or "" for all the rows.
        rows: How many rows.
        old: The old model's accuracy, from 0 to 1.
        new: The new model's.
        gain: Their difference, with its paired 95% interval.
        mended: The number of rows that only the new model gets right.
        broken: The number that only the old one does.
    """

    name: str
    rows: int
    old: float
    new: float
    gain: Estimate
    mended: int
    broken: int

    @classmethod
    def of(cls, name: str, old: NDArray[np.bool_], new: NDArray[np.bool_]) -> "Change":
        """The change of this `name`, from which rows the `old` and the `new` model get right."""
        moves = int((new & ~old).sum()), int((old & ~new).sum())
        return cls(
            name, len(old), float(old.mean()), float(new.mean()), paired_interval(new, old), *moves
        )


class ChangedRow(NamedTuple):
    """A row that only one of two models gets right.

    Attributes:
        row: Its number, as a spreadsheet shows it.
        text: Its text, on one line.
        label: Its label.
        old: The old model's answer, or None if it abstained.
        new: The new model's.
    """

    row: int
    text: str
    label: Any
    old: Any
    new: Any


@dataclass(frozen=True)
class Changes:
    """Two models on the rows of one file. An abstention counts as wrong.

    Attributes:
        overall: On all the rows.
        classes: On each class.
        groups: On each group.
        coverage: The share of the rows that the old model answers, and that the new one does.
        mended: The rows that only the new model gets right.
        broken: The rows that only the old one does.
    """

    overall: Change
    classes: list[Change]
    groups: list[Change]
    coverage: tuple[float, float]
    mended: list[ChangedRow]
    broken: list[ChangedRow]


def changes_on(
    old: Answers, new: Answers, file: Examples, texts: Sequence[Record], labels: Classes
) -> Changes:
    """The `old` and the `new` model on the rows of a `file`, with these `texts` and `labels`."""
    before, after = old.decided(texts), new.decided(texts)
    was_right, is_right = before == labels, after == labels

    def parts(values: NDArray[Any], name: Any = str) -> list[Change]:
        marked = ((value, values == value) for value in np.unique(values))
        return [Change.of(str(name(v)), was_right[rows], is_right[rows]) for v, rows in marked]

    def listed(marks: NDArray[np.bool_]) -> list[ChangedRow]:
        return [
            ChangedRow(
                file.rows[at],
                joined(texts[at]),
                *map(new.name, (labels[at], before[at], after[at])),
            )
            for at in np.flatnonzero(marks).tolist()
        ]

    return Changes(
        Change.of("", was_right, is_right),
        parts(labels, new.name),
        parts(np.array(file.groups, object)),
        (float((before != NONE).mean()), float((after != NONE).mean())),
        listed(is_right & ~was_right),
        listed(was_right & ~is_right),
    )
