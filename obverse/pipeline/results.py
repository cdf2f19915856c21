"""`results/`: the measured tables that are kept in git."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl

from obverse.atomic import atomic
from obverse.errors import ObverseError
from obverse.io.formulas import escape, unescape
from obverse.pipeline.runs import BIASED
from obverse.pipeline.tables import Study

_MEASURES = ("mean", "std", "seeds", "gain", "low", "high", "p", "p_seeds", "p_holm")
_SINCE_RELEASE = ("metric", "paired_by", "p_holm")  # the columns of gains that 0.1.0 lacked
_FIVE_DECIMALS = (
    "r2",
    "rmse",
    "diversity",
    "distinct_1",
    "distinct_2",
    "edit_distance",
    "perplexity_ratio",
)


def rounded(table: pl.DataFrame) -> pl.DataFrame:
    """A study's `table` as text files hold it. Pages round the exact one themselves."""
    scale = pl.when(pl.col("metric").is_in(_FIVE_DECIMALS)).then(1e5).otherwise(1e2)
    return table.with_columns(((pl.col("mean", "std") * scale).round() / scale).round(5))


def save_results(study: Study, preset: str, setting: str, folder: Path) -> None:
    """Merge a study's table and its tests into `results/`.

    Rows of one preset and encoder always come from one setting, which `settings/` records. Those of
    another setting are removed. Where it is not recorded and the figures have changed, the rows
    that were not measured again are kept under the preset `PRESET-earlier`. The table's
    layout has no place for a warning, so `BIASED.txt` names the biased metrics.

    Args:
        study: The results.
        preset: The run's preset.
        setting: A hash of the study's data, and of the settings that change its figures.
        folder: The project's `results/`.
    """
    table, file = rounded(study.table.drop("mark", strict=False)), folder / f"{study.name}.csv"
    record = folder / "settings" / f"{study.name}.json"
    settings = json.loads(record.read_bytes()) if record.exists() else {}
    outdated: dict[str, str | None] = {}
    for encoder in table["encoder"].unique():
        known = settings.get(key := f"{preset}/{encoder}")
        if known not in (None, setting):
            outdated[encoder] = None
        elif not known and _differs(table.filter(encoder=encoder), preset, file):
            outdated[encoder] = f"{preset}-earlier"
        settings[key] = setting
    merge_results(table, preset, file, outdated)
    if table["metric"].is_in(list(BIASED)).any():
        _write(folder / "BIASED.txt", "".join(f"{name}: {why}\n" for name, why in BIASED.items()))
    gains = folder / "gains" / file.name
    if len(tests := _tests(study)) or gains.exists():
        merge_results(tests, preset, gains, outdated)
    _write(record, json.dumps(settings, indent=1, sort_keys=True) + "\n")


def _tests(study: Study) -> pl.DataFrame:
    parts = [study.gains.with_columns(_of_release(study.gains.columns))] if len(study.gains) else []
    parts += [study.tests.with_columns(paired_by=pl.lit("seed"))] if study.tests.width else []
    if not parts:
        return pl.DataFrame()
    tests = pl.concat(parts, how="diagonal")
    return tests.select(
        pl.exclude(_SINCE_RELEASE), *(c for c in _SINCE_RELEASE if c in tests)
    ).with_columns(
        pl.col("gain", "low", "high").round(2), pl.col("^p(_seeds|_holm)?$").round_sig_figs(2)
    )


def _of_release(columns: list[str]) -> list[pl.Expr]:
    """The metric and the pairing of the papers' own tests, which a table's `columns` tell apart."""
    metric = "accuracy" if "p_seeds" in columns else "avg"
    return [pl.lit(metric).alias("metric"), pl.lit("row").alias("paired_by")]


def _as_text(table: pl.DataFrame, preset: str) -> pl.DataFrame:
    return table.select(pl.lit(preset).alias("preset"), pl.all()).cast(pl.String).fill_null("")


def _read(path: Path) -> pl.DataFrame:
    return _in_texts(pl.read_csv(path, infer_schema=False), unescape).fill_null("")


def safe_csv(table: pl.DataFrame) -> str:
    """The `table` as CSV, with no cell that a spreadsheet would run."""
    return _in_texts(table, escape).write_csv()


def _in_texts(table: pl.DataFrame, change: Callable[[str], str]) -> pl.DataFrame:
    texts = pl.col(pl.String).map_elements(change, return_dtype=pl.String)
    return table.with_columns(texts).rename(change)


def _differs(table: pl.DataFrame, preset: str, path: Path) -> bool:
    """Whether the file has other figures for some rows of the table."""
    new = _as_text(table, preset)
    if not path.exists() or (old := _read(path)).columns != new.columns:
        return False
    both = old.join(new, on=[column for column in new.columns if column not in _MEASURES])
    return bool((both["mean"] != both["mean_right"]).any())


def merge_results(
    table: pl.DataFrame, preset: str, path: Path, outdated: Mapping[str, str | None] | None = None
) -> None:
    """Replace the rows that a run has measured again, and keep the others.

    Args:
        table: The new results. The columns that are not measurements identify a row.
        preset: The run's preset, which is added as the first column.
        path: The CSV file to update or create.
        outdated: The encoders whose other rows of this preset come from another setting. Each has
            the preset to file them under, or None to remove them.
    """
    if not table.width:
        return
    new = _as_text(table, preset)
    key = [column for column in new.columns if column not in _MEASURES]
    if path.exists():
        old = _read(path)
        if "paired_by" in new.columns and "paired_by" not in old.columns:
            old = old.with_columns(_of_release(old.columns))
        if [column for column in old.columns if column not in _MEASURES] != key:
            raise ObverseError(f"{path} must have the columns {','.join(new.columns)}.")
        old = old.join(new, on=key, how="anti")
        for encoder, name in (outdated or {}).items():
            stale = (pl.col("preset") == preset) & (pl.col("encoder") == encoder)
            old = old.with_columns(preset=pl.when(stale).then(pl.lit(name)).otherwise("preset"))
        new = pl.concat([new, old.drop_nulls("preset")], how="diagonal").fill_null("")
    order = [pl.col(column).cast(pl.Int64 if column == "k" else pl.String) for column in key]
    _write(path, safe_csv(new.sort(order).with_columns(pl.all().replace("", None))))


def _write(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        with atomic(path) as draft:
            draft.write_text(text, encoding="utf-8")
