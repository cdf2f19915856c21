"""A study's figure for a paper: one column wide, and with nothing that depends on colour."""

import io
from itertools import cycle
from typing import Any, Literal

import matplotlib
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from obverse.pipeline.tables import Study
from obverse.research.report.tables import METRICS

_WIDTH, _MOST_PANELS = 3.4, 3
_STYLE: Any = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "obverse",  # fixed ids, so that the same figure gives the same bytes
}
_MARKERS, _DASHES, _GREYS = "os^Dv<P", ("-", "--", ":", "-."), ("0", "0.45", "0.2")


@matplotlib.rc_context(_STYLE)
def paper_figure(study: Study, kind: Literal["pdf", "svg"]) -> bytes:
    """The means and deviations of a `study`'s main metrics, as a file of this `kind`.

    With several values of k, each method is a line against k. Otherwise it is a row.
    """
    parts = ["encoder"] * (study.table["encoder"].n_unique() > 1) + ["method", "variant"]
    name = pl.concat_str(pl.col(parts).replace("", None), separator=" ", ignore_nulls=True)
    table = study.table.with_columns(name=name)
    every = table["metric"].unique(maintain_order=True).to_list()
    main = [one for one in every if one in METRICS] if "question" not in study.about else every
    metrics = sorted(main or every, key=lambda one: one != "avg")[:_MOST_PANELS]
    table = table.filter(pl.col("metric").is_in(metrics))
    by_k, names = table.select("name", "metric").is_duplicated().any(), table["name"].n_unique()
    height = 1.6 * len(metrics) + 0.17 * names if by_k else (0.55 + 0.17 * names) * len(metrics)
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    for axes, metric in zip(
        figure.subplots(len(metrics), squeeze=False)[:, 0], metrics, strict=True
    ):
        draw = _lines if by_k else _rows
        draw(axes, table.filter(metric=metric), METRICS.get(metric, metric.replace("_", " ")))
    if by_k:
        handles, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", frameon=False, handlelength=3.5)
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata={"CreationDate" if kind == "pdf" else "Date": None})
    return file.getvalue()


def _rows(axes: Axes, rows: pl.DataFrame, title: str) -> None:
    places = range(len(rows))
    axes.errorbar(rows["mean"], places, xerr=rows["std"], fmt="o", color="0", markersize=3.5)
    axes.set_yticks(places, rows["name"])
    axes.set(xlabel=title, ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", color="0.9")


def _lines(axes: Axes, rows: pl.DataFrame, title: str) -> None:
    ks = sorted(set(rows.filter(pl.len().over("name") > 1)["k"])) or sorted(set(rows["k"]))
    styles = zip(rows.partition_by("name"), cycle(_MARKERS), cycle(_DASHES), cycle(_GREYS))
    for line, marker, dashes, grey in styles:
        style: Any = {"color": grey, "linestyle": dashes, "linewidth": 1, "label": line["name"][0]}
        if len(line) == 1:  # it does not depend on k
            axes.axhline(line["mean"][0], **style)
            continue
        line = line.sort("k")
        places = list(map(ks.index, line["k"]))
        axes.errorbar(
            places,
            line["mean"],
            line["std"],
            marker=marker,
            markersize=3.5,
            elinewidth=0.4,
            **style,
        )
    axes.set_xticks(range(len(ks)), map(str, ks))
    axes.set(xlabel="pairs (k)", ylabel=title)
