"""The report's section on a diffusion study: the tables and figures of Xin et al. (2024)."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from obverse.pipeline.tables import Study
from obverse.report.grid import Grid
from obverse.research.report import figures
from obverse.research.report.tables import metric_grid, p_value

_ACCURACY = {"accuracy": "accuracy", "dev_accuracy": "on dev", "overridden": "overridden"}
_QUALITY = {
    "flip_rate": "flipped",
    "own_flip_rate": "by its own LSTM",
    "edit_distance": "edit distance",
    "perplexity": "perplexity",
    "distinct_1": "distinct-1",
    "distinct_2": "distinct-2",
    "kept_words": "kept words",
    "valid_swaps": "valid swaps",
}
_QUALITY_NOTE = (
    "Distinct-n is measured on the training set, and the rest on the dev set. Flipped is the "
    "percentage that a separate judge gives the other label; for `original`, that is the judge's "
    "error. Its own LSTM gave the reward, so it is not a fair judge. "
    "Edit distance is in edits per word, and perplexity is a median."
)
_ABLATION_NOTE = (
    "no_cs: uniform paradigms. no_dc: the second predictor alone. no_cntr: no triplet loss. "
    "no_diff: RCDA. no_reward: no reward in either generator."
)
_SELECTED = {"accuracy": "accuracy", "test_selected": "test_selected (biased)"}
_SELECTED_NOTE = (
    "RCDA's public code keeps an epoch that is the best so far on the dev set only if it is the "
    "best so far on the test set too. That overstates the accuracy, and chooses nothing here."
)
_SWEEP = pl.col("variant").str.contains("=")


def _published(study: Study) -> pl.DataFrame:
    """The paper's figures for this study's corpus. Empty if the paper did not use it."""
    table = pl.read_csv(Path(__file__).with_name("published_dca.csv"), comment_prefix="#")
    column = pl.col(corpus) if (corpus := study.about.get("corpus")) in table.columns else None
    return table.select(
        "encoder", "method", pl.col("variant").fill_null(""), "metric", paper=column
    ).drop_nulls()


def beside_the_paper(study: Study) -> Study:
    """The study with the paper's figure, where it has one, in a column `paper`."""
    if not len(published := _published(study)):
        return study
    key = ["encoder", "method", "variant", "metric"]
    table = study.table.join(published, on=key, how="left", maintain_order="left")
    return replace(study, table=table)


def analyses(study: Study) -> Iterator[Grid]:
    """Yield a study's tables of ablations, selection bias, paired tests and generated text."""
    table = study.table.filter(~_SWEEP)
    for (encoder,), rows in table.partition_by("encoder", as_dict=True).items():
        own = rows.filter(pl.col("method").is_in(["ensemble_control", "dual", "dca"]))
        if len(own):
            yield metric_grid(f"Ablations: {encoder}", own, _ACCURACY, _ABLATION_NOTE)
        if "test_selected" in rows["metric"]:
            title = f"Selected on the test set, and so biased: {encoder}"
            yield metric_grid(title, rows.filter(variant=""), _SELECTED, _SELECTED_NOTE)
    if len(study.gains):
        yield _paired_tests(study.gains)
    yield metric_grid("The generated sentences", table, _QUALITY, _QUALITY_NOTE)


def _paired_tests(gains: pl.DataFrame) -> Grid:
    rows = [
        [
            f"{row['encoder']}, {row['method']} {row['variant']}".strip(),
            row["baseline_method"],
            f"{row['gain']:+.1f}",
            "" if row["low"] is None else f"[{row['low']:+.1f}, {row['high']:+.1f}]",
            p_value(row["p"]),
            p_value(row["p_seeds"]),
        ]
        for row in gains.to_dicts()
    ]
    note = "Points of accuracy. The interval and the first p pair the test rows; the second, seeds."
    header = ["of", "over", "gain", "95% interval", "p by row", "p by seed"]
    return Grid("Paired t-tests", header, rows, 2, note)


def pictures(study: Study) -> Iterator[tuple[str, str]]:
    """Yield the study's versions of the paper's Figures 3 and 4, each as a title and data URL."""
    if len(study.words):
        yield "Neutral words, before and after DCA", figures.word_coefficients(study.words)
    accuracy = study.table.filter(pl.col("metric") == "accuracy")
    for (encoder,), rows in accuracy.partition_by("encoder", as_dict=True).items():
        points = rows.filter(_SWEEP).with_columns(
            parameter=pl.col("variant").str.extract("(.+)="),
            value=pl.col("variant").str.extract("=(.+)").cast(pl.Float64),
        )
        if len(points):
            yield f"Sweeps of μ and ε: {encoder}", figures.sweeps(points)
