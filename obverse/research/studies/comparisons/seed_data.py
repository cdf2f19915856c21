"""What one seed of a comparison trains on, and how it is scored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from obverse.errors import ObverseError
from obverse.evaluation.scores import class_scores, group_scores
from obverse.io.examples import Examples
from obverse.io.pairs import COLUMNS, Pairs, collect_pairs
from obverse.io.production import Production
from obverse.io.questions import Questions
from obverse.records import Record, record_of
from obverse.research.corpora.public import FileFetcher
from obverse.spec import Method

Predict = Callable[[Sequence[Record]], NDArray[Any]]
"""A trained model: gives each text its label, or its `LabelSet`."""

PAIRS_VARY = "which pairs are drawn, the validation folds and each method's random choices"


@dataclass(frozen=True)
class Setup:
    """What a user gives to `obverse train`.

    Attributes:
        training: The labelled rows.
        pairs: Pairs of either kind.
        choices: Any more, as fields of `TrainSpec`.
        prepare: What the user's own code does to each text before the model gets it.
        production: Rows from production.
        alone: The method that its name stands for, when that is given with no method.
        k: The k to record for every method. By default, the draw's for those that use what it drew.
        measure: Gives a model's metrics, in place of the usual ones.
        held_out: The name of one more metric: the balanced accuracy on held-out training rows.
    """

    training: Examples
    pairs: Pairs | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)
    prepare: Callable[[Record], Record] = field(default=lambda text: text)
    production: Production | None = None
    alone: Method = "original"
    k: int | None = None
    measure: Callable[[Predict], dict[str, float]] | None = None
    held_out: str = ""


@dataclass(frozen=True)
class SeedData:
    """One seed's data.

    Attributes:
        setups: By the name that a study's `methods` call them. The usual one has the name "".
        measure: Gives a model's metrics, in percent.
    """

    setups: dict[str, Setup]
    measure: Callable[[Predict], dict[str, float]]


class Builder(Protocol):
    """Makes the data of one study.

    Attributes:
        question: What the study asks, for the report.
        seeds_vary: What differs from one seed to the next, for the note under the tests.
        setups: The names of the setups, other than the usual one.
    """

    question: ClassVar[str]
    seeds_vary: ClassVar[str]
    setups: ClassVar[tuple[str, ...]]

    def __init__(self, source: FileFetcher, score_on: str) -> None:
        """`source` fetches pinned files, and `score_on` is `dev` or `test`."""

    def __call__(self, seed: int, k: int) -> SeedData:
        """The data for this seed, with k pairs or labelled production rows."""


def records_in(rows: pl.DataFrame) -> list[Record]:
    """The column `text` of a table, which holds two fields as a list."""
    return [text if isinstance(text, str) else record_of(text) for text in rows["text"].to_list()]


def examples_of(rows: pl.DataFrame) -> Examples:
    """The columns `text` and `label` of a table, as training rows."""
    examples = Examples("the training rows")
    for number, (text, label) in enumerate(zip(records_in(rows), rows["label"], strict=True), 1):
        examples.add(number, text, label)
    return examples


def pairs_of(rows: Iterable[Sequence[Any]], training: Examples) -> Pairs:
    """Rows of text, label, revised and revised_label, as pairs for this training set."""
    cells = ([record_of(c) if isinstance(c, list) else c for c in row] for row in rows)
    return collect_pairs("the pairs", enumerate(cells, 1), training.questions)


def draw_pairs(pool: pl.DataFrame, k: int, seed: int) -> list[tuple[Any, ...]]:
    """k random rows of a table of pairs, which start from each label in turn."""
    if len(pool) < k:
        raise ObverseError(f"k = {k} needs as many pairs, and there are {len(pool)}.")
    turn = pl.int_range(pl.len()).over("label")
    return shuffled(pool, seed).sort(turn, maintain_order=True).head(k).select(COLUMNS).rows()


def shuffled(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The rows in a random order, which is the same in every release of NumPy."""
    return rows[np.random.RandomState(seed).permutation(len(rows))]


def of_each_label(rows: pl.DataFrame, start: int, stop: int) -> pl.DataFrame:
    """The rows from place `start` up to `stop` among those of their own label."""
    return rows.filter(pl.int_range(pl.len()).over("label").is_between(start, stop, closed="left"))


def scores_on(rows: Examples, questions: Questions, predict: Predict) -> dict[str, Any]:
    """What `obverse evaluate` gives for these `rows`, if `predict` answers the `questions`."""
    truth, groups = rows.answers(questions), rows.groups or [""] * len(rows.texts)
    decided = replace(rows, labels=predict(rows.texts).tolist()).answers(questions)
    return class_scores(truth, decided, questions) | group_scores(truth, decided, questions, groups)


def group_accuracies(rows: pl.DataFrame, predict: Predict, *groups: str) -> pl.Series:
    """The accuracy in percent for each label, within each value of the columns `groups`."""
    right = predict(records_in(rows)) == rows["label"].to_numpy()
    by_group = rows.with_columns(right=right).group_by("label", *groups, maintain_order=True)
    return 100 * by_group.agg(pl.col("right").mean())["right"]


def balanced_accuracy(rows: pl.DataFrame, predict: Predict) -> float:
    """The mean of the classes' accuracies, in percent."""
    return float(group_accuracies(rows, predict).to_numpy().mean())
