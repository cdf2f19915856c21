"""`aspect`: was the food good? In CEBaB's restaurant reviews, the service stands in for it."""

import json
import zipfile
from typing import ClassVar

import polars as pl

from obverse.research.corpora.public import FileFetcher
from obverse.research.studies.comparisons.seed_data import (
    PAIRS_VARY,
    Predict,
    SeedData,
    Setup,
    draw_pairs,
    examples_of,
    group_accuracies,
    pairs_of,
)

_COLUMNS = {
    "text": "description",
    "label": "food_aspect_majority",
    "service": "service_aspect_majority",
    "review": "original_id",
    "is_original": "is_original",
    "edited": "edit_type",
}
_MEANING = {"Positive": "The food was good."}
_CLEAR = ["Positive", "Negative"]


def _reviews(source: FileFetcher, split: str) -> pl.DataFrame:
    """The reviews and edits of a split that have a clear label for the food."""
    with zipfile.ZipFile(source("CEBaB-v1.1.zip")) as archive:
        records = json.loads(archive.read(f"CEBaB-v1.1/{split}.json"))
    rows = pl.DataFrame({name: [one[key] for one in records] for name, key in _COLUMNS.items()})
    return rows.filter(pl.col("label").is_in(_CLEAR))


class Aspect:
    """Builds each seed's data. A seed draws the edits of the food and those of the service.

    Args:
        source: Fetches the pinned files.
        score_on: `test` or `dev`.
    """

    question: ClassVar[str] = (
        "Was the food good? In the training reviews the service never disagrees. The groups are "
        "those of food and service, and the accuracy is their mean."
    )
    seeds_vary: ClassVar[str] = PAIRS_VARY
    setups: ClassVar[tuple[str, ...]] = ("same_label", "both_kinds")

    def __init__(self, source: FileFetcher, score_on: str) -> None:
        rows, service_is_clear = (
            _reviews(source, "train_inclusive"),
            pl.col("service").is_in(_CLEAR),
        )
        originals = rows.filter(
            "is_original", ~service_is_clear | (pl.col("service") == pl.col("label"))
        )
        self._training = examples_of(originals)
        edits = rows.filter(~pl.col("is_original")).select(
            "review", revised="text", revised_label="label", edit="edited", new_service="service"
        )
        pool = originals.join(edits, on="review", maintain_order="left_right")
        keeps_label = pl.col("label") == pl.col("revised_label")
        opposes = pl.col("new_service").is_in(_CLEAR) & (pl.col("new_service") != pl.col("label"))
        self._food = pool.filter(~keeps_label, edit="food")
        self._service = pool.filter(keeps_label, opposes, edit="service")
        self._scored = _reviews(source, score_on).filter(service_is_clear)

    def __call__(self, seed: int, k: int) -> SeedData:
        food, service = (draw_pairs(pool, k, seed) for pool in (self._food, self._service))
        given = {"": food, "same_label": service, "both_kinds": food + service}
        setups = {
            name: Setup(self._training, pairs_of(rows, self._training), {"describe": _MEANING})
            for name, rows in given.items()
        }
        return SeedData(setups, self._measure)

    def _measure(self, predict: Predict) -> dict[str, float]:
        groups = group_accuracies(self._scored, predict, "service").to_numpy()
        return {"accuracy": groups.mean(), "worst_group": groups.min()}
