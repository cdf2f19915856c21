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
    """The three splits of a corpus."""
    rows = pl.read_parquet(corpus).filter(pl.col("split").is_in(SPLITS))
    if missing := set(SPLITS) - set(rows["split"]):
        raise ObverseError(f"The corpus {corpus.stem!r} lacks the splits {sorted(missing)}.")
    return rows


def words_of(texts: pl.Series, limit: int | None = None) -> list[list[str]]:
    return [text.split()[:limit] for text in texts]


def labels_of(rows: pl.DataFrame) -> np.typing.NDArray[np.int64]:
    return rows["label"].to_numpy().astype(np.int64)


def class_count(rows: pl.DataFrame) -> int:
    return int(labels_of(rows.filter(split="train")).max()) + 1


def written_table(
    rows: pl.DataFrame, written: list[list[str]], method: str, seed: int, copy: int = 0
) -> pl.DataFrame:
    """These rows, each with its rewriting."""
    generated = pl.Series(map(" ".join, written), dtype=pl.String)
    table = rows.with_columns(method=pl.lit(method), seed=seed, copy=copy, generated=generated)
    return table.select(list(WRITTEN)).cast(pl.Schema(WRITTEN))
