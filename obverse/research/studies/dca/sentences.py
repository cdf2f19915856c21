"""The table of a diffusion study's sentences, and what its stages take from it."""

from pathlib import Path

import numpy as np
import polars as pl

from obverse.errors import ObverseError

SPLITS = ("train", "dev", "test")

WRITTEN = {
    "method": pl.String,
    "seed": pl.Int64,
    "copy": pl.Int64,
    "split": pl.String,
    "label": pl.Int64,
    "text": pl.String,
    "generated": pl.String,
}
"""The columns of `sentences.parquet`. `label` is that of the original `text`."""


def read_sentences(corpus: Path) -> pl.DataFrame:
    """The train, dev and test rows of the Parquet file `corpus`."""
    rows = pl.read_parquet(corpus).filter(pl.col("split").is_in(SPLITS))
    if missing := set(SPLITS) - set(rows["split"]):
        raise ObverseError(f"The corpus {corpus.stem!r} lacks the splits {sorted(missing)}.")
    return rows


def sample_rows(rows: pl.DataFrame, count: int | None) -> pl.DataFrame:
    """A fixed random sample of `count` of the `rows`, in their order. None keeps all."""
    return rows[np.sort(np.random.RandomState(0).permutation(len(rows))[:count])]


def words_of(texts: pl.Series, limit: int | None = None) -> list[list[str]]:
    """Split each of `texts` at white space, and keep at most `limit` words of it."""
    return [text.split()[:limit] for text in texts]


def labels_of(rows: pl.DataFrame) -> np.typing.NDArray[np.int64]:
    """The class index of each of `rows`."""
    return rows["label"].to_numpy().astype(np.int64)


def class_count(rows: pl.DataFrame) -> int:
    """The number of classes in the training split of `rows`."""
    return int(labels_of(rows.filter(split="train")).max()) + 1


def written_table(
    rows: pl.DataFrame, written: list[list[str]], method: str, seed: int, copy: int = 0
) -> pl.DataFrame:
    """One method's rows of `sentences.parquet`.

    Args:
        rows: The originals.
        written: The rewriting of each, as words.
        method: The method that wrote them.
        seed: The run's seed.
        copy: Which sample this is, where an original is rewritten several times.
    """
    generated = pl.Series(map(" ".join, written), dtype=pl.String)
    table = rows.with_columns(method=pl.lit(method), seed=seed, copy=copy, generated=generated)
    return table.select(list(WRITTEN)).cast(pl.Schema(WRITTEN))
