"""The table that every kind of study writes: one row for each run and metric."""

from typing import Any, NamedTuple

import polars as pl

from obverse.encoding.catalogue import short_name
from obverse.settings import DiffusionStudy


class Arm(NamedTuple):
    """What the seeds of one row of a result table share."""

    encoder: str
    method: str
    variant: str = ""
    k: int = 0

    @classmethod
    def named(cls, encoder: str, name: str, k: int, *variants: str) -> "Arm":
        """From METHOD or METHOD/VARIANT. Several variants are joined with `+`."""
        method, _, variant = name.partition("/")
        return cls(encoder, method, "+".join(filter(None, (variant, *variants))), k)

    @classmethod
    def generator(cls, study: DiffusionStudy, name: str) -> "Arm":
        """A generator serves every encoder of its study, and is listed under the first."""
        return cls.named(short_name(study.encoders[0]), name, 0)

    def records(self, seed: int, metrics: dict[str, float]) -> list[tuple[Any, ...]]:
        """The rows of one seed's run."""
        return [(*self, seed, name, float(value)) for name, value in metrics.items()]


PLAIN, DUAL = Arm("lstm", "original"), Arm("lstm", "dual")

ARM = list(Arm._fields)
ARM_SCHEMA = {"encoder": pl.String, "method": pl.String, "variant": pl.String, "k": pl.Int64}
_SCHEMA = {**ARM_SCHEMA, "seed": pl.Int64, "metric": pl.String, "value": pl.Float64}


def run_table(records: list[tuple[Any, ...]]) -> pl.DataFrame:
    """`runs.parquet`, from `Arm.records`."""
    return pl.DataFrame(records, _SCHEMA, orient="row")


def curve_table(arm: Arm, seed: int, network: str, curve: list[dict[str, float]]) -> pl.DataFrame:
    """`curves.parquet`: the same columns, and the epoch as `step`."""
    epochs = (
        run_table(arm.records(seed, {f"{network}_{name}": v for name, v in measures.items()}))
        for measures in curve
    )
    return pl.concat(rows.with_columns(step=step) for step, rows in enumerate(epochs, 1))
