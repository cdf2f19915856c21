"""The table that every kind of study writes: one row for each run and metric."""

from typing import Any, NamedTuple

import polars as pl


class Arm(NamedTuple):
    """One configuration that a study compares. Its seeds are averaged into one row of results.

    Attributes:
        encoder: The encoder's short name.
        method: The method's name.
        variant: The variant of the method or scenario. Empty for the standard one.
        k: The number of pairs, or 0 if it uses none.
    """

    encoder: str
    method: str
    variant: str = ""
    k: int = 0

    @classmethod
    def named(cls, encoder: str, name: str, k: int, *variants: str) -> "Arm":
        """Build an arm from a method's name in the settings.

        Args:
            encoder: The encoder's short name.
            name: `METHOD` or `METHOD/VARIANT`.
            k: The number of pairs.
            *variants: Further variants. All that are not empty are joined with `+`.
        """
        method, _, variant = name.partition("/")
        return cls(encoder, method, "+".join(filter(None, (variant, *variants))), k)

    def records(self, seed: int, metrics: dict[str, float]) -> list[tuple[Any, ...]]:
        """The rows for `run_table` that hold the `metrics` of one `seed`."""
        return [(*self, seed, name, float(value)) for name, value in metrics.items()]


BIASED = {"test_selected": "Biased: its epochs were chosen with the test labels."}
"""The metrics that are no fair measure, each with the warning that is shown beside it."""

ARM = list(Arm._fields)
ARM_SCHEMA = {"encoder": pl.String, "method": pl.String, "variant": pl.String, "k": pl.Int64}
_SCHEMA = {**ARM_SCHEMA, "seed": pl.Int64, "metric": pl.String, "value": pl.Float64}


def run_table(records: list[tuple[Any, ...]]) -> pl.DataFrame:
    """The table of `runs.parquet`, from `records` as `Arm.records` returns them."""
    return pl.DataFrame(records, _SCHEMA, orient="row")


def curve_table(arm: Arm, seed: int, network: str, curve: list[dict[str, float]]) -> pl.DataFrame:
    """One network's rows of `curves.parquet`: the columns of `run_table`, and the epoch as `step`.

    Args:
        arm: The arm that the network belongs to.
        seed: The run's seed.
        network: A name that is put before each metric's.
        curve: Each epoch's metrics.
    """
    epochs = (
        run_table(arm.records(seed, {f"{network}_{name}": v for name, v in measures.items()}))
        for measures in curve
    )
    return pl.concat(rows.with_columns(step=step) for step, rows in enumerate(epochs, 1))
