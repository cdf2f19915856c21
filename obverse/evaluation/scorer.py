"""The interface through which a classifier is audited."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from obverse.io.questions import Questions
from obverse.records import Record

_ROUNDED_TO_ZERO = 1e-7  # what a probability of 0 is taken for; a served model gives six digits


class Scorer(Protocol):
    """Gives texts a probability for each label. A trained `Model` is one.

    If it gives a row any number of labels, it also has the attribute `multi_label`, which is True.
    """

    @property
    def labels(self) -> list[Any]:
        """The classes, in the order of the columns of `predict_proba`."""

    def predict_proba(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """One row for each text, an empty one included. With one label a row, each sums to 1."""

    def scores(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """The same, weighed so that the largest in each row is the classifier's decision.

        A classifier that weighs its classes alike often gives a rare label that is not the
        likeliest. So whatever judges a classifier asks for these. With many labels a row, a label
        is given where its score is over 0.5.
        """


def questions_of(scorer: Scorer) -> Questions:
    """What a `scorer` answers about each text."""
    return Questions(scorer.labels, getattr(scorer, "multi_label", False))


def by_question(scorer: Scorer) -> list[Scorer]:
    """For each of a `scorer`'s questions, a classifier of one label a row that answers it.

    Together they ask the `scorer` about each text once.
    """
    if not questions_of(scorer).multi_label:
        return [scorer]
    scored: dict[Record, NDArray[np.float64]] = {}
    return [OneLabel(scorer, at, scored) for at in range(len(scorer.labels))]


class OneLabel:
    """Whether a classifier of many labels a row gives one of them, as a `Scorer` of two classes.

    Args:
        whole: The classifier.
        place: The label's place among its labels.
        scored: Its scores so far, by text.
    """

    def __init__(
        self, whole: Scorer, place: int, scored: dict[Record, NDArray[np.float64]]
    ) -> None:
        self.whole, self.place, self._scored = whole, place, scored
        self.labels = list(list(questions_of(whole))[place].answers)

    def predict_proba(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """For each of the `texts`, the probability that it lacks the label, and that it has it."""
        given = self.whole.predict_proba(texts)[:, self.place]
        return np.column_stack([1 - given, given])

    def scores(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """The same for the classifier's scores of the `texts`."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._scored]:
            self._scored.update(zip(new, self.whole.scores(new), strict=True))
        given = np.array([self._scored[text][self.place] for text in texts])
        return np.column_stack([1 - given, given])


def log_odds(scorer: Scorer, texts: Sequence[Record], label: int) -> NDArray[np.float64]:
    """Each text's log-odds of one class against all the others.

    Args:
        scorer: The classifier.
        texts: The texts to score.
        label: The index of the class.
    """
    if not texts:
        return np.empty(0)
    return log_odds_of(scorer.scores(texts), label)


def log_odds_of(probabilities: NDArray[np.float64], label: int) -> NDArray[np.float64]:
    """The log-odds of the class with the index `label`, in each row of `probabilities`."""
    positive = np.where(probabilities > 0, probabilities, _ROUNDED_TO_ZERO)
    return np.log(positive[:, label]) - np.log(np.delete(positive, label, axis=1).sum(axis=1))
