"""An audit as text, as JSON and as an HTML page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from obverse.audit.cure_trial import CureTrial
from obverse.audit.findings import Audit, first
from obverse.audit.phrases import Finding
from obverse.audit.production_difference import PhraseShares
from obverse.evaluation.failure import Failure
from obverse.io.messages import counted
from obverse.report.behaviour import example_lines
from obverse.report.cues import cue_facts, cue_grid, name_of
from obverse.report.grid import Grid, percent
from obverse.report.pages import render
from obverse.report.production import production_facts, production_grids, production_summary
from obverse.report.shell import shell_command
from obverse.report.shortcuts import as_facts, column_grid, word_grid
from obverse.report.weak_spots import weak_spot_facts, weak_spot_grids

_LABELS_NAMED = 10
_LEAST_LEAN = 0.5  # in log-odds
_EXAMPLES_PRINTED = 2
_CUES_WITH_EXAMPLES = 5
_BY_MEANING = " The audit knows a label only by its name or description, so keep any real cause."
_BY_WORDS = (
    " With no encoder, the audit guesses from where a cue's words occur, so keep any real cause. "
    "--encoder NAME compares their meanings."
)


@dataclass(frozen=True)
class ShortcutSection:
    """An audit, ready to show. The template `shortcuts.html` takes one, as `shortcuts`.

    Attributes:
        summary: What was found, in a few sentences.
        grids: The tables.
        examples: Predictions that were changed, by the name of what changed them.
        commands: Shell commands that cure the shortcuts, by the sentence that introduces each.
    """

    summary: list[str]
    grids: list[Grid]
    examples: Mapping[str, list[Failure]]
    commands: Mapping[str, str] = field(default_factory=dict)


def description_request(labels: Sequence[Any]) -> str:
    """Asks the user what the `labels` mean."""
    more = f" and {len(labels) - _LABELS_NAMED} more" if len(labels) > _LABELS_NAMED else ""
    named = ", ".join(repr(str(label)) for label in labels[:_LABELS_NAMED])
    return (
        f"A label's name must say what it means for the audit to guess its causes, unlike {named}"
        f"{more}. Describe at least one label: add --describe 'LABEL=what it means'."
    )


def audit_section(
    audit: Audit, commands: Mapping[str, str], trial: CureTrial | None = None
) -> ShortcutSection:
    """An `audit`, the `commands` that cure it and their `trial`, for the terminal or a page."""
    shown = first(audit.findings, audit.top)
    grids = [cue_grid(shown, {"pull": [one.effect.pull for one in shown]})] * bool(shown)
    if audit.sentiment and audit.words:
        grids.append(word_grid(audit.words, {"lean": audit.scorer}))
    grids += weak_spot_grids(audit)
    if audit.columns:
        grids.append(column_grid(audit.columns))
    summary = _summary(audit, [one for one in audit.findings if one not in shown])
    if audit.production:
        grids += production_grids(audit.production, missing_in_production(audit))
        summary += production_summary(audit.production)
    telling = [one for one in shown if one.examples and (one.is_suspect or one.evidence.asked)]
    examples = {repr(name_of(one)): one.examples for one in telling[:_CUES_WITH_EXAMPLES]}
    examples |= {f"Swapping the set {one.name}": one.examples for one in audit.sets if one.shortcut}
    return ShortcutSection(summary + ([_tried(trial)] if trial else []), grids, examples, commands)


def _summary(audit: Audit, not_shown: list[Finding]) -> list[str]:
    lines = [_shortcuts_found(audit)]
    if not_shown:
        shortcuts = sum(one.shortcut for one in not_shown)
        among = f", {counted(shortcuts, 'shortcut')} among them" if shortcuts else ""
        lines.append(
            f"The table leaves out {len(not_shown):,} more{among}. "
            f"--top {len(audit.findings)} shows all."
        )
    lines += [
        f"The field {one.field!r} alone predicts {_the_label(one.label)}: {percent(one.accuracy)}% "
        f"right, where chance is {percent(one.chance)}%. If the label should depend on both "
        "fields, that is a shortcut. Write pairs that change the label by editing only the "
        "other field."
        for one in audit.fields
        if one.predicts
    ]
    lines += [
        f"The column {one.name!r} predicts {_the_label(one.label)}, and the model follows it. If "
        f"it should not matter, add {shell_command(['--balance-by', one.name])} to "
        "`obverse train`."
        for one in audit.columns
        if (one.lean or 0) >= _LEAST_LEAN
    ]
    if audit.fields and not any(one.predicts for one in audit.fields):
        lines.append("Neither field alone predicts the label beyond chance.")
    if audit.sentiment and audit.words:
        lines.append(
            "Where the likely shortcut words share a subject, pairs cure it better than ignoring "
            "them one by one. `obverse suggest` drafts some."
        )
    return lines + ([description_request(audit.undescribed)] if audit.undescribed else [])


def _the_label(label: Any) -> str:
    return "the label" if label is None else f"the label {label!r}"


def _shortcuts_found(audit: Audit) -> str:
    cues = [one for one in audit.findings if one.shortcut]
    patterns = sum(one.candidate.is_pattern for one in cues)
    counts = {
        "phrase": len(cues) - patterns,
        "pattern": patterns,
        "set": sum(one.shortcut for one in audit.sets),
    }
    if not any(counts.values()):
        if audit.findings:
            return "No phrase or pattern was found to be a shortcut."
        return "No phrase or pattern goes with a label more than chance would explain."
    *some, last = (counted(count, f"shortcut {kind}") for kind, count in counts.items() if count)
    line = f"Found {', '.join(some)}{' and ' * bool(some)}{last}."
    if lacking := sum(one.basis == "production" for one in cues):
        line += f" Production lacks {lacking:,} of them."
    if any(one.basis == "meaning" for one in cues):
        line += _BY_WORDS if audit.by_words else _BY_MEANING
    return line


def _tried(trial: CureTrial) -> str:
    rows = counted(trial.rows, "row")
    if trial.labels:
        rows += f" and {counted(len(trial.labels), 'label')} ({', '.join(map(str, trial.labels))})"
    if trial.retrained:
        return f"The cure was tried on {rows}, against training without it. {trial.verdict}"
    changes = (
        f"from {percent(one.accuracy('original').value)}% to "
        f"{percent(one.accuracy('recommended').value)}% on {one.name}"
        for one in trial.trials
    )
    return (
        f"Tried without retraining, on {rows}: with the shortcuts taken out of the texts, this "
        f"model's accuracy goes {'; '.join(changes)}."
    )


def missing_in_production(audit: Audit) -> list[PhraseShares]:
    """The cues of an `audit` that move the classifier and production lacks, with their shares."""
    missing = []
    for one in audit.findings:
        if audit.production and one.basis == "production":
            cue, (_, own) = one.candidate, audit.production.shares(one.candidate.label)
            share = own * cue.share + (1 - own) * cue.share_elsewhere
            missing.append(PhraseShares(one.phrase, share, one.evidence.share_in_production or 0))
    return missing


def closing_lines(section: ShortcutSection) -> list[str]:
    """What the terminal shows after the tables of a `section`, ending with its commands."""
    lines = []
    for name, examples in section.examples.items():
        lines.append(f"{name} changes predictions:")
        for before, after in map(example_lines, examples[:_EXAMPLES_PRINTED]):
            lines += [f"  - {before}", f"    {after}"]
        lines.append("")
    lines += section.summary
    for introduction, command in section.commands.items():
        lines += ["", introduction, command]
    return lines


def audit_facts(audit: Audit, command: str | None, trial: CureTrial | None) -> dict[str, Any]:
    """What `audit --json` prints of an `audit`, the `command` that cures it, and its `trial`."""
    facts = {
        "rows": audit.rows,
        "rows_read": audit.rows_read,
        "phrases": [cue_facts(one) for one in audit.phrases],
        "more_phrases": len(audit.findings) - len(audit.phrases) - len(audit.patterns),
        "patterns": [cue_facts(one) for one in audit.patterns],
        **weak_spot_facts(audit),
        **as_facts(audit.scorer, audit.words, audit.columns),
        "fields": [one._asdict() for one in audit.fields],
        "undescribed": audit.undescribed,
        "trial": trial and _trial_facts(trial),
        "command": command,
    }
    if production := audit.production:
        facts["production"] = production_facts(production, missing_in_production(audit))
    return facts


def _trial_facts(trial: CureTrial) -> dict[str, Any]:
    scores = [
        {
            "on": one.name,
            "rows": one.size,
            "before": one.accuracy("original").value,
            "after": one.accuracy("recommended").value,
            "interval": list(one.gain("recommended")[1:]),
        }
        for one in trial.trials
    ]
    about = {"retrained": trial.retrained, "labels": trial.labels, "summary": _tried(trial)}
    return about | {"scores": scores}


def audit_page(section: ShortcutSection, about: str) -> str:
    """The HTML report of a `section`, under one line `about` the model and the file."""
    return render("audit.html", title="Audit report", about=about, shortcuts=section)
