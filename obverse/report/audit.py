"""An audit as text, as JSON and as an HTML page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from obverse.audit.findings import Audit
from obverse.audit.phrases import Finding
from obverse.io.messages import counted
from obverse.report.behaviour import example_lines
from obverse.report.excerpts import excerpt
from obverse.report.grid import Grid, percent
from obverse.report.pages import render
from obverse.report.production import production_facts, production_grids, production_summary
from obverse.report.shortcuts import as_facts, column_grid, word_grid

_VERDICTS = {
    "shortcut": "SHORTCUT",
    "unknown": "not judged",
    "weak": "unrelated, weak",
    "related": "may be a cause",
}
_LABELS_NAMED = 10
_EXAMPLES_PRINTED = 2
_PHRASES_WITH_EXAMPLES = 3


@dataclass(frozen=True)
class ShortcutSection:
    """An audit, ready to show. The template `shortcuts.html` takes one, as `shortcuts`.

    Attributes:
        summary: What was found, in a few sentences.
        grids: The tables.
        examples: The phrases whose examples are to be shown.
        commands: Shell commands that cure the shortcuts, by the sentence that introduces each.
    """

    summary: list[str]
    grids: list[Grid]
    examples: list[Finding]
    commands: Mapping[str, str] = field(default_factory=dict)


def phrase_grid(
    findings: Sequence[Finding], labels: Sequence[Any], pulls: Mapping[str, Sequence[float]]
) -> Grid:
    """A table of phrases.

    Args:
        findings: The phrases.
        labels: The classes.
        pulls: Each phrase's pull, by the name of the column to show it in.
    """
    rows = [
        [
            excerpt(one.phrase),
            str(labels[one.candidate.label]),
            _VERDICTS[one.verdict],
            percent(one.candidate.share),
            percent(one.candidate.share_elsewhere),
            *(f"{pull:+.2f}" for pull in its_pulls),
        ]
        for one, *its_pulls in zip(findings, *pulls.values(), strict=True)
    ]
    note = (
        "The pull is the rise in the label's log-odds when the phrase is added to other texts: "
        "near 0, the model ignores it. A shortcut pulls hard, but is unrelated to the label's name "
        "or description."
    )
    header = ["phrase", "label", "verdict", "% of its rows", "% of others", *pulls]
    return Grid("Phrases that go with a label", header, rows, 3, note)


def description_request(labels: Sequence[Any]) -> str:
    """Asks the user what the `labels` mean."""
    more = f" and {len(labels) - _LABELS_NAMED} more" if len(labels) > _LABELS_NAMED else ""
    named = ", ".join(repr(str(label)) for label in labels[:_LABELS_NAMED])
    return (
        f"The name of a label does not always say what it means. For {named}{more}, no phrase can "
        "be called a shortcut until you describe the label: add --describe 'LABEL=what it means'."
    )


def audit_section(audit: Audit, commands: Mapping[str, str]) -> ShortcutSection:
    """An `audit`, and the `commands` that cure what it found, as the terminal and the page show."""
    grids, phrases, labels = [], audit.phrases, audit.scorer.labels
    if phrases:
        grids.append(phrase_grid(phrases, labels, {"pull": [one.effect.pull for one in phrases]}))
    if audit.sentiment and audit.words:
        grids.append(word_grid(audit.words, {"lean": audit.scorer}))
    if audit.columns:
        grids.append(column_grid(audit.columns, labels))
    telling = [one for one in phrases if one.examples and one.verdict != "related"]
    shown = [one for one in telling if one.shortcut] or telling[:_PHRASES_WITH_EXAMPLES]
    summary = _summary(audit)
    if audit.production:
        grids += production_grids(audit.production, audit.leaned_on)
        summary += production_summary(audit.production)
    return ShortcutSection(summary, grids, shown, commands)


def _summary(audit: Audit) -> list[str]:
    if audit.shortcuts:
        lines = [
            f"Found {counted(len(audit.shortcuts), 'shortcut phrase')}. The audit knows only the "
            "labels' names and descriptions, so keep any phrase that is a real cause."
        ]
    elif audit.phrases:
        lines = ["No phrase was found to be a shortcut."]
    else:
        lines = ["No phrase goes with a label more than chance would explain."]
    lines += [
        f"The field {one.field!r} alone predicts the label: {percent(one.accuracy)}% right, where "
        f"chance is {percent(one.chance)}%. If the label should depend on both fields, that is a "
        "shortcut. Write pairs that change the label by editing only the other field."
        for one in audit.fields
        if one.predicts
    ]
    if audit.fields and not any(one.predicts for one in audit.fields):
        lines.append("Neither field alone predicts the label beyond chance.")
    if audit.sentiment and audit.words:
        lines.append(
            "Where the likely shortcut words share a subject, pairs cure it better than ignoring "
            "them one by one. `obverse suggest` drafts some."
        )
    return lines + ([description_request(audit.undescribed)] if audit.undescribed else [])


def closing_lines(section: ShortcutSection) -> list[str]:
    """What the terminal shows after the tables of a `section`, ending with its commands."""
    lines = []
    for one in section.examples:
        lines.append(f"{excerpt(one.phrase)!r} changes predictions:")
        for first, second in map(example_lines, one.examples[:_EXAMPLES_PRINTED]):
            lines += [f"  - {first}", f"    {second}"]
        lines.append("")
    lines += section.summary
    for introduction, command in section.commands.items():
        lines += ["", introduction, command]
    return lines


def audit_facts(audit: Audit, command: str | None) -> dict[str, Any]:
    """What `audit --json` prints of an `audit`, with the `train` `command` that cures it."""
    labels, production = audit.scorer.labels, audit.production
    phrases = [
        {
            "phrase": one.phrase,
            "label": labels[one.candidate.label],
            "shortcut": one.shortcut,
            "verdict": one.verdict,
            **one.effect._asdict(),
            "share": one.candidate.share,
            "share_elsewhere": one.candidate.share_elsewhere,
            "share_in_production": production and production.share_of(one.phrase),
            "z": one.candidate.z,
            "examples": [example.as_facts() for example in one.examples],
        }
        for one in audit.phrases
    ]
    return {
        "rows": audit.rows,
        "rows_read": audit.rows_read,
        "phrases": phrases,
        **as_facts(audit.scorer, audit.words, audit.columns),
        "fields": [one._asdict() for one in audit.fields],
        "undescribed": audit.undescribed,
        **({"production": production_facts(production, audit.leaned_on)} if production else {}),
        "command": command,
    }


def audit_page(section: ShortcutSection, about: str) -> str:
    """The HTML report of a `section`, under one line `about` the model and the file."""
    return render("audit.html", title="Audit report", about=about, shortcuts=section)
