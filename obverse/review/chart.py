"""The chart of what each setting of the dial gains and costs."""

import io
import threading
from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib.figure import Figure

from obverse.report.excerpts import excerpt

_AXES = (0.09, 0.14, 0.87, 0.66)  # review.css puts the slider and its marker over this box
_COLOURS = ("#3b8ede", "#e08a1e", "#1fa583", "#c570b0")
_drawing = threading.Lock()  # matplotlib's fonts cannot be shared by threads


def trade_off_chart(curves: Mapping[str, Sequence[tuple[float, float]]], dark: bool) -> bytes:
    """An SVG of the `curves` of accuracy against strength, for a light or a `dark` page."""
    ink, grid = ("#b7c0cd", "#323a47") if dark else ("#4d5766", "#e6e9ee")
    with _drawing:
        figure = Figure(figsize=(6.4, 3.1))
        axes = figure.add_axes(_AXES)
        styles = zip(curves.items(), cycle(_COLOURS), cycle("os^D"))
        for (name, points), colour, marker in styles:
            strengths, accuracies = zip(*((x, 100 * y) for x, y in points), strict=True)
            label = " " + excerpt(name, name[-1:], 40).replace("$", r"\$")
            axes.plot(
                strengths,
                accuracies,
                color=colour,
                marker=marker,
                markersize=4,
                label=label,
                clip_on=False,
            )
        axes.set_xlim(0, 1)
        axes.set_xlabel("strength", color=ink)
        axes.set_ylabel("accuracy (%)", color=ink)
        axes.tick_params(colors=ink, length=0)
        axes.spines[:].set_visible(False)
        axes.grid(color=grid)
        if curves:
            figure.legend(loc="upper center", ncols=2, frameon=False, labelcolor=ink)
        figure.savefig(file := io.BytesIO(), format="svg", transparent=True)
    return file.getvalue()
