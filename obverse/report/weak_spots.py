"""An audit's sets, properties and slices, as tables and as JSON."""

from typing import Any

from obverse.audit.findings import Audit
from obverse.records import joined
from obverse.report.excerpts import excerpt
from obverse.report.grid import Grid, percent, with_interval


def weak_spot_grids(audit: Audit) -> list[Grid]:
    """The tables that an `audit` has rows for."""
    return [grid for grid in (_sets(audit), _properties(audit), _slices(audit)) if grid.rows]


def _sets(audit: Audit) -> Grid:
    rows = [
        [
            one.name + f", for {one.label}" * (one.label is not None),
            "SHORTCUT" * one.shortcut,
            f"{one.rows:,}",
            percent(one.changed),
        ]
        for one in audit.sets
        if one.changed
    ]
    note = "Each term was swapped for another of its set, in texts that the model had right."
    if audit.sample.targets.questions.multi_label:
        note += " The figures are of the label that changed most."
    header = ["set", "verdict", "texts", "% of predictions changed"]
    return Grid("Who is mentioned", header, rows, 2, note)


def _properties(audit: Audit) -> Grid:
    rows = [
        [
            one.name,
            f"{one.label} has {'more' if one.more else 'less'}",
            f"{one.strength:.2f}",
            f"{round(one.lean, 2) + 0:+.2f}",
        ]
        for one in audit.properties
    ]
    note = (
        "Strength, from 0 to 1, is how well the property tells the label from the others. The lean "
        "is how far the model follows it among rows of one label: near 0, not at all."
    )
    header = ["property", "label", "strength", "lean"]
    return Grid("Properties that predict the label", header, rows, 2, note)


def _slices(audit: Audit) -> Grid:
    rows = [
        [
            excerpt(one.name),
            excerpt(one.examples[0].text, width=50),
            f"{one.rows:,}",
            with_interval(one.accuracy),
            percent(one.accuracy_elsewhere),
        ]
        for one in audit.slices
    ]
    note = "For a part of one label's rows, elsewhere means that label's other rows."
    if audit.sample.targets.questions.multi_label:
        note += " Only that label is judged."
    header = ["slice", "a mistake", "rows", "% right [95% interval]", "% right elsewhere"]
    return Grid("Where the model does badly", header, rows, 2, note)


def weak_spot_facts(audit: Audit) -> dict[str, Any]:
    """The keys `sets`, `properties` and `slices` that `audit --json` prints of an `audit`."""
    sets = [
        {
            "set": one.name,
            "label": one.label,
            "rows": one.rows,
            "changed": one.changed,
            "shortcut": one.shortcut,
            "examples": [example.as_facts() for example in one.examples],
        }
        for one in audit.sets
    ]
    properties = [
        {
            "property": one.name,
            "label": one.label,
            "more": one.more,
            "strength": one.strength,
            "lean": one.lean,
        }
        for one in audit.properties
    ]
    slices = [
        {
            "name": one.name,
            "label": one.label,
            "rows": one.rows,
            "accuracy": one.accuracy.value,
            "interval": list(one.accuracy[1:]),
            "accuracy_elsewhere": one.accuracy_elsewhere,
            "examples": [row._asdict() | {"text": joined(row.text)} for row in one.examples],
        }
        for one in audit.slices
    ]
    return {"sets": sets, "properties": properties, "slices": slices}
