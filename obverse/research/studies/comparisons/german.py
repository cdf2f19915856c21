"""`german`: hate speech in GAHD, whose contrastive revisions were written to mislead a model."""

from typing import ClassVar

import polars as pl

from obverse.research.corpora.public import FileFetcher
from obverse.research.studies.comparisons.seed_data import (
    PAIRS_VARY,
    Predict,
    SeedData,
    Setup,
    balanced_accuracy,
    draw_pairs,
    examples_of,
    of_each_label,
    pairs_of,
    shuffled,
)

_ROWS_PER_CLASS = 600


class German:
    """Builds each seed's data. A seed draws the pairs.

    Args:
        source: Fetches the pinned files.
        score_on: `test` or `dev`.
    """

    question: ClassVar[str] = (
        "Do a few adversarial pairs do harm? `own` is German texts like the training rows, and "
        "`revised` is contrastive revisions of such texts."
    )
    seeds_vary: ClassVar[str] = PAIRS_VARY
    setups: ClassVar[tuple[str, ...]] = ()

    def __init__(self, source: FileFetcher, score_on: str) -> None:
        rows = pl.read_csv(source("/gahd.csv")).with_columns(
            pl.col("label").replace_strict({0: "not hateful", 1: "hateful"})
        )
        is_original = pl.col("contrastive_gahd_id").is_null()
        originals, revisions = rows.filter(is_original), rows.filter(~is_original)
        train = originals.filter(split="train")
        self._training = examples_of(of_each_label(shuffled(train, 0), 0, _ROWS_PER_CLASS))
        self._own, self._revised = (
            originals.filter(split=score_on),
            revisions.filter(split=score_on),
        )
        edits = revisions.filter(split="train").select(
            gahd_id="contrastive_gahd_id", revised="text", revised_label="label"
        )
        self._pool = train.join(edits, on="gahd_id", maintain_order="left_right").filter(
            pl.col("label") != pl.col("revised_label")
        )

    def __call__(self, seed: int, k: int) -> SeedData:
        pairs = pairs_of(draw_pairs(self._pool, k, seed), self._training)
        return SeedData({"": Setup(self._training, pairs)}, self._measure)

    def _measure(self, predict: Predict) -> dict[str, float]:
        return {
            "own": balanced_accuracy(self._own, predict),
            "revised": balanced_accuracy(self._revised, predict),
        }
