"""The interface through which a classifier is audited."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from obverse.records import Record

_ROUNDED_TO_ZERO = 1e-7  # what a probability of 0 is taken for; a served model gives six digits


class Scorer(Protocol):
    """Gives texts a probability for each label. A trained `Model` is one."""

    @property
    def labels(self) -> list[Any]:
        """The classes, in the order of the columns of `predict_proba`."""

    def predict_proba(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """One row for each text, an empty one included. Each row sums to 1."""

    def scores(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """The same, weighed so that the largest in each row is the classifier's decision.

        A classifier that weighs its classes alike often gives a rare label that is not the
        likeliest. So whatever judges a classifier asks for these.
        """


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
