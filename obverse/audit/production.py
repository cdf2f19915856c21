"""The audit of production: whether it differs from the training file, how, and at what cost."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from obverse.audit.production_accuracy import ProductionAccuracy, ScoredProduction, draw
from obverse.audit.production_difference import (
    PhraseShares,
    difference,
    new_phrases,
)
from obverse.audit.targets import Targets
from obverse.evaluation.predictions import covering_questions
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.io.examples import Examples
from obverse.io.problems import text_key
from obverse.io.production import Production
from obverse.records import Record, joined


class Lengths(NamedTuple):
    """The `low` quartile, the `median` and the `high` quartile of texts' lengths in characters."""

    low: int
    median: int
    high: int

    @classmethod
    def of(cls, texts: Sequence[Record]) -> "Lengths":
        """Those of some `texts`."""
        return cls(*map(round, np.percentile([len(joined(text)) for text in texts], [25, 50, 75])))


@dataclass(frozen=True)
class ProductionAudit:
    """What an audit found out about production.

    Attributes:
        rows: The number of distinct rows.
        labelled: How many of them have a label.
        trained_on: How many of those the classifier was trained on.
        difference: How well held-out texts show which file they are from, as an AUC.
        differs: Whether that is beyond chance.
        predicted_shares: The share of production that the classifier gives each label.
        training_shares: The share of the training file that has each label.
        accuracy: The classifier's accuracy in production, if any label can show it.
        to_label: The texts to label next.
        training_texts: A random sample of the training file.
        texts: A random sample of production.
        with_no_label: With many labels a row, the same two shares for the rows that have none.
    """

    rows: int
    labelled: int
    trained_on: int
    difference: float
    differs: bool
    predicted_shares: dict[Any, float]
    training_shares: dict[Any, float]
    accuracy: ProductionAccuracy | None
    to_label: list[Record] = field(repr=False)
    training_texts: list[Record] = field(repr=False)
    texts: list[Record] = field(repr=False)
    with_no_label: tuple[float, float] | None = None

    def shares(self, target: int) -> tuple[float, float]:
        """The predicted share and the training share of one of the `Targets`."""
        both = zip(self.predicted_shares.values(), self.training_shares.values(), strict=True)
        return [*both, *filter(None, [self.with_no_label])][target]

    @property
    def lengths(self) -> tuple[Lengths, Lengths]:
        """Those of the training file's texts, and of production's."""
        return Lengths.of(self.training_texts), Lengths.of(self.texts)

    @cached_property
    def new_phrases(self) -> list[PhraseShares]:
        """The phrases that are common in production and rare in the training file."""
        return new_phrases(self.training_texts, self.texts) if self.differs else []


def audit_production(
    scorer: Scorer, training: Examples, production: Production, seed: int = 0, to_label: int = 0
) -> ProductionAudit:
    """Compare production with the training file, and estimate a classifier's accuracy there.

    Args:
        scorer: The classifier.
        training: The rows that it was trained on.
        production: The rows from production. Many are sampled.
        seed: Seeds the samples.
        to_label: How many rows to choose for labelling.
    """
    rng, scored = np.random.default_rng(seed), ScoredProduction(scorer, production, seed, to_label)
    # Production has lost the texts that both files have, which tend to be the commonest ones.
    distinct = {text_key(text): text for text in training.texts}
    own = [text for key, text in distinct.items() if key not in production.overlap]
    old, new = (
        [texts[at] for at in draw(texts, rng)]
        for texts in (own or list(distinct.values()), production.texts)
    )
    questions = covering_questions(scorer, training.labels, training.name)
    marks = Targets(questions).marks(questions.indices(training.labels, training.name))
    predicted, shares = scored.predicted_shares.tolist(), marks.mean(axis=0).tolist()
    return ProductionAudit(
        len(production.texts),
        len(production.labelled),
        scored.trained_on,
        *difference(old, new, seed),
        dict(zip(scorer.labels, predicted, strict=False)),
        dict(zip(scorer.labels, shares, strict=False)),
        scored.accuracy,
        scored.to_label,
        old,
        new,
        (predicted[-1], shares[-1]) if questions_of(scorer).multi_label else None,
    )
