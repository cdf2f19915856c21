"""The `evaluate` stage: summarises a study's runs as tables, DVC metrics and a plot."""

import json
import shutil
from pathlib import Path

import polars as pl

from obverse.atomic import atomic, atomic_folder
from obverse.pipeline.results import rounded, safe_csv
from obverse.pipeline.runs import ARM
from obverse.research.studies.contrasts import contrasts
from obverse.research.studies.gains import dual_gains, gains

_HEADLINE = ("id", "cad", "ood", "avg", "accuracy", "worst_group", "flip_rate")
_HEADLINE_OF_COMPARISONS = ("shuffled", "unsigned", "own", "hatecheck", "revised", "production")
_SERIES = pl.concat_str(
    "encoder", "method", pl.col("variant").replace("", None), separator=" ", ignore_nulls=True
)


def summarise(runs: pl.DataFrame) -> pl.DataFrame:
    """Each arm's mean and standard deviation over the seeds in `runs`.

    The deviation has ddof 0, as in De Raedt et al.
    """
    value = pl.col("value")
    return (
        runs.filter(pl.col("metric") != "c")
        .group_by(*ARM, "metric", maintain_order=True)
        .agg(mean=value.mean(), std=value.std(ddof=0), seeds=pl.len())
    )


def evaluate(
    scores: Path, out: Path, metrics_file: Path, plot_file: Path, judged: Path | None = None
) -> None:
    """Write a study's table of results, its paired tests, its DVC metrics and its plot.

    Args:
        scores: The folder with the study's `runs.parquet`, from the stage that trained it.
        out: The folder to write the tables to.
        metrics_file: The JSON file to write the headline metrics to.
        plot_file: The CSV file to write the plot to: the training curves if there are any, and
            otherwise the headline metrics against k.
        judged: The output of the `judge` stage, for a diffusion study.
    """
    runs = pl.concat(pl.read_parquet(one / "runs.parquet") for one in (scores, judged) if one)
    table = summarise(runs)
    about = json.loads((scores / "about.json").read_bytes())
    # With several test files, a comparison's metrics start with the file's name.
    of_a_file = pl.col("metric").str.ends_with("_accuracy") & (about["design"] == "comparison")
    # Of many labels a row, F1 says more than the share of rows that have all of them right.
    if table["metric"].str.ends_with("micro_f1").any():
        of_a_file |= pl.col("metric").str.contains("m[ai]cro_f1$")
    headline = table.filter(
        pl.col("metric").is_in(_HEADLINE + _HEADLINE_OF_COMPARISONS) | of_a_file
    )
    headline = rounded(headline).with_columns(series=_SERIES)
    plot = headline.select("series", panel=pl.col("metric") + " by k", x="k", value="mean")
    metrics: dict[str, dict[str, float]] = {}
    for series, k, metric, mean in headline["series", "k", "metric", "mean"].rows():
        metrics.setdefault(series.replace(" ", "/") + f"/{k}", {})[metric] = mean

    with atomic_folder(out) as folder:
        table.write_parquet(folder / "table.parquet")
        contrasts(runs, about.get("baseline")).write_parquet(folder / "tests.parquet")
        shutil.copyfile(scores / "about.json", folder / "about.json")
        if (scores / "answers.parquet").exists():
            answers = pl.read_parquet(scores / "answers.parquet")
            gains(runs, answers).write_parquet(folder / "gains.parquet")
        if (scores / "predictions.parquet").exists():
            predictions = pl.read_parquet(scores / "predictions.parquet")
            dual_gains(predictions).write_parquet(folder / "gains.parquet")
        if judged:
            shutil.copyfile(judged / "words.parquet", folder / "words.parquet")
        if (scores / "curves.parquet").exists():
            curves = pl.read_parquet(scores / "curves.parquet").with_columns(series=_SERIES)
            plot = curves.group_by(
                "series", panel=pl.col("metric") + " by epoch", x="step", maintain_order=True
            ).agg(pl.col("value").mean())
            plot.write_parquet(folder / "curves.parquet")
    with atomic(metrics_file) as draft:
        draft.write_text(json.dumps(metrics, indent=1))
    with atomic(plot_file) as draft:
        draft.write_text(safe_csv(plot), encoding="utf-8", newline="")
