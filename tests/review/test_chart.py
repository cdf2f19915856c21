from xml.etree import ElementTree

import pytest

from obverse.review.chart import trade_off_chart


def parts(curves, tag):
    return ElementTree.fromstring(trade_off_chart(curves, False)).findall(f".//{{*}}{tag}")


def test_a_curve_spans_the_box_that_the_slider_lies_under():
    curves = {"<R&D>.csv": [(0, 0.7), (0.5, 0.75), (1, 0.9)]}
    [line] = parts(curves, "polyline")
    assert line.get("points").split() == ["57.6,266.6", "336.0,215.5", "614.4,62.0"]
    assert "<R&D>.csv" in [text.text for text in parts(curves, "text")]


@pytest.mark.parametrize(("accuracy", "height"), [(0, "266.6"), (1, "62.0")])
def test_a_flat_curve_stays_within_the_axes(accuracy, height):
    dots = parts({"rows": [(0, accuracy), (1, accuracy)]}, "circle")
    assert [dot.get("cy") for dot in dots] == [height, height]


def test_without_a_dial_the_axes_are_empty():
    assert not parts({}, "polyline")
