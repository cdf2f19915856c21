"""The tables of results that every kind of study ends in."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import polars as pl

HIGHER, LOWER = "↑", "↓"
LEVEL = 0.05
"""A mean is marked as higher or lower than the baseline's if its corrected p is below this."""


@dataclass(frozen=True)
class Study:
    """A study's results, as the `evaluate` stage wrote them. A table that it lacks is empty.

    Attributes:
        name: The study's name.
        about: Its design, and facts about its data and encoders.
        table: The mean and standard deviation of each arm and metric, with its `mark`.
        gains: The papers' own paired tests, which count the sampling of test rows too.
        curves: The training curves.
        words: The coefficients of neutral words, before and after DCA.
        tests: Each arm against the baseline, paired by seed.
    """

    name: str
    about: dict[str, Any]
    table: pl.DataFrame
    gains: pl.DataFrame
    curves: pl.DataFrame
    words: pl.DataFrame = field(default_factory=pl.DataFrame)
    tests: pl.DataFrame = field(default_factory=pl.DataFrame)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the study whose tables are in `folder`."""
        names = ("table", "gains", "curves", "words", "tests")
        files = (folder / f"{name}.parquet" for name in names)
        table, *others = (pl.read_parquet(f) if f.exists() else pl.DataFrame() for f in files)
        if len(tests := others[-1]):
            key, rose = ["encoder", "method", "variant", "k", "metric"], pl.col("gain") > 0
            marks = tests.filter(pl.col("p_holm") < LEVEL).select(
                *key, mark=pl.when(rose).then(pl.lit(HIGHER)).otherwise(pl.lit(LOWER))
            )
            table = table.join(marks, on=key, how="left", maintain_order="left")
        return cls(folder.name, json.loads((folder / "about.json").read_bytes()), table, *others)
