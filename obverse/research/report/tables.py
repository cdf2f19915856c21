"""Formats a study's results as tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from obverse.pipeline.tables import HIGHER, LEVEL, LOWER, Study
from obverse.report.grid import Grid

METRICS = {
    "id": "original",
    "cad": "revised",
    "ood": "OOD",
    "avg": "average",
    "accuracy": "accuracy",
    "worst_group": "worst group",
}
GEOMETRY = {"r2": "R²", "rmse": "RMSE", "diversity": "diversity"}

_SEEDS_VARY = {
    "benchmark": "which pairs are drawn, and the order of the training rows",
    "shortcut": "which pairs are drawn, and the order of the training rows",
    "dual": "the networks' first weights, their batches and the generated sentences",
}
_DESIGN_NOTES = {
    "files": "",
    "editing": (
        "`where right` counts only the rows whose original the judge had right. `second` is by the "
        "second judge, if there is one. For `original`, a flip is the judge's error."
    ),
}
_KATG_NOTE = "katg is a reconstruction from its paper's abstract."
_DIGITS = {
    "r2": 3,
    "rmse": 5,
    "diversity": 3,
    "edit_distance": 2,
    "perplexity_ratio": 2,
    "distinct_1": 3,
    "distinct_2": 3,
}
_SCENARIOS = {
    "": "negative films, positive products",
    "95:5": "the same at 95:5",
    "swapped": "positive films, negative products",
}


def _test_note(study: Study) -> str:
    """What the marks mean, and what the seeds do and do not vary."""
    if not len(study.tests) or not (count := study.tests["p"].count()):
        return "No difference is tested, since none varies over the seeds."
    baseline = min(study.tests["baseline_method"], key=len)
    varied = study.about.get("seeds_vary") or _SEEDS_VARY.get(study.about["design"], "chance")
    return (
        f"{HIGHER} and {LOWER}: above or below {baseline} by a t-test paired by seed, at "
        f"p < {LEVEL} after Holm's correction for {count} tests. The seeds vary {varied}. "
        "They do not resample the test data, so a mark holds for this test data."
    )


def _cell(row: dict[str, Any] | None) -> str:
    if row is None:
        return ""
    digits = _DIGITS.get(row["metric"], 1)
    spread = f" ± {row['std']:.1f}" if row["seeds"] > 1 and digits == 1 else ""
    paper = f" ({row['paper']:.{digits}f})" if row.get("paper") is not None else ""
    return f"{row['mean']:.{digits}f}{spread}{row.get('mark') or ''}{paper}"


def metric_grid(title: str, table: pl.DataFrame, names: dict[str, str], note: str = "") -> Grid:
    """A table with a row for each arm and a column for each metric.

    Args:
        title: The table's heading.
        table: Rows of `Study.table`, for one encoder. If it has a column `paper`, those figures are
            shown in brackets.
        names: The metrics to show, each with its column heading.
        note: An explanation to show with the table.
    """
    metrics = [metric for metric in names if metric in set(table["metric"])]
    arms = table.filter(pl.col("metric").is_in(metrics)).partition_by(
        "method", "variant", "k", as_dict=True
    )
    cells = [{row["metric"]: row for row in arm.to_dicts()} for arm in arms.values()]
    rows = [
        [
            f"{method} ({variant})" if variant else str(method),
            str(k or ""),
            *(_cell(own.get(metric)) for metric in metrics),
            str(max(row["seeds"] for row in own.values())),
        ]
        for (method, variant, k), own in zip(arms, cells, strict=True)
    ]
    best = {
        (at, column)
        for at, own in enumerate(cells)
        for column, metric in enumerate(metrics, 2)
        if metric in METRICS and own.get(metric, {}).get("mark") == HIGHER
    }
    return Grid(title, ["method", "k", *(names[m] for m in metrics), "seeds"], rows, 1, note, best)


def detail_names(study: Study) -> dict[str, str]:
    """Column headings for the study's metrics that are in neither `METRICS` nor `GEOMETRY`."""
    every: Sequence[str] = study.table["metric"].unique(maintain_order=True).to_list()
    return {name: name.replace("_", " ") for name in every if name not in METRICS | GEOMETRY}


def headline_grids(study: Study, few: bool = False) -> Iterator[Grid]:
    """Yield a table of the main metrics for each encoder and scenario.

    Args:
        study: The results.
        few: For a benchmark, show each method on its own list of C only.
    """
    design, table = study.about["design"], study.table
    names = METRICS | (detail_names(study) if design in ("files", "editing", "comparison") else {})
    note = _DESIGN_NOTES.get(design, _test_note(study))
    if few and design == "benchmark":
        table = table.filter(~pl.col("variant").str.contains("free|strong"))
    if design == "dual":
        table = table.filter(variant="")
        note += f" {_KATG_NOTE}" if "katg" in table["method"] else ""
    for (encoder,), rows in table.partition_by("encoder", as_dict=True).items():
        if design != "shortcut":
            yield metric_grid(f"{study.name}: {encoder}", rows, names, note)
            continue
        scenario = pl.col("variant").str.extract("(95:5|swapped)").fill_null("")
        rest = pl.col("variant").str.replace(r"\+?(95:5|swapped)", "").str.strip_chars("+")
        for key, words in _SCENARIOS.items():
            part = rows.filter(scenario == key).with_columns(rest)
            yield metric_grid(f"{study.name}: {encoder}, {words}", part, names, note)


def p_value(p: float | None) -> str:
    """Format `p` to three decimals. None gives an empty cell."""
    return "" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def gain_grid(study: Study) -> Grid:
    """The table of an offsets study's paired tests."""
    rows = []
    for row in study.gains.to_dicts():
        of_method = row["baseline_encoder"] == row["encoder"]
        rows.append(
            [
                "method" if of_method else "encoder",
                f"{row['encoder']}, {row['method']}",
                row["baseline_method"] if of_method else row["baseline_encoder"],
                str(row["k"] or ""),
                f"{row['gain']:+.1f} [{row['low']:+.1f}, {row['high']:+.1f}]",
                p_value(row["p"]),
            ]
        )
    note = (
        "Points of average accuracy, with 95% intervals. The tests pair both test rows and seeds, "
        "and allow for the sampling error of each."
    )
    header = ["gain from", "of", "over", "k", "gain", "p"]
    return Grid("Paired tests of the gains", header, sorted(rows, key=lambda r: r[0]), 3, note)


def contrast_grid(study: Study) -> Grid:
    """The table of a study's tests against its baseline."""
    rows = [
        [
            row["encoder"],
            f"{row['method']} ({row['variant']})" if row["variant"] else row["method"],
            row["metric"],
            str(row["k"] or ""),
            f"{row['gain']:+.2f}"
            + ("" if row["p"] is None else f" [{row['low']:+.2f}, {row['high']:+.2f}]"),
            *map(p_value, (row["p"], row["p_holm"])),
        ]
        for row in study.tests.to_dicts()
    ]
    header = ["encoder", "method", "metric", "k", "gain", "p", "corrected p"]
    note = "Paired by seed, with 95% intervals. The correction is Holm's, over this whole table."
    return Grid("Each method against the baseline", header, rows, 3, note)
