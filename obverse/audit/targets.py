"""What a cue may go with. An audit sets the rows of each such target against all the others."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.marks import NO_LABEL, Marks, marks_of
from obverse.evaluation.scorer import log_odds_of
from obverse.io.questions import Questions


class Targets:
    """Each label and, where a row may have none, having none. A target is its index in `names`.

    Args:
        questions: The classifier's.
    """

    def __init__(self, questions: Questions) -> None:
        self.questions = questions
        self.names: list[Any] = [*questions.labels, *[NO_LABEL] * questions.multi_label]

    def marks(self, indices: Iterable[int]) -> Marks:
        """The targets of rows with these class `indices`."""
        return self._marks(self.questions.answers(indices))

    def given(self, scores: NDArray[np.float64]) -> Marks:
        """The targets that a classifier gives to texts with these `scores`."""
        return self._marks(self.questions.decide(scores))

    def log_odds(self, scores: NDArray[np.float64], target: int) -> NDArray[np.float64]:
        """The log-odds of a `target` for texts with these `scores`."""
        if not self.questions.multi_label:
            return log_odds_of(scores, target)
        # A text is as far from having no label as it is from losing its surest one.
        own = scores[:, target] if target < scores.shape[1] else 1 - scores.max(axis=1)
        return log_odds_of(np.c_[1 - own, own], 1)

    def answers(self, marks: Marks, target: int) -> NDArray[np.int64]:
        """For rows with these `marks`, the answer to the question that decides a `target`."""
        return marks[:, target].astype(int) if self.questions.multi_label else marks.argmax(axis=1)

    def _marks(self, answers: NDArray[np.int64]) -> Marks:
        marks = marks_of(self.questions, answers)
        return np.c_[marks, ~marks.any(axis=1)] if self.questions.multi_label else marks
