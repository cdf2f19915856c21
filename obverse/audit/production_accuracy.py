"""A classifier on a sample of production: its accuracy there, and the rows to label next."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.estimate import estimate_accuracy, represent, spread_rows
from obverse.evaluation.intervals import Estimate
from obverse.evaluation.predictions import class_indices, predict_all
from obverse.evaluation.scorer import Scorer
from obverse.io.production import Production, row_digest
from obverse.model.trained import Model
from obverse.records import Record, joined

_FEWEST_ROWS, _MOST_ROWS, _MOST_CHARACTERS = 300, 2000, 600_000


def draw(texts: Sequence[Record], rng: np.random.Generator, at_least: int = 0) -> NDArray[np.int64]:
    """The places of a random sample of `texts`: 2,000, or as few as 300 if they are long.

    Args:
        texts: All the texts.
        rng: Draws them.
        at_least: How many are needed in any case.
    """
    order = rng.permutation(len(texts))
    sizes = np.cumsum([len(joined(texts[at])) for at in order[:_MOST_ROWS]])
    return order[: max(int(np.searchsorted(sizes, _MOST_CHARACTERS)), _FEWEST_ROWS, at_least)]


class ProductionAccuracy(NamedTuple):
    """A classifier's accuracy in production.

    Attributes:
        estimate: The accuracy, with its 95% interval.
        rows: How many labelled rows it rests on.
        unrepresented: The share of production that no labelled row stands for.
    """

    estimate: Estimate
    rows: int
    unrepresented: float = 0.0


class ScoredProduction:
    """A classifier's scores of production's labelled rows, and of a sample of the others.

    Args:
        scorer: The classifier.
        production: The rows.
        seed: Seeds the sample.
        to_label: How many rows to choose for labelling.

    Attributes:
        trained_on: How many of the labelled rows the classifier was trained on.
    """

    def __init__(
        self, scorer: Scorer, production: Production, seed: int, to_label: int = 0
    ) -> None:
        self._scorer, self._production, self._to_label = scorer, production, to_label
        self._rng = rng = np.random.default_rng(seed)
        texts, labelled = production.texts, np.array(production.labelled, np.int64)
        others = np.setdiff1d(np.arange(len(texts)), labelled)
        samples = (
            rng.permutation(labelled)[:_MOST_ROWS],
            others[draw([texts[at] for at in others], rng, to_label)],
        )
        self._places = np.concatenate(samples)
        self._sizes = np.repeat(
            [
                len(whole) / max(1, len(part))
                for whole, part in zip((labelled, others), samples, strict=True)
            ],
            list(map(len, samples)),
        )
        self._scores = predict_all(scorer, [texts[at] for at in self._places])
        self._has_label = np.isin(self._places, labelled)
        seen = set(stored_production(scorer).get("labelled_sha256", ()))
        self._is_seen = np.array([row_digest(texts[at]) in seen for at in self._places])
        self.trained_on = int((self._is_seen & self._has_label).sum())

    @property
    def predicted_shares(self) -> NDArray[np.float64]:
        """The share of production that gets each class."""
        counts = np.bincount(self._scores.argmax(axis=1), self._sizes, self._scores.shape[1])
        return counts / counts.sum()

    @cached_property
    def accuracy(self) -> ProductionAccuracy | None:
        """From the labelled rows that the classifier was not trained on, if there are any."""
        if not (judged := self._has_label & ~self._is_seen).any():
            return None
        given = [self._production.labels[at] for at in self._places[judged]]
        labels = class_indices(self._scorer, given, self._production.name)
        found = represent(self._scores, judged, self._sizes)
        estimate = estimate_accuracy(self._scores[judged].argmax(axis=1) == labels, found)
        return ProductionAccuracy(estimate, len(labels), found.missing)

    @cached_property
    def to_label(self) -> list[Record]:
        """The texts to label next."""
        free = ~self._has_label & ~self._is_seen
        chosen = spread_rows(self._scores[free], self._to_label, self._rng)
        return [self._production.texts[at] for at in self._places[free][chosen]]


def stored_production(scorer: Scorer) -> dict[str, Any]:
    """What a `scorer` remembers of the production rows that it was trained with, if any."""
    return scorer.training.get("production") or {} if isinstance(scorer, Model) else {}
