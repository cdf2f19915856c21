"""A study's results in the terminal."""

from pathlib import Path

from obverse.pipeline.tables import Study
from obverse.report.terminal import print_grid
from obverse.research.report.tables import headline_grids


def print_study(folder: Path) -> list[dict[str, str]]:
    """Print the headline tables of the study whose results are in `folder`. Returns their rows."""
    study, rows = Study.read(folder), []
    for grid in headline_grids(study):
        print_grid(grid)
        rows += [
            dict(zip(["table", *grid.header], [grid.title, *row], strict=True)) for row in grid.rows
        ]
    for line in study.about.get("verdict", ()):
        print(line)
    return rows
