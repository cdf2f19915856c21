"""Results as fragments of HTML, for a notebook's cells.

They have no style sheet, which would apply to the whole notebook, and take its colours and fonts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from obverse.audit.cure_trial import CureTrial
from obverse.audit.findings import Audit
from obverse.evaluation.failure import Failure
from obverse.io.messages import counted
from obverse.proof.gate import Comparison
from obverse.proof.outcomes import Outcomes
from obverse.report.audit import audit_section
from obverse.report.behaviour import failure_lines, outcome_grid
from obverse.report.comparison import figure_grids, row_grids, verdict_lines
from obverse.report.excerpts import differing_excerpts, excerpt, label_text
from obverse.report.grid import Grid
from obverse.report.pages import render
from obverse.report.terminal import score_grids, score_lines

_EXAMPLES, _CHANGED_ROWS, _ROWS = 2, 5, 30


def audit_html(audit: Audit, trial: CureTrial | None) -> str:
    """An `audit`, with its cure and the `trial` of that."""
    section = audit_section(audit, {}, trial)
    cure = ", ".join(f"{name}={values!r}" for name, values in audit.cure.items())
    lines = section.summary + [f"The cure, which `cure` holds: {cure}"] * bool(cure)
    return _fragment(lines, [*section.grids, _example_grid("change", section.examples)])


def outcomes_html(outcomes: Outcomes) -> str:
    """The verdict on the `outcomes` of behaviour tests, each test, and some cases that failed."""
    unpassed = [test for test in outcomes.tests if not test.passed]
    lines = [failure_lines(outcomes)[-1], *(f"{one.sentence}." for one in unpassed)]
    examples = _example_grid("test", {test.name: test.examples for test in unpassed})
    notes = (f"Note: {note}." for note in outcomes.notes)
    return _fragment([*lines, *notes], [outcome_grid(outcomes), examples])


def comparison_html(found: Comparison) -> str:
    """The verdict that was `found`, its figures, and some rows that were broken and mended."""
    note = "Each of `files` lists them all, in `broken` and `mended`."
    rows = [replace(one, note=one.note and note) for one in row_grids(found, _CHANGED_ROWS)]
    lines = [line.removeprefix("- ") for line in verdict_lines(found)]
    return _fragment(lines, [*figure_grids(found), *rows])


def scores_html(scores: dict[str, Any]) -> str:
    """The `scores` of an evaluation."""
    return _fragment(score_lines(scores), score_grids(scores))


def rows_html(rows: Sequence[Mapping[str, Any]]) -> str:
    """The first `rows` of a table in a result, without the tables that its cells hold."""
    header = [key for key in (rows[0] if rows else ()) if not any(_nests(r.get(key)) for r in rows)]
    cells = [[_cell(row.get(key)) for key in header] for row in rows[:_ROWS]]
    note = f"{counted(len(rows), 'row')}. to_pandas() and to_polars() give the whole table."
    return _fragment([] if rows else ["No rows."], [Grid("", header, cells, len(header), note)])


def _nests(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_nests, value)))


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{round(value, 3) + 0:g}"
    return "" if value is None else excerpt(str(value))


def _example_grid(kind: str, examples: Mapping[str, Sequence[Failure]]) -> Grid:
    rows = []
    for name, failures in examples.items():
        for case in (failure.as_facts() for failure in failures[:_EXAMPLES]):
            text, changed = differing_excerpts(case["text"], case["changed"])
            before, after = label_text(case["prediction"]), label_text(case["changed_prediction"])
            rows.append([name, text, before, changed, after])
    return Grid("Examples", [kind, "text", "prediction", "changed text", "prediction"], rows, 5)


def _fragment(lines: Sequence[str], grids: Sequence[Grid]) -> str:
    shown = [grid for grid in grids if grid.rows]
    return render("notebook.html", lines=lines, grids=shown)
