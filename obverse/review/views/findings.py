"""The audit's findings as the view Shortcuts lists them, each with the remedy that cures it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from obverse.audit.effects import Effect
from obverse.audit.findings import Audit
from obverse.audit.phrases import Finding
from obverse.audit.slices import Slice
from obverse.evaluation.failure import Failure
from obverse.io.messages import counted
from obverse.language.edits import mark_edits
from obverse.report.excerpts import excerpt
from obverse.report.grid import percent
from obverse.review.decisions import Mark, remedy_key
from obverse.review.effects import CUES, Effects, OwnCue
from obverse.review.views.exchange import Facts, in_words

_VERDICTS = {
    "shortcut": "likely shortcut",
    "unknown": "not judged",
    "weak": "weak",
    "related": "may be a cause",
}
_VERBS = dict.fromkeys(CUES, "Ignore") | {"swap": "Swap"}
_SETS = {"identity": "Identity terms", "gender": "Gendered words", "names": "First names"}
_CURED = 0.25  # the share of a shortcut's strength that may be left, as in a model's report


@dataclass
class Row:
    """One line of the list.

    Attributes:
        name: What was found.
        about: Where it occurs.
        remedy: The choice of training that cures it and its value, if there is one.
        figure: Its measure before, and after if that differs.
        bar: The same from 0 to 1: after, and before.
        badge: The audit's verdict.
        tone: `bad` for a badge that should stand out.
        is_cured: Whether little of it is left in the new model.
        may_matter: Whether the user can call it a real cause.
        changes: Predictions that it changed.
        mistakes: Rows of it that the model gets wrong.
    """

    name: str
    about: str
    remedy: tuple[str, str] | None
    figure: str = ""
    bar: tuple[float, float] | None = None
    badge: str = ""
    tone: str = ""
    is_cured: bool = False
    may_matter: bool = False
    changes: list[Facts] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)

    def facts(self, mark: Mark, effects: Effects | None) -> Facts:
        """The line for the page, with its `mark`. The new model's `effects` may be older."""
        was_marked = bool(effects and self.remedy and remedy_key(self.remedy) in effects.remedies)
        badge, tone = self.badge, self.tone
        if mark == "matters":
            badge, tone = "a real cause", ""
        elif self.is_cured and was_marked == (mark == "cure") and (was_marked or tone == "bad"):
            badge, tone = "cured", "good"
        elif mark == "cure" and not was_marked:
            badge, tone = "being cured", ""
        verb = _VERBS.get(self.remedy[0], "Balance") if self.remedy else ""
        return vars(self) | {"badge": badge, "tone": tone, "mark": mark, "verb": verb}


def cue_row(finding: Finding, effects: Effects | None, strongest: float) -> Row:
    """A `finding`, with the new model's `effects`. The `strongest` pull fills a bar."""
    cue, elsewhere = finding.candidate, finding.evidence.share_in_production
    name = excerpt(finding.phrase, width=200)
    about = f"In {cue.share:.0%} of the rows of {finding.label}, "
    about += f"and {cue.share_elsewhere:.0%} of the others."
    if elsewhere is not None:
        about += f" In {elsewhere:.0%} of production."
    if cue.is_pattern:
        name = f"{cue.kind.capitalize()}, as in {excerpt(finding.phrase, width=100)}"
    row = Row(name, about, cue.cue, badge=_VERDICTS[finding.verdict], may_matter=True)
    row.tone, row.changes = "bad" * finding.shortcut, _changes(finding.examples)
    return _with_pull(row, finding.effect, effects, strongest)


def own_row(remedy: tuple[str, str], effects: Effects | None, strongest: float) -> Row:
    """A `remedy` that no finding has, with `effects` and the `strongest` as in `cue_row`."""
    kinds = {"ignore_pattern": "A pattern.", "strip": "A kind of boilerplate.", "swap": "Terms."}
    row = Row(remedy[1], kinds.get(remedy[0], ""), remedy)
    if not (own := effects and effects.own.get(remedy_key(remedy))):
        return row
    row.about = f"{row.about} {_counts(own)}".strip()
    if not own.rows and not own.in_production:
        row.badge, row.tone = "no effect", "bad"
    return _with_pull(row, own.before, effects, strongest) if own.before else row


