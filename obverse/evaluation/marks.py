"""Rows' labels as a table of marks, in which one label a row and many look alike."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import Estimate, gain_interval
from obverse.io.questions import Questions

Marks = NDArray[np.bool_]
"""A row for each text, and a column for each label: whether the text has it, or is given it."""

Classes = NDArray[np.int64]
"""Each row's class index. With many labels a row they are Python's integers, of any size."""

NO_LABEL = "(no label)"
"""What a report calls an empty `LabelSet`."""


def as_classes(questions: Questions, indices: Iterable[int]) -> Classes:
    """The class `indices` of a task with these `questions`, as an array."""
    return np.array(list(map(int, indices)), object if questions.multi_label else np.int64)


def marks_of(questions: Questions, answers: NDArray[np.int64]) -> Marks:
    """The marks for rows of `answers` to the `questions`. An abstention has none."""
    return np.equal(answers, 1 if questions.multi_label else np.arange(len(questions.labels)))


def rarest(marks: Marks) -> NDArray[np.int64]:
    """The index of each row's rarest label among the `marks`, or their number if it has none."""
    order = np.argsort(marks.sum(axis=0), kind="stable")
    found = np.c_[marks[:, order], np.ones(len(marks), bool)].argmax(axis=1)
    return np.append(order, len(order))[found]


def turns(marks: Marks) -> NDArray[np.int64]:
    """An order of the rows of `marks` in which the labels take turns, so rare ones come early."""
    lines = rarest(marks)
    places = np.empty(len(marks), np.int64)
    for line in np.unique(lines):
        own = lines == line
        places[own] = np.arange(own.sum())
    return np.argsort(places, kind="stable")


class Credit(NamedTuple):
    """How a classifier did on each row.

    Attributes:
        earned: The labels that the row both has and is given.
        at_stake: The mean of the number that it has, and the number that it is given.
    """

    earned: NDArray[np.float64]
    at_stake: NDArray[np.float64]

    @classmethod
    def of(cls, questions: Questions, truth: Marks, given: Marks) -> "Credit":
        """That for the marks `given`. If the `questions` need one label, giving none is wrong."""
        stakes = (truth.sum(axis=1) + given.sum(axis=1)) / 2
        earned = (truth & given).sum(axis=1, dtype=np.float64)
        return cls(earned, stakes if questions.multi_label else np.ones(len(truth)))

    @property
    def score(self) -> float:
        """The accuracy, or with many labels a row the micro F1, in which no label earns nothing."""
        return float(self.earned.sum() / (self.at_stake.sum() or 1))

    @property
    def is_right(self) -> NDArray[np.bool_]:
        """Whether each row is given just the labels that it has."""
        return np.equal(self.earned, self.at_stake)

    def weighed(self, weights: NDArray[np.float64]) -> "Credit":
        """The same with `weights` for the rows."""
        return Credit(weights * self.earned, weights * self.at_stake)

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Credit":
        """That of some `rows`."""
        return Credit(self.earned[rows], self.at_stake[rows])

    def moves(self, old: "Credit") -> tuple[NDArray[np.float64], float]:
        """What each row adds to the gain over an `old` credit, and the sum's variance by chance."""
        usual, more = (self.score + old.score) / 2, self.at_stake - old.at_stake
        moves = self.earned - old.earned - usual * more
        # A label that is added or taken off leaves an F1 as it is if it is right F1 / 2 of the
        # time. So a run of wrong ones, as a slightly lower threshold gives, is little evidence.
        return moves, float(max(moves @ moves, more @ more * usual * (2 - usual)))

    def gain(self, old: "Credit") -> Estimate:
        """The gain in `score` over an `old` credit, with a paired interval by the delta method."""
        sizes = [float(one.at_stake.sum()) or 1 for one in (self, old)]
        rows = sum(sizes) / 2
        (net_after, after), (net_before, before) = (
            (
                one.earned.sum() * (rows / size),
                (one.earned - one.score * one.at_stake) * (rows / size),
            )
            for one, size in zip((self, old), sizes, strict=True)
        )
        net = float(net_after - net_before)
        return gain_interval(net, float(np.square(after - before).sum()) + net**2 / rows, rows)


def measure_of(questions: Questions) -> str:
    """What `Credit.score` is called for a task with these `questions`."""
    return "micro F1" if questions.multi_label else "accuracy"
