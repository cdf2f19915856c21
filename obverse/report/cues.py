"""An audit's phrases and patterns, as a table and as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from obverse.audit.phrases import Finding
from obverse.report.excerpts import excerpt
from obverse.report.grid import Grid, percent
from obverse.report.shell import shell_command
from obverse.spec import flag_of

_VERDICTS = {
    "shortcut": "SHORTCUT",
    "unknown": "not judged",
    "weak": "weak",
    "related": "may be a cause",
}


def name_of(finding: Finding) -> str:
    """A `finding` in a few words: its phrase, or the name of its pattern and an example."""
    kind = f"{finding.candidate.kind}: " * finding.candidate.is_pattern
    return kind + excerpt(finding.phrase, width=60 - len(kind))


def cue_grid(findings: Sequence[Finding], pulls: Mapping[str, Sequence[float]]) -> Grid:
    """A table of phrases and patterns.

    Args:
        findings: Those.
        pulls: The pull of each, by the name of the column to show it in.
    """
    rows = [
        [
            name_of(one),
            str(one.label),
            _VERDICTS[one.verdict],
            _rounded(one.reliance),
            _rounded(one.evidence.relatedness),
            percent(one.candidate.share),
            percent(one.candidate.share_elsewhere),
            *(f"{round(pull, 2) + 0:+.2f}" for pull in its_pulls),
        ]
        for one, *its_pulls in zip(findings, *pulls.values(), strict=True)
    ]
    note = (
        "Reliance, from 0 to 1, is how much the model owes its answers for the label to the cue. "
        "Related is how much the cue has to do with the label's name or description, from about 0 "
        "to 1. The pull is the rise in the label's log-odds when the cue is added to other texts."
    )
    header = ["cue", "label", "verdict", "reliance", "related", "% of its rows", "% of others"]
    return Grid("Phrases and patterns that go with a label", [*header, *pulls], rows, 3, note)


def cue_facts(finding: Finding) -> dict[str, Any]:
    """A `finding` as `audit --json` lists it."""
    candidate, evidence = finding.candidate, finding.evidence
    choice, value = candidate.cue
    what = {"pattern": value, "kind": candidate.kind, "example": finding.phrase}
    return {
        **(what if candidate.is_pattern else {"phrase": finding.phrase}),
        "label": finding.label,
        "shortcut": finding.shortcut,
        "verdict": finding.verdict,
        "judged_by": finding.basis,
        "reliance": finding.reliance,
        "relatedness": evidence.relatedness,
        **finding.effect._asdict(),
        "share": candidate.share,
        "share_elsewhere": candidate.share_elsewhere,
        "share_in_production": evidence.share_in_production,
        "z": candidate.z,
        "flag": shell_command([flag_of(choice), value]),
        "examples": [example.as_facts() for example in finding.examples],
    }


def _rounded(number: float | None) -> str:
    return "" if number is None else f"{round(number, 2) + 0:.2f}"  # adding 0 turns -0.0 into 0.0
