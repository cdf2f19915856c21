"""A classifier on a sample of production: its accuracy there, and the rows to label next."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.audit.targets import Targets
from obverse.evaluation.estimate import (
    Representation,
    confidences,
    estimate_score,
    pooled,
    represent,
    spread_rows,
)
from obverse.evaluation.intervals import Estimate
from obverse.evaluation.marks import Credit, marks_of, measure_of
from obverse.evaluation.predictions import covering_questions, predict_all
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.io.production import Production, row_digest
from obverse.model.trained import Model
from obverse.records import Record, joined

_FEWEST_ROWS, _MOST_ROWS, _MOST_CHARACTERS = 300, 2000, 600_000
_ALL = slice(None)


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


class LabelAccuracy(NamedTuple):
    """How a classifier of many labels a row does on one of them in production.

    Attributes:
        label: The label.
        rows: How many of the labelled rows have it.
        f1: Its F1, with a 95% interval.
    """

    label: Any
    rows: int
    f1: Estimate


class ProductionAccuracy(NamedTuple):
    """A classifier's accuracy in production.

    Attributes:
        estimate: The accuracy, with its 95% interval.
        rows: How many labelled rows it rests on.
        unrepresented: The share of production that no labelled row stands for.
        measure: What the accuracy is called. With many labels a row, it is the micro F1.
        labels: With many labels a row, each that a labelled row has or is given.
    """

    estimate: Estimate
    rows: int
    unrepresented: float = 0.0
    measure: str = "accuracy"
    labels: Sequence[LabelAccuracy] = ()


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
        places: The places of the labelled rows that can judge it.
        to_label: The texts to label next.
    """

    def __init__(
        self, scorer: Scorer, production: Production, seed: int, to_label: int = 0
    ) -> None:
        rng, self._stored = np.random.default_rng(seed), held_out_answers(scorer)
        self._questions = questions = questions_of(scorer)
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
        decided = questions.choose(self._scores)
        said |= {row: decided[row] for row in np.flatnonzero(self._fresh)}
        self.places = [int(places[row]) for row in said]
        labels = [production.labels[at] for at in self.places]
        self._judged = judged = covering_questions(scorer, labels, production.name)
        names = map(replace(questions, labels=judged.labels).name, said.values())
        self._truth, self._given = (
            marks_of(judged, judged.answers(judged.indices(rows, production.name)))
            for rows in (labels, list(names))
        )

        free = np.flatnonzero(~has_label & is_new)
        chosen = spread_rows(self._scores[free], to_label, rng, questions)
        self.to_label = [texts[row] for row in free[chosen]]

    @property
    def predicted_shares(self) -> NDArray[np.float64]:
        """The share of production that gets each of the `Targets`."""
        return np.average(Targets(self._questions).given(self._scores), 0, self._sizes)

    @cached_property
    def representation(self) -> Representation:
        """How much of production each row of `places` stands for."""
        samples = []
        if self._held_out:
            # They may have been chosen as hard for an earlier model, which only training knew.
            weights = np.array([share for _, share in self._held_out.values()])
            covered = min(1, sum(one[1] for one in self._stored.values() if one))
            confidence = float(confidences(self._scores, self._questions).mean())
            samples += [Representation(covered * weights / weights.sum(), 1 - covered, confidence)]
        if self._fresh.any():
            samples += [represent(self._scores, self._fresh, self._sizes, self._questions)]
        return pooled(samples)

    def credit(self, labels: slice | list[int] = _ALL) -> Credit:
        """How it does on each row of `places`, for the `labels` with these indices."""
        return Credit.of(self._judged, self._truth[:, labels], self._given[:, labels])

    @property
    def accuracy(self) -> ProductionAccuracy | None:
        """The accuracy in production, if any row can judge it."""
        if not (is_seen := (self._truth | self._given).any(axis=0)).any():
            return None
        judged, weighed, sizes = self._judged, self.representation, self._truth.sum(axis=0).tolist()
        is_held_out = np.arange(len(self.places)) < len(self._held_out)
        labels = [
            LabelAccuracy(
                judged.labels[at],
                sizes[at],
                estimate_score(self.credit([at]), weighed, is_held_out),
            )
            for at in np.flatnonzero(is_seen & judged.multi_label).tolist()
        ]
        whole = estimate_score(self.credit(), weighed, is_held_out)
        return ProductionAccuracy(
            whole, len(self.places), weighed.missing, measure_of(judged), labels
        )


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
