"""Which rows an offsets study trains on, draws its pairs from and is scored on."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from obverse.errors import ObverseError
from obverse.research.settings.offsets import DataSettings, OffsetStudy

RowIndices = NDArray[np.int64]

OOD = {"test": ("amazon", "tweets", "yelp"), "dev": ("amazon", "sst", "yelp")}

# The shortcut design. Each variant gives the label of the film reviews, and the share of each
# class that comes from the other domain.
_ROWS_PER_CLASS = 300
_SHORTCUTS = {"": (0, 0.0), "95:5": (0, 0.05), "swapped": (1, 0.0)}


@dataclass(frozen=True)
class Scenario:
    """One way to divide a study's rows into training rows, pairs and test sets.

    Attributes:
        variant: The scenario's name in the results. Empty for the standard one.
        labels: The class of every row of the study. The fields below hold indices of those rows.
        train: The training rows.
        original: The originals of the pairs that may be drawn.
        revised: Their revisions, in the same order.
        tests: The rows of each test set.
        extras: The rows of other splits that some methods train on.
    """

    variant: str
    labels: RowIndices
    train: RowIndices
    original: RowIndices
    revised: RowIndices
    tests: dict[str, RowIndices]
    extras: dict[str, RowIndices] = field(default_factory=dict)

    def draw(self, k: int, seed: int) -> RowIndices:
        """The indices of the `k` pairs of `seed`, drawn as De Raedt et al. draw them.

        The first half have positive originals, and the second half negative ones.
        """
        order = np.random.RandomState(seed).permutation(len(self.original))
        drawn = [order[self.labels[self.original[order]] == label][: k // 2] for label in (1, 0)]
        if min(map(len, drawn)) < k // 2:
            raise ObverseError(f"k = {k} needs {k // 2} pairs of each label, and there are fewer.")
        return np.concatenate(drawn)


def select_rows(corpus: pl.DataFrame, data: DataSettings) -> pl.DataFrame:
    """The rows of `corpus` that a study with these `data` settings needs.

    Each revision becomes a row of its own: those of the split S form the split `S_revised`. Its
    column `original` is the place of the row that it revises.
    """
    scored = data.score_on
    if data.design == "shortcut":
        paired, plain = ["train"], [scored, "amazon_train", f"amazon_{scored}"]
    else:
        paired, plain = ["train", scored], [f"{name}_{scored}" for name in OOD[scored] if data.ood]
    present = corpus["split"].unique(maintain_order=True).to_list()
    plain += ["extra"] if "reviews" in data.extras else []
    plain += [s for s in present if s.startswith("wang_culotta") and "wang_culotta" in data.extras]
    if missing := [split for split in paired + plain if split not in present]:
        raise ObverseError(f"The corpus {data.corpus!r} lacks the splits {missing}.")
    if (classes := corpus["label"].n_unique()) != 2:
        raise ObverseError(
            f"The corpus {data.corpus!r} has {classes} classes. An offsets study runs the papers' "
            "two-class protocol, with methods such as mean_offset. A study under `comparisons` "
            "takes any number of classes: `obverse init --compare` writes one."
        )
    originals = corpus.filter(pl.col("split").is_in(paired + plain))
    in_train = pl.col("split") == "train"
    has_revision = pl.col("revised").is_not_null() if "revised" in corpus.columns else pl.lit(False)
    pairs = originals.with_row_index("original").filter(pl.col("split").is_in(paired), has_revision)
    if not (count := len(pairs.filter(in_train))):
        raise ObverseError(f"No training row of the corpus {data.corpus!r} has a `revised`.")
    if data.design == "shortcut" and count < len(originals.filter(in_train)):
        raise ObverseError("The shortcut design needs a `revised` for every training row.")
    drawable = ~in_train | pl.int_range(pl.len()).over("split").is_in(_pool(count, data).tolist())
    revisions = pairs.filter(drawable).with_columns(
        split=pl.col("split") + "_revised", text="revised", label=1 - pl.col("label")
    )
    return pl.concat([originals, revisions], how="diagonal").drop("revised")


def refuse_unfit(study: OffsetStudy, rows: pl.DataFrame) -> None:
    """Before any encoding, refuse what a `study` asks that its `rows` have too few pairs for."""
    scenarios = scenarios_of(rows, study.data)
    for scenario in scenarios:
        scenario.draw(max(study.k), 0)
    tests = scenarios[0].tests
    if study.geometry and len(tests.get("cad", ())) != len(tests["id"]):
        raise ObverseError("geometry needs a `revised` for every row that is scored.")


def read_scenarios(vectors: Path, data: DataSettings) -> list[Scenario]:
    """The scenarios that `data` describes, over the rows in the `embed` output `vectors`."""
    rows = pl.read_parquet(vectors / "rows.parquet")
    scenarios = scenarios_of(rows, data)
    for scenario in scenarios if "source" in rows.columns else ():
        written = rows.with_row_index().filter(split=f"automatic{scenario.variant}")
        scenario.extras["automatic"] = written["index"].to_numpy().astype(np.int64)
        scenario.extras["automatic_source"] = written["source"].to_numpy()
    return scenarios


def scenarios_of(rows: pl.DataFrame, data: DataSettings) -> list[Scenario]:
    """The scenarios that `data` describes, over `rows` from `select_rows`."""
    labels, split_of = rows["label"].to_numpy().astype(np.int64), rows["split"].to_numpy()
    splits = {name: np.flatnonzero(split_of == name) for name in np.unique(split_of)}
    if data.design == "shortcut":
        return [_shortcut(variant, splits, labels, data.score_on) for variant in _SHORTCUTS]
    scored = data.score_on
    tests = {"id": splits[scored]}
    if f"{scored}_revised" in splits:
        tests["cad"] = splits[f"{scored}_revised"]
    tests |= {name: splits[f"{name}_{scored}"] for name in OOD[scored] if data.ood}
    train, revised = splits["train"], splits["train_revised"]
    original = rows["original"].gather(revised).to_numpy().astype(np.int64)
    return [Scenario("", labels, train, original, revised, tests, splits)]


def _pool(pairs: int, data: DataSettings) -> RowIndices:
    """The training pairs that may be drawn. The others' revisions need not be encoded."""
    return np.sort(np.random.RandomState(0).permutation(pairs)[: data.pair_pool])


def _shortcut(
    variant: str, splits: dict[str, RowIndices], labels: RowIndices, scored: str
) -> Scenario:
    """One class is film reviews and the other product reviews, so the domain gives the label."""
    films, products = splits["train"], splits["amazon_train"]
    order = np.random.RandomState(0).permutation(len(films))
    size = min(_ROWS_PER_CLASS, *np.bincount(labels[films]), *np.bincount(labels[products]))
    pool = np.concatenate([order[labels[films[order]] == label][:size] for label in (0, 1)])
    film_label, share = _SHORTCUTS[variant]
    train = []
    for label in (0, 1):
        of_films = round(size * (1 - share if label == film_label else share))
        train.append(films[pool][labels[films[pool]] == label][:of_films])
        train.append(products[labels[products] == label][: size - of_films])
    # The dev split is small, so the training reviews that are never trained on join it.
    unused = np.setdiff1d(films, films[pool]) if scored == "dev" else films[:0]
    domains = {"film": np.append(splits[scored], unused), "product": splits[f"amazon_{scored}"]}
    tests = {
        f"{domain}_{name}": rows[labels[rows] == label]
        for domain, rows in domains.items()
        for label, name in enumerate(("negative", "positive"))
    }
    revised = splits["train_revised"][pool]
    return Scenario(variant, labels, np.concatenate(train), films[pool], revised, tests)
