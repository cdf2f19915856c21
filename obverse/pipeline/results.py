"""`results/`: the measured tables that are kept in git."""

from pathlib import Path

import polars as pl

from obverse.atomic import atomic
from obverse.errors import ObverseError

_MEASURES = ("mean", "std", "seeds", "gain", "low", "high", "p", "p_seeds")


def merge_results(table: pl.DataFrame, preset: str, path: Path) -> None:
    """Replace the rows that a run has measured again, and keep the others.

    Args:
        table: The new results. The columns that are not measurements identify a row.
        preset: The run's preset, which is added as the first column.
        path: The CSV file to update or create.
    """
    new = table.select(pl.lit(preset).alias("preset"), pl.all()).cast(pl.String).fill_null("")
    key = [column for column in new.columns if column not in _MEASURES]
    if path.exists():
        old = pl.read_csv(path, infer_schema=False).fill_null("")
        if old.columns != new.columns:
            raise ObverseError(f"{path} must have the columns {','.join(new.columns)}.")
        new = pl.concat([old.join(new, on=key, how="anti"), new])
    order = [pl.col(column).cast(pl.Int64 if column == "k" else pl.String) for column in key]
    text = new.sort(order).with_columns(pl.all().replace("", None)).write_csv()
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        with atomic(path) as draft:
            draft.write_text(text, encoding="utf-8")
