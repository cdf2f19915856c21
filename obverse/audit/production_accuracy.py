"""A classifier on a sample of production: its accuracy there, and the rows to label next."""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.estimate import (
    Representation,
    estimate_accuracy,
    pooled,
    represent,
    spread_rows,
)
from obverse.evaluation.intervals import Estimate
from obverse.evaluation.predictions import classes_in_file, predict_all
from obverse.evaluation.scorer import Scorer
from obverse.io.labels import label_key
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

    A row that the classifier was trained on gets the answer that it stored when that row was held
    out. Without one, the row's label does not count.

    Args:
        scorer: The classifier.
        production: The rows.
        seed: Seeds the sample.
        to_label: How many rows to choose for labelling.

    Attributes:
        trained_on: How many of the labelled rows the classifier was trained on.
        right: Whether it gets each labelled row right that can judge it, by the row's place.
        to_label: The texts to label next.
    """

    def __init__(
        self, scorer: Scorer, production: Production, seed: int, to_label: int = 0
    ) -> None:
        rng, self._stored = np.random.default_rng(seed), held_out_answers(scorer)
        places, self._sizes = _sample(production, rng, to_label)
        texts = [production.texts[at] for at in places]
        self._scores, digests = predict_all(scorer, texts), list(map(row_digest, texts))
        is_new = np.array([digest not in self._stored for digest in digests])
        has_label = np.isin(places, production.labelled)
        self._fresh = has_label & is_new
        labelled = (production.texts[at] for at in production.labelled)
        self.trained_on = sum(row_digest(text) in self._stored for text in labelled)

        rows = np.flatnonzero(has_label)
        self._held_out = {row: found for row in rows if (found := self._stored.get(digests[row]))}
        said = {row: answer for row, (answer, _) in self._held_out.items()}
        said |= {row: self._scores[row].argmax() for row in np.flatnonzero(self._fresh)}
        given = {row: production.labels[places[row]] for row in said}
        classes = list(map(label_key, classes_in_file(scorer, given.values(), production.name)))
        self.right = {int(places[r]): classes[said[r]] == label_key(given[r]) for r in said}

        free = np.flatnonzero(~has_label & is_new)
        self.to_label = [texts[row] for row in free[spread_rows(self._scores[free], to_label, rng)]]

    @property
    def predicted_shares(self) -> NDArray[np.float64]:
        """The share of production that gets each class."""
        counts = np.bincount(self._scores.argmax(axis=1), self._sizes, self._scores.shape[1])
        return counts / counts.sum()

    @cached_property
    def representation(self) -> Representation:
        """How much of production each row of `right` stands for."""
        samples = []
        if self._held_out:
            # They may have been chosen as hard for an earlier model, which only training knew.
            weights = np.array([share for _, share in self._held_out.values()])
            covered = min(1, sum(one[1] for one in self._stored.values() if one))
            confidence = float(self._scores.max(axis=1).mean())
            samples += [Representation(covered * weights / weights.sum(), 1 - covered, confidence)]
        if self._fresh.any():
            samples += [represent(self._scores, self._fresh, self._sizes)]
        return pooled(samples)

    @property
    def accuracy(self) -> ProductionAccuracy | None:
        """The accuracy in production, if any row can judge it."""
        if not self.right:
            return None
        right = np.array(list(self.right.values()))
        is_held_out = np.arange(len(right)) < len(self._held_out)
        estimate = estimate_accuracy(right, self.representation, is_held_out)
        return ProductionAccuracy(estimate, len(self.right), self.representation.missing)


def _sample(
    production: Production, rng: np.random.Generator, to_label: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The places of the rows to score, and how many rows each stands for."""
    labelled = np.array(production.labelled, np.int64)
    others = np.setdiff1d(np.arange(len(production.texts)), labelled)
    some = rng.permutation(labelled)[:_MOST_ROWS]
    more = others[draw([production.texts[at] for at in others], rng, to_label)]
    each = len(labelled) / max(1, len(some)), len(others) / max(1, len(more))
    return np.concatenate([some, more]), np.repeat(each, [len(some), len(more)])


def held_out_answers(scorer: Scorer) -> dict[str, tuple[int, float] | None]:
    """By the digest of each production row that a `scorer` was trained on, its held-out answer.

    That is a class, and the share of production that the row stands for. It is None if the model
    stores none.
    """
    stored = scorer.training.get("production") or {} if isinstance(scorer, Model) else {}
    return dict(zip_longest(stored.get("labelled_sha256", ()), stored.get("held_out", ())))
