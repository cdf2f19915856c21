"""What a new model gains and loses against an old one, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import Estimate
from obverse.evaluation.marks import Classes, Credit, measure_of
from obverse.io.examples import Examples
from obverse.io.questions import NONE
from obverse.proof.answers import Answers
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
        measure: What the accuracy is: `accuracy`, or with many labels a row `micro F1` or `F1`.
        lost: For a sign test: the rows that speak for the old model, and all that speak for either.
    """

    name: str
    rows: int
    old: float
    new: float
    gain: Estimate
    mended: int
    broken: int
    measure: str
    lost: tuple[int, int]

    @classmethod
    def of(cls, name: str, old: Credit, new: Credit, measure: str) -> "Change":
        """The change of this `name` and `measure`, from the `old` and the `new` model's credit."""
        mended, broken = (
            int((new.is_right > old.is_right).sum()),
            int((new.is_right < old.is_right).sum()),
        )
        # Rows move an F1 by unequal amounts, and then count as an effective number of rows.
        moves, variance = new.moves(old)
        each = abs(moves) * abs(moves).sum() / (variance or 1)
        lost = round(each[moves < 0].sum()), round(each.sum())
        figures = old.score, new.score, new.gain(old)
        return cls(name, len(moves), *figures, mended, broken, measure, lost)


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
        classes: On each class. With many labels a row, each label's F1 on all the rows.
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

    @property
    def measure(self) -> str:
        """What the accuracy on all the rows is called."""
        return self.overall.measure

    @property
    def parts(self) -> dict[str, list[Change]]:
        """The `classes` and the `groups`, by what one of them is called."""
        return {
            "class" if self.measure == "accuracy" else "label": self.classes,
            "group": self.groups,
        }


def changes_on(
    old: Answers, new: Answers, file: Examples, texts: Sequence[Record], labels: Classes
) -> Changes:
    """The `old` and the `new` model on the rows of a `file`, with these `texts` and `labels`."""
    before, after, questions = old.decided(texts), new.decided(texts), new.questions
    truth, *given = map(new.marks, (labels, before, after))
    was, now = (Credit.of(questions, truth, marks) for marks in given)
    groups, measure = np.array(file.groups, object), measure_of(questions)

    def part(name: Any, rows: NDArray[np.bool_]) -> Change:
        return Change.of(str(name), was.take(rows), now.take(rows), measure)

    def of_label(at: int) -> Change:
        if not questions.multi_label:
            return part(new.labels[at], truth[:, at])
        # A label can be lost by giving it too seldom or too often, so its rows alone do not tell.
        first, second = (Credit.of(questions, truth[:, [at]], marks[:, [at]]) for marks in given)
        return Change.of(str(new.labels[at]), first, second, "F1")._replace(
            rows=int(truth[:, at].sum())
        )

    def listed(marks: NDArray[np.bool_]) -> list[ChangedRow]:
        return [
            ChangedRow(
                file.rows[at],
                joined(texts[at]),
                *map(questions.name, (labels[at], before[at], after[at])),
            )
            for at in np.flatnonzero(marks).tolist()
        ]

    return Changes(
        Change.of("", was, now, measure),
        list(map(of_label, np.flatnonzero(truth.any(axis=0)).tolist())),
        [part(group, groups == group) for group in np.unique(groups)],
        (float((before != NONE).mean()), float((after != NONE).mean())),
        listed(now.is_right > was.is_right),
        listed(now.is_right < was.is_right),
    )
