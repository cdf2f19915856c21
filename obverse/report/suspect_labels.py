"""The rows whose label is probably wrong, as a table."""

from collections.abc import Sequence
from typing import Any

from obverse.report.excerpts import excerpt, label_text
from obverse.report.grid import Grid, percent

_ROWS_SHOWN = 30


def suspect_grid(suspects: Sequence[tuple[int, str, Any, Any, float]]) -> Grid:
    """The first of the `suspects`: each one's row, text, label, likely label and probability."""
    rows = [
        [str(row), excerpt(text), label_text(label), label_text(likely), percent(probability)]
        for row, text, label, likely, probability in suspects[:_ROWS_SHOWN]
    ]
    note = "Each row was scored by a model that had not seen it. Read a row before you change it."
    if len(suspects) > len(rows):
        note += f" --json lists all {len(suspects):,}."
    header = ["row", "text", "label", "likely label", "% sure"]
    return Grid("Labels that are probably wrong", header, rows, 4, note)
