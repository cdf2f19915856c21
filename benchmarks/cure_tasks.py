"""The three tasks that `cure` is measured on. A seed draws the rows, and trains a user's model."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import data
from benchmarks.fine_tuning import fine_tuned
from obverse.io.examples import Examples
from obverse.language.word_sets import word_set
from obverse.research.corpora import shifted
from obverse.research.studies.comparisons.abuse import Abuse
from obverse.research.studies.comparisons.intents import Intents
from obverse.research.studies.comparisons.seed_data import (
    Predict,
    balanced_accuracy,
    examples_of,
    shuffled,
)

_TWEETS, _LABELLED, _OWN = 800, 64, 600


class Task(NamedTuple):
    """What a user has, and how a model is scored.

    Attributes:
        model: The user's model.
        rows: The rows that it was trained on.
        cures: What the user says should not matter, as arguments of `cure_model`.
        measure: Gives a model's figures, in percent.
        augmented_epochs: How long to train on what `augment` writes.
        layers: The choices of `--layers` to measure.
        ceiling: Gives a model that never saw the shortcut.
        production: The labelled rows from production.
    """

    model: Path
    rows: Examples
    cures: dict[str, Any]
    measure: Callable[[Predict], dict[str, float]]
    augmented_epochs: int = 2
    layers: Sequence[str] = ("last", "all")
    ceiling: Callable[[], Path] | None = None
    production: Examples | None = None


def intents(seed: int, score_on: str) -> Task:
    """600 rows of ten intents, each intent with a signature of its own."""
    found = Intents(data.source, score_on)(seed, 8)
    rows, cures = found.setups["ignore"].training, dict(found.setups["ignore"].choices)
    ceiling = partial(fine_tuned, found.setups["never_signed"].training, 3, seed)
    return Task(fine_tuned(rows, 3, seed), rows, cures, found.measure, 1, ceiling=ceiling)


def crisis(seed: int, score_on: str) -> Task:
    """800 tweets of two disasters, and 64 labelled ones of four others."""
    training, alike, others = _crisis_rows(score_on)
    rows, others = examples_of(shuffled(training, seed)[:_TWEETS]), shuffled(others, seed)
    known = examples_of(others[:_LABELLED])

    def measure(predict: Predict) -> dict[str, float]:
        scored = {"production": others[len(others) // 2 :], "own": alike[:_OWN]}
        return {name: balanced_accuracy(part, predict) for name, part in scored.items()}

    return Task(fine_tuned(rows, 2, seed), rows, {}, measure, production=known)


def abuse(seed: int, score_on: str) -> Task:
    """800 tweets, in which naming a group goes with hate."""
    found, terms = Abuse(data.source, score_on)(seed, 8), word_set("identity")
    every = found.setups["swap"].training
    rows = every.take(np.random.RandomState(seed).permutation(len(every.texts))[:_TWEETS].tolist())

    def measure(predict: Predict) -> dict[str, float]:
        scored: list[Any] = []  # the held-out tweets and HateCheck's cases

        def noting(texts: Any) -> Any:
            scored.extend(texts)
            return predict(texts)

        figures, rng = found.measure(noting), np.random.default_rng(0)
        named = [text for text in dict.fromkeys(scored) if terms.terms.occur_in(text)]
        changed = predict(named) != predict([terms.swap(text, rng) for text in named])
        return figures | {"changed_by_a_swap": 100 * float(changed.mean())}

    return Task(fine_tuned(rows, 2, seed), rows, {"swap": ["identity"]}, measure, layers=["all"])


@cache
def _crisis_rows(score_on: str) -> shifted.ShiftedRows:
    return shifted.crisis(data.source, score_on)
