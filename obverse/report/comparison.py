"""The verdict of `obverse compare`: as tables, JSON, JUnit, Markdown and an HTML page."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from obverse.proof.changes import Change, Changes
from obverse.proof.gate import Comparison
from obverse.report.behaviour import junit_cases, outcome_facts, result_cell
from obverse.report.excerpts import excerpt, label_text
from obverse.report.grid import Grid, percent, with_interval
from obverse.report.junit import JunitCase, junit_xml
from obverse.report.pages import render

_PARTS_SHOWN = 20
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$!#:]")


def verdict_lines(found: Comparison) -> list[str]:
    """The verdict that was `found`, its reasons, and the tests that could not tell."""
    thin = (test for test in found.new_tests.tests if test.result == "too little evidence")
    excused = (t for t in found.new_tests.failed if f"the test {t.sentence}" not in found.reasons)
    return [
        "Passed: the new model may replace the old one."
        if found.passed
        else "Refused: the new model may not replace the old one.",
        *(f"- {reason[0].upper()}{reason[1:]}." for reason in found.reasons),
        *(f"- Not judged: {test.sentence}." for test in thin),
        *(f"- Narrow, and no worse than the old model: {test.sentence}." for test in excused),
        *(f"- Note: {note}." for note in found.notes),
    ]


def figure_grids(found: Comparison) -> list[Grid]:
    """The accuracies that were `found` on each file, and the behaviour tests. No row is quoted."""
    grids = []
    for title, changes, note in _scored(found):
        rows = [_cells("all rows", changes.overall)]
        for kind, parts in changes.parts.items():
            worst = sorted(parts, key=lambda part: part.gain.value)[:_PARTS_SHOWN]
            rows += [_cells(f"{kind}: {part.name}", part) for part in worst]
            if len(worst) < len(parts):
                note += f" By {kind}, the worst {len(worst)} of {len(parts):,} are shown."
        old, new = map(percent, changes.coverage)
        note += f" Coverage: the old model answers {old}% of the rows, and the new one {new}%."
        if changes.measure != "accuracy":
            note += (
                " A label has its own F1. Mended and broken rows are wholly right for one model."
            )
        header = [
            f"{changes.measure} on",
            "rows",
            "old",
            "new",
            "gain [95% interval]",
            "mended",
            "broken",
        ]
        grids.append(Grid(title, header, rows, note=note.strip()))
    tests = [
        [
            new.name,
            *(f"{result_cell(one)} ({one.failures:,} of {one.cases:,})" for one in (old, new)),
        ]
        for old, new in zip(found.old_tests.tests, found.new_tests.tests, strict=True)
    ]
    note = "In brackets are the cases that failed. Only the new model's results decide."
    return [*grids, Grid("Behaviour tests", ["test", "old", "new"], tests, 3, note)]


def row_grids(found: Comparison, most: int) -> list[Grid]:
    """Up to `most` of the rows that were `found` broken in each file, and as many mended ones."""
    grids = []
    for name, changes, *_ in found.files:
        for kind, every in (("Broken", changes.broken), ("Mended", changes.mended)):
            rows = [
                [str(row), excerpt(text), *map(label_text, labels)]
                for row, text, *labels in every[:most]
            ]
            note = f"--json lists all {len(every):,}." * (len(every) > most)
            header = ["row", "text", "label", "old", "new"]
            grids += [Grid(f"{kind} rows of {name}", header, rows, 5, note)] * bool(rows)
    return grids


def comparison_facts(found: Comparison) -> dict[str, Any]:
    """What `compare --json` prints of what was `found`."""
    files = [
        {"file": name, "left_out": seen, **_facts(as_given), "moved": moved and _facts(moved)}
        for name, as_given, moved, _, seen in found.files
    ]
    tests = {"old": outcome_facts(found.old_tests), "new": outcome_facts(found.new_tests)}
    verdict = {"passed": found.passed, "reasons": found.reasons, "tolerance": found.tolerance}
    return verdict | {"notes": found.notes, "files": files, "tests": tests}


def comparison_junit(found: Comparison) -> bytes:
    """The verdict that was `found`, and the new model's behaviour tests, for a CI server."""
    head, *rest = verdict_lines(found)
    tag: Any = None if found.passed else "failure"
    verdict = JunitCase("the new model may replace the old one", tag, head, "\n".join(rest))
    tests = junit_cases(found.new_tests, thin_is_error=False)
    for at, test in enumerate(tests):
        if test.tag == "failure" and f"the test {test.message}" not in found.reasons:
            tests[at] = test._replace(tag="skipped")
    return junit_xml([verdict, *tests])


def comparison_markdown(found: Comparison) -> str:
    """What was `found`, for a pull request. It quotes no row, as many people may read it."""
    head, *rest = verdict_lines(found)
    lines = [f"## {head}", "", *map(_as_text, rest)]
    for grid in figure_grids(found):
        rule = ["---" if at < grid.left else "--:" for at in range(len(grid.header))]
        cells = [list(map(_as_text, row)) for row in (grid.header, *grid.rows)]
        table = (f"| {' | '.join(row)} |" for row in (cells[0], rule, *cells[1:]))
        lines += ["", f"### {_as_text(grid.title)}", "", *table, "", _as_text(grid.note)]
    return "\n".join(lines) + "\n"


def comparison_page(found: Comparison, about: str) -> str:
    """The HTML report of what was `found`, under one line `about` the two models."""
    grids = [*figure_grids(found), *row_grids(found, 200)]
    lines = [line.removeprefix("- ") for line in verdict_lines(found)]
    return render("comparison.html", title="Comparison", about=about, verdict=lines, grids=grids)


def _scored(found: Comparison) -> Iterator[tuple[str, Changes, str]]:
    rule = (
        f"A loss beyond both chance and the tolerance ({found.tolerance:g}) refuses the new model."
    )
    for file in found.files:
        name, as_given, moved, _, seen = file
        left_out = f" Left out, as they were trained on: {seen:,} rows." * bool(seen)
        if moved:
            shared = "These rows may share the shortcut, so a cure may lose on them."
            yield f"{name}, as it came", as_given, shared + left_out
            flattered = (
                f" The added phrases help the old model on {part}, so that is judged without "
                f"them: {percent(bare.old)} for the old model, and {percent(bare.new)} for the new."
                for part, bare in islice(file.flattered.items(), _PARTS_SHOWN)
            )
            yield f"{name}, with the shortcut moved", moved, rule + "".join(flattered)
        else:
            yield name, as_given, rule + left_out


def _cells(name: str, change: Change) -> list[str]:
    figures = percent(change.old), percent(change.new), with_interval(change.gain, signed=True)
    return [name, f"{change.rows:,}", *figures, f"{change.mended:,}", f"{change.broken:,}"]


def _facts(changes: Changes) -> dict[str, Any]:
    def figures(change: Change) -> dict[str, Any]:
        gain = {"gain": change.gain.value, "interval": change.gain[1:]}
        return {"rows": change.rows, "old": change.old, "new": change.new, **gain}

    return figures(changes.overall) | {
        "measure": changes.measure,
        "coverage": dict(zip(("old", "new"), changes.coverage, strict=True)),
        "classes": {one.name: figures(one) for one in changes.classes},
        "groups": {one.name: figures(one) for one in changes.groups},
        "mended": [row._asdict() for row in changes.mended],
        "broken": [row._asdict() for row in changes.broken],
    }


def _as_text(text: str) -> str:
    """Markdown that shows `text` as it is, on one line, and mentions nobody."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split())).replace("@", "@\N{ZERO WIDTH SPACE}")