def set_rows(audit: Audit, effects: Effects | None) -> Iterator[Row]:
    """The sets of an `audit` whose terms change a prediction, with the new model's `effects`."""
    for one in (one for one in audit.sets if one.changed):
        after = effects.sets.get(one.name, one.changed) if effects else one.changed
        about = f"Swapped in {counted(one.rows, 'text')} that it had right."
        about += f" The label {one.label} changed most." * (one.label is not None)
        yield Row(
            _SETS.get(one.name, one.name),
            about,
            ("swap", one.name),
            f"{_move(percent(one.changed), percent(after))}% change",
            (after, one.changed),
            "likely shortcut" * one.shortcut,
            "bad" * one.shortcut,
            after <= _CURED * one.changed,
            changes=_changes(one.examples),
        )


def property_rows(audit: Audit, effects: Effects | None) -> Iterator[Row]:
    """The properties and columns of an `audit`, with the new model's `effects`."""
    for one in audit.properties:
        after = effects.properties.get(one.name, one.lean) if effects else one.lean
        amount = "more" if one.more else "less"
        about = f"The rows of {one.label} have {amount}, with a strength of {one.strength:.2f}."
        figure = f"Lean {_move(_rounded(one.lean, 2), _rounded(after, 2))}"
        row = Row(one.name.capitalize(), about, ("balance", one.name), figure, (after, one.lean))
        yield replace(row, is_cured=after <= max(0, _CURED * one.lean))
    for column in audit.columns:
        value, label, share = column.examples[0]
        about = (
            f"Where it is {excerpt(value, width=30) or 'empty'}, {share:.0%} of rows are {label}."
        )
        figure = f"Strength {column.strength:.2f}"
        yield Row(f"The column {column.name}", about, ("balance_by", column.name), figure)


def slice_rows(audit: Audit, effects: Effects | None) -> Iterator[Row]:
    """The slices of an `audit`, with the new model's `effects`."""
    for one in audit.slices:
        before = one.accuracy.value
        after = effects.slices.get(one.name, before) if effects else before
        yield Row(
            one.name[0].upper() + one.name[1:],
            f"{counted(one.rows, 'row')}. Elsewhere, {percent(one.accuracy_elsewhere)}% are right.",
            _remedy_of(one),
            f"{_move(percent(before), percent(after))}% right",
            (after, before),
            is_cured=one.accuracy_elsewhere - after <= _CURED * (one.accuracy_elsewhere - before),
            mistakes=[
                f"{excerpt(text, width=300)} ({in_words(label)}, but given {in_words(given)})"
                for text, label, given in one.examples
            ],
        )


def _remedy_of(found: Slice) -> tuple[str, str] | None:
    """A word may be a real cause, so it is not taken out: the rows where it misleads count more."""
    kind, name = found.trait
    choices = {"word": "balance", "property": "balance", "column": "balance_by"}
    return found.trait if kind in CUES else (choices[kind], name) if kind in choices else None


def _with_pull(row: Row, before: Effect, effects: Effects | None, strongest: float) -> Row:
    after = effects.cues.get(remedy_key(row.remedy)) if effects and row.remedy else None
    row.is_cured = after is not None and after.strength <= max(0, _CURED * before.strength)
    now = (after or before).pull
    row.figure = f"Pull {_move(_rounded(before.pull, 1), _rounded(now, 1))}"
    row.bar = now / strongest, before.pull / strongest
    return row


def _counts(own: OwnCue) -> str:
    said = f"In {counted(own.rows, 'row')}"
    said += f", and {own.in_production:,} of production" * bool(own.in_production)
    said += "." if own.label is None else f". It pulls toward {own.label}."
    return said + f" Did you mean “{own.near}”?" * bool(own.near)


def _changes(examples: Sequence[Failure]) -> list[Facts]:
    return [
        {
            "marks": mark_edits(one.text, one.changed),
            "before": in_words(one.prediction),
            "after": in_words(one.changed_prediction),
        }
        for one in examples
    ]


def _rounded(number: float, digits: int) -> str:
    return f"{round(number, digits) + 0:.{digits}f}"  # adding 0 turns -0.0 into 0.0


def _move(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"
