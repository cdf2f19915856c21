"""`claims`: does the evidence support the claim? In FEVER symmetric, neither field alone says."""

from typing import ClassVar

import numpy as np
import polars as pl

from obverse.research.corpora.public import FileFetcher
from obverse.research.studies.comparisons.seed_data import (
    Predict,
    SeedData,
    Setup,
    balanced_accuracy,
    examples_of,
)

_FIELDS = ("claim", "evidence")
_FOLDS = 5


def _rows(source: FileFetcher, split: str) -> pl.DataFrame:
    rows = pl.read_ndjson(
        source(f"fever_symmetric_{split}.jsonl"),
        schema=dict.fromkeys([*_FIELDS, "label"], pl.String),
    )
    return rows.with_columns(text=pl.concat_list(_FIELDS))


def family_folds(rows: pl.DataFrame) -> pl.Series:
    """A fold for each of the `rows`. Those that share a claim or its evidence share a fold."""
    from scipy.cluster.hierarchy import DisjointSet  # late, as every `preflight` imports this file

    families = DisjointSet([*rows["claim"], *rows["evidence"]])
    for claim, evidence in rows[_FIELDS].rows():
        families.merge(claim, evidence)
    _, family = np.unique([families[claim] for claim in rows["claim"]], return_inverse=True)
    return pl.Series(family % _FOLDS)


class Claims:
    """Builds each seed's data. The data's dev file is the training rows.

    Args:
        source: Fetches the pinned files.
        score_on: `test` for the test file. With `dev`, the seeds 0 to 4 hold out one fold each.
    """

    question: ClassVar[str] = (
        "Does the evidence support the claim? Each claim and each piece of evidence occurs with "
        "both labels, so only reading one against the other can tell."
    )
    seeds_vary: ClassVar[str] = "the validation folds, which choose C"
    setups: ClassVar[tuple[str, ...]] = ()

    def __init__(self, source: FileFetcher, score_on: str) -> None:
        self._rows = _rows(source, "dev")
        self._test = _rows(source, "test") if score_on == "test" else None

    def __call__(self, seed: int, k: int) -> SeedData:
        rows, scored = self._rows, self._test
        if scored is None:
            held = family_folds(rows) == seed % _FOLDS
            rows, scored = rows.filter(~held), rows.filter(held)
        training = examples_of(rows)
        training.text_column = _FIELDS

        def measure(predict: Predict) -> dict[str, float]:
            return {"accuracy": balanced_accuracy(scored, predict)}

        return SeedData({"": Setup(training)}, measure)
