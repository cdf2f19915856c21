"""`crisis`, `hateval`, `news` and `issues`: production differs in source and style."""

from functools import partial
from typing import ClassVar

import polars as pl

from obverse.io.examples import Examples
from obverse.io.problems import FEWEST_ROWS
from obverse.io.production import Production
from obverse.research.corpora import shifted
from obverse.research.corpora.public import FileFetcher
from obverse.research.studies.comparisons.seed_data import (
    Predict,
    SeedData,
    Setup,
    balanced_accuracy,
    examples_of,
    shuffled,
)

_METRICS = (
    " The methods see k labels of one half of those, and `production` is the balanced accuracy on "
    "the other. `own` is that on rows like the training rows. In the `unshifted` variants, "
    "production is like the training rows too."
)


class Shift:
    """Builds each seed's data. A seed halves the shifted rows, and draws those that are labelled.

    Args:
        source: Fetches the pinned files.
        score_on: `test` or `dev`.
    """

    question: ClassVar[str]
    seeds_vary: ClassVar[str] = "the halves of the shifted rows, the k labelled ones and the folds"
    setups: ClassVar[tuple[str, ...]] = (
        "production_only",
        "all_labelled",
        "unshifted",
        "unshifted_85_15",
    )

    def __init__(self, source: FileFetcher, score_on: str) -> None:
        self._rows = training, alike, _ = self.read(source, score_on)
        self._training = self._unshifted = examples_of(training)
        self._alike = alike
        if alike.is_empty():  # half of the training rows then stand in for the others
            half = len(training) // 2
            self._unshifted, self._alike = examples_of(training[:half]), training[half:]

    @staticmethod
    def read(source: FileFetcher, score_on: str) -> shifted.ShiftedRows:
        """The task's rows, from the files that `source` fetches, for `score_on`."""
        raise NotImplementedError

    def __call__(self, seed: int, k: int) -> SeedData:
        training, own = self._training, self._rows.alike
        pool, scored = _halves(self._rows.shifted, seed)
        few = pool[:k].filter(pl.len().over("label") >= FEWEST_ROWS)
        # A source with no rows to spare is scored on its training rows, where they are held out.
        held_out = "own" if own.is_empty() else ""
        alone = partial(_measure, production=scored, own=self._rows.training if held_out else own)
        setups = {
            "": Setup(training, production=_production(pool, k, training), held_out=held_out),
            "production_only": Setup(examples_of(few), measure=alone, k=k),
            "all_labelled": Setup(
                training,
                production=_production(pool, len(pool), training),
                held_out=held_out,
                alone="recommended",
                k=0,
            ),
        }
        alike, like_scored = _halves(self._alike, seed)
        for name, rows in (("unshifted", alike), ("unshifted_85_15", _skewed(alike, seed))):
            setups[name] = Setup(
                self._unshifted,
                production=_production(rows, k, self._unshifted),
                measure=partial(_measure, production=like_scored),
            )
        return SeedData(setups, partial(_measure, production=scored, own=own))


class Crisis(Shift):
    """Is a tweet about a disaster?"""

    question = f"Training has tweets of two disasters, and production of four others.{_METRICS}"
    read = staticmethod(shifted.crisis)


class HatEval(Shift):
    """Is a tweet hateful?"""

    question = f"Production has tweets that were collected with other keywords.{_METRICS}"
    read = staticmethod(shifted.hateval)


class News(Shift):
    """Is an article real or fake?"""

    question = f"In training, Reuters wrote every real article. Production has others.{_METRICS}"
    read = staticmethod(shifted.news)


class Issues(Shift):
    """Is an issue a bug, a feature or a question?"""

    question = f"Training has one repository's issues, and production four others'.{_METRICS}"
    read = staticmethod(shifted.issues)


def _halves(rows: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows = shuffled(rows, seed)
    return rows[: len(rows) // 2], rows[len(rows) // 2 :]


def _skewed(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The `rows`, with the other classes cut to 15 rows for every 85 of the first."""
    first, others = (
        rows.filter((pl.col("label") == rows["label"].min()) == is_) for is_ in (True, False)
    )
    return shuffled(pl.concat([first, others[: len(first) * 15 // 85]]), seed)


def _production(rows: pl.DataFrame, k: int, training: Examples) -> Production:
    """The `rows` as production's, of which the first `k` keep their labels."""
    labels = rows["label"][:k].to_list() + [None] * (len(rows) - k)
    return Production.of(rows["text"].to_list(), labels, training)


def _measure(predict: Predict, **tables: pl.DataFrame) -> dict[str, float]:
    return {name: balanced_accuracy(rows, predict) for name, rows in tables.items() if len(rows)}
