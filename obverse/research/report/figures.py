"""The report's figures. Each is returned as a data URL of an SVG image, to embed in a page."""

import base64
import io
from typing import Any

import matplotlib
import polars as pl
from matplotlib.figure import Figure

from obverse.research.report.tables import METRICS

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "svg.hashsalt": "obverse",  # fixed ids, so that the same figure gives the same bytes
}
# The methods that are drawn. The tables have the others.
_COLOURS = {
    "original": "#7a8494",
    "paired": "#e69f00",
    "weighted": "#009e73",
    "added": "#e69f00",
    "all_pairs": "#1c2330",
    "wang_culotta_all": "#8c6d31",
    "mean_offset": "#d55e00",
    "mean_offset_regression": "#cc79a7",
    "direction": "#56b4e9",
    "recommended": "#0b63b6",
    "ensemble_control": "#e69f00",
    "dual": "#56b4e9",
    "rcda": "#009e73",
    "dca": "#0b63b6",
}


def _panels(count: int) -> Figure:
    figure = Figure(figsize=(max(7, min(10.5, 3.5 * count)), 3.2), layout="constrained")
    figure.subplots(1, count)
    return figure


def _data_url(figure: Figure) -> str:
    """Add one legend for all the panels, and encode the figure."""
    lines = {
        line.get_label(): line
        for axes in figure.axes
        for line in axes.get_legend_handles_labels()[0]
    }
    figure.legend(
        handles=lines.values(), loc="outside lower center", ncols=min(6, len(lines)), frameon=False
    )
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return svg_url(picture.getvalue())


def svg_url(picture: bytes) -> str:
    """An SVG `picture` as a data URL."""
    return "data:image/svg+xml;base64," + base64.b64encode(picture).decode()


@matplotlib.rc_context(_STYLE)
def accuracy_against_k(table: pl.DataFrame) -> str | None:
    """Draw Figure 2 of De Raedt et al. from one encoder's `table` of results.

    A band is one standard deviation over the seeds. Returns None if no method drawn depends on k.
    """
    table = table.filter(
        pl.col("method").is_in(list(_COLOURS)) & pl.col("variant").is_in(["", "n"])
    )
    independent_of_k = (pl.col("k") == 0) | (pl.col("method") == "all_pairs")
    ks = sorted(set(table.filter(~independent_of_k)["k"]))
    if not ks:
        return None
    metrics = [name for name in ("avg", "id", "cad", "ood") if name in set(table["metric"])]
    figure = _panels(len(metrics))
    for axes, metric in zip(figure.axes, metrics, strict=True):
        for (method,), rows in (
            table.filter(metric=metric).partition_by("method", as_dict=True).items()
        ):
            colour, rows = _COLOURS[str(method)], rows.sort("k", "variant")
            if len(rows.filter(independent_of_k)):
                axes.axhline(rows["mean"][0], color=colour, linestyle="--", label=method)
                continue
            k, mean, spread = (rows[column].to_numpy() for column in ("k", "mean", "std"))
            axes.plot(k, mean, "o-", color=colour, markersize=4, label=method)
            axes.fill_between(
                k, mean - spread, mean + spread, color=colour, alpha=0.12, linewidth=0
            )
        axes.set_xscale("log", base=2)
        axes.set_xticks(ks, map(str, ks))
        axes.minorticks_off()
        axes.set(title=METRICS[metric], xlabel="pairs (k)")
    figure.axes[0].set_ylabel("accuracy (%)")
    return _data_url(figure)


@matplotlib.rc_context(_STYLE)
def accuracy_by_group(table: pl.DataFrame) -> str | None:
    """Draw the shortcut study's four groups from one encoder's `table`, at its smallest k."""
    table = table.filter(
        pl.col("method").is_in(list(_COLOURS)),
        pl.col("metric").str.contains("^(film|product)_"),
        variant="",
    )
    methods = table.filter(pl.col("k") == pl.col("k").min().over("method")).partition_by("method")
    if not methods:
        return None
    figure, width = _panels(1), 0.8 / len(methods)
    [axes] = figure.axes
    for index, rows in enumerate(methods):
        places = [group + (index + 0.5) * width - 0.4 for group in range(len(rows))]
        method = rows["method"][0]
        bars = axes.bar(places, rows["mean"], width * 0.92, color=_COLOURS[method], label=method)
        axes.bar_label(bars, fmt="%.0f", fontsize=8)
    axes.set_xticks(range(4), [name.replace("_", ", ") for name in methods[0]["metric"]])
    axes.set_ylabel("accuracy (%)")
    axes.grid(axis="x", visible=False)
    return _data_url(figure)


@matplotlib.rc_context(_STYLE)
def training_curves(curves: pl.DataFrame) -> str:
    """Draw the main methods' `curves`: losses and accuracies by epoch, averaged over the seeds."""
    curves = curves.with_columns(method=pl.col("series").str.extract(r"^\S+ (\S+)$")).filter(
        pl.col("method").is_in(list(_COLOURS)),
        pl.col("panel").str.contains("^(generator_loss|lstm_|bert_dev)"),
    )
    panels = curves.partition_by("panel", as_dict=True)
    figure = _panels(len(panels))
    for axes, ((title,), rows) in zip(figure.axes, panels.items(), strict=True):
        for line in rows.partition_by("series"):
            name = line["method"][0]
            axes.plot(
                line["x"], line["value"], "o-", color=_COLOURS[name], markersize=4, label=name
            )
        axes.set(title=str(title).removesuffix(" by epoch").replace("_", " "), xlabel="epoch")
        axes.locator_params(axis="x", integer=True)
    return _data_url(figure)


@matplotlib.rc_context(_STYLE)
def word_coefficients(words: pl.DataFrame) -> str:
    """Draw Figure 3 of Xin et al.: the coefficients of neutral `words`, before and after DCA."""
    figure = _panels(1)
    [axes] = figure.axes
    for shift, when, method in ((-0.2, "before", "original"), (0.2, "after", "dca")):
        places = [place + shift for place in range(len(words))]
        axes.bar(places, words[when], 0.38, color=_COLOURS[method], label=when)
    axes.set_xticks(range(len(words)), words["word"], fontsize=7.5, parse_math=False)
    axes.set_ylabel("coefficient, as a share of the largest")
    axes.grid(axis="x", visible=False)
    return _data_url(figure)


@matplotlib.rc_context(_STYLE)
def sweeps(points: pl.DataFrame) -> str:
    """Draw Figure 4 of Xin et al.: test accuracy against each swept parameter in `points`."""
    panels = points.sort("value").partition_by("parameter", as_dict=True)
    figure = _panels(len(panels))
    for axes, ((parameter,), rows) in zip(figure.axes, panels.items(), strict=True):
        for line in rows.partition_by("method"):
            name = line["method"][0]
            axes.plot(line["value"], line["mean"], "o-", color=_COLOURS[name], label=name)
        axes.set(xlabel="threshold μ" if parameter == "mu" else "margin ε, first seed")
    figure.axes[0].set_ylabel("accuracy (%)")
    return _data_url(figure)
