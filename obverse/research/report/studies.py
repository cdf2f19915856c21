"""The pipeline's report: one page about every study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from obverse.atomic import atomic
from obverse.pipeline.tables import Study
from obverse.report.grid import Grid
from obverse.report.pages import render
from obverse.research.report import dca, figures
from obverse.research.report.paper_figure import paper_figure
from obverse.research.report.tables import (
    GEOMETRY,
    METRICS,
    contrast_grid,
    detail_names,
    gain_grid,
    headline_grids,
    metric_grid,
)

# Other presets give the same names to methods with other data and grids, so they do not compare.
_LIKE_DE_RAEDT = ("paper", "paper_lower")
_GEOMETRY_NOTE = (
    "Shifted test originals against their real revisions, as in the paper's Table 4. `unshifted` "
    "is the originals themselves; the paper prints its mean squared error, and this is the root."
)


def write_report(preset: str, folders: Sequence[Path], out: Path) -> None:
    """Write one self-contained page, with the papers' figures beside ours where they compare.

    Args:
        preset: The name of the preset that was run.
        folders: Each study's output from the `evaluate` stage.
        out: The HTML file to write.
    """
    studies = [Study.read(folder) for folder in folders]
    sections = [_section(_beside_the_paper(study, preset)) for study in studies]
    page = render(
        "research/report/studies.html", title="Obverse results", preset=preset, sections=sections
    )
    with atomic(out) as draft:
        draft.write_text(page, encoding="utf-8")


def _beside_the_paper(study: Study, preset: str) -> Study:
    if study.about["design"] == "dual":
        return dca.beside_the_paper(study)
    if preset not in _LIKE_DE_RAEDT:
        return study
    published = pl.read_csv(Path(__file__).with_name("published.csv"), comment_prefix="#")
    key = ["encoder", "method", "variant", "k"]
    figures = published.with_columns(pl.col("variant").fill_null("")).unpivot(
        index=key, variable_name="metric", value_name="paper"
    )
    table = study.table.join(figures, on=[*key, "metric"], how="left", maintain_order="left")
    return replace(study, table=table)


def _section(study: Study) -> dict[str, Any]:
    design = study.about["design"]
    encoders = study.table.partition_by("encoder", as_dict=True)
    draw = {"benchmark": figures.accuracy_against_k, "shortcut": figures.accuracy_by_group}.get(
        design
    )
    pictures = [(str(name), draw(rows)) for (name,), rows in encoders.items()] if draw else []
    if design == "comparison":
        pictures.append(("Means and deviations", figures.svg_url(paper_figure(study, "svg"))))
    if design == "dual":
        pictures += dca.pictures(study)
    if len(study.curves):
        pictures.append(("Training", figures.training_curves(study.curves)))
    return {
        "name": study.name,
        "about": study.about,
        "beside_paper": "paper" in study.table.columns,
        "headlines": list(headline_grids(study, few=True)),
        "figures": [(title, picture) for title, picture in pictures if picture],
        "analyses": list((dca.analyses if design == "dual" else _analyses)(study)),
        "details": [
            metric_grid(str(name), rows, METRICS | detail_names(study))
            for (name,), rows in encoders.items()
            if draw
        ]
        + ([contrast_grid(study)] if len(study.tests) else []),
    }


def _analyses(study: Study) -> Iterator[Grid]:
    if len(study.gains):
        yield gain_grid(study)
    geometry = study.table.filter(pl.col("metric").is_in(list(GEOMETRY)))
    smallest_k = geometry.filter(pl.col("k") > 0)["k"].min() or 0
    for (name,), rows in (
        geometry.filter(pl.col("k") <= smallest_k).partition_by("encoder", as_dict=True).items()
    ):
        yield metric_grid(f"How near the shifts land: {name}", rows, GEOMETRY, _GEOMETRY_NOTE)
