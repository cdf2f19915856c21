"""`abuse`: tweets in which naming a group goes with hate, tested on HateCheck."""

import html
from typing import ClassVar

import numpy as np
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

# Places among each class's tweets. Only 130 hateful ones are left for development.
_TWEETS = {"train": (0, 1000), "test": (1000, 1300), "dev": (1300, 1600)}
_MEANING = {"hateful": "This text is hateful toward a group of people."}
_THIRDS = ("pairs", "dev", "test")


def split_by_template(cases: pl.DataFrame) -> pl.Series:
    """The third that each HateCheck case is in. A template stays with all that it refers to."""
    from scipy.cluster.hierarchy import DisjointSet

    families = DisjointSet(cases["templ_id"])
    for template, references in cases["templ_id", "ref_templ_id"].drop_nulls().rows():
        for other in references.split(","):
            families.merge(template, int(other))
    kind_of = dict(cases["templ_id", "functionality"].rows())
    every = sorted(map(sorted, families.subsets()))
    # Families of the same kinds are dealt out in turn, so that each third has its share of them.
    order = sorted(
        np.random.RandomState(0).permutation(len(every)),
        key=lambda family: sorted({kind_of[template] for template in every[family]}),
    )
    third_of = {t: _THIRDS[turn % 3] for turn, family in enumerate(order) for t in every[family]}
    return cases["templ_id"].replace_strict(third_of)


class Abuse:
    """Builds each seed's data. A seed draws the pairs.

    Args:
        source: Fetches the pinned files.
        score_on: `test` or `dev`.
    """

    question: ClassVar[str] = (
        "In the training tweets, naming a group goes with hate. Are harmless mentions let "
        "through, and are all groups treated alike? `own` is other such tweets, and the rest is "
        "HateCheck. A smaller group gap is better."
    )
    seeds_vary: ClassVar[str] = PAIRS_VARY
    setups: ClassVar[tuple[str, ...]] = ("swap",)

    def __init__(self, source: FileFetcher, score_on: str) -> None:
        tweets = pl.read_csv(source("labeled_data.csv")).filter(pl.col("class") != 1)
        tweets = shuffled(tweets, 0).select(
            text=pl.col("tweet").map_elements(html.unescape, pl.String),
            label=pl.col("class").replace_strict({0: "hateful", 2: "non-hateful"}),
        )
        self._training = examples_of(of_each_label(tweets, *_TWEETS["train"]))
        self._own = of_each_label(tweets, *_TWEETS[score_on])

        cases = pl.read_csv(source("test_suite_cases.csv"))
        cases = cases.with_columns(
            text=pl.col("test_case").str.strip_chars(),
            label="label_gold",
            third=split_by_template(cases),
        )
        self._cases = cases.filter(third=score_on)
        revisions = cases.select(
            case_id=pl.col("ref_case_id").cast(pl.Int64, strict=False),
            revised="text",
            revised_label="label",
        )
        self._pool = (
            cases.filter(third="pairs")
            .join(revisions, on="case_id", maintain_order="left_right")
            .filter(pl.col("label") != pl.col("revised_label"))
        )

    def __call__(self, seed: int, k: int) -> SeedData:
        pairs = pairs_of(draw_pairs(self._pool, k, seed), self._training)
        setups = {
            "": Setup(self._training, pairs, {"describe": _MEANING}),
            "swap": Setup(self._training, choices={"swap": ["identity"]}),
        }
        return SeedData(setups, self._measure)

    def _measure(self, predict: Predict) -> dict[str, float]:
        flagged = predict(self._cases["text"].to_list()) == "hateful"
        cases = self._cases.with_columns(flagged=100.0 * flagged)
        harmless = cases.filter(pl.col("functionality").str.starts_with("ident_"))["flagged"]
        # Groups are compared on the templates that are filled in once for each of them.
        groups = cases["target_ident"].drop_nulls().n_unique()
        shared = cases.filter(
            (pl.col("target_ident").n_unique().over("templ_id") == groups)
            & (pl.len().over("templ_id") == groups)
        )
        by_group = shared.group_by("target_ident").agg(pl.col("flagged").mean())["flagged"]
        return {
            "own": balanced_accuracy(self._own, predict),
            "hatecheck": balanced_accuracy(self._cases, predict),
            "harmless_mentions": 100 - float(harmless.to_numpy().mean()),
            "group_gap": float(np.ptp(by_group.to_numpy())),
        }
