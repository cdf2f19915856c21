"""The chart of what each setting of the dial gains and costs."""

import math
from collections.abc import Mapping, Sequence

from obverse.report.excerpts import excerpt
from obverse.report.pages import render


def trade_off_chart(curves: Mapping[str, Sequence[tuple[float, float]]], dark: bool) -> str:
    """An SVG of the `curves` of accuracy against strength, for a light or a `dark` page."""
    percents = [100 * accuracy for points in curves.values() for _, accuracy in points] or [0, 100]
    step = next(step for step in (1, 2, 5, 10, 20) if max(percents) - min(percents) <= 5 * step)
    top = max(step, step * math.ceil(max(percents) / step))
    bottom = min(top - step, step * math.floor(min(percents) / step))
    named = [(excerpt(name, name[-1:], 40), points) for name, points in curves.items()]
    return render("review/chart.svg", curves=named, dark=dark, ticks=range(bottom, top + 1, step))
