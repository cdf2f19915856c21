"""The view Shortcuts: the findings, their remedies, and what the labels mean."""

from collections.abc import Sequence
from typing import Annotated, get_args

from fastapi import APIRouter, Body
from pydantic import Field

from obverse.cures.registry import cures_of
from obverse.errors import ObverseError
from obverse.io.inputs import Inputs
from obverse.io.messages import counted
from obverse.review.decisions import Choice, Mark, Remedy, remedy_key, text_digest
from obverse.review.effects import prominent
from obverse.review.state import Review
from obverse.review.views import findings
from obverse.review.views.exchange import ActionId, Facts, Live, quoted
from obverse.spec import TrainSpec

routes = APIRouter()

_SETS = "Whether its answer changes with who a text is about."
_PROPERTIES = (
    "The lean, up to 1, is how far the model follows one among the rows of a label. Balancing "
    "weighs the rows so that it says less about the label."
)
_SLICES = "Rows that it gets wrong more often than others. Balancing makes such rows count more."
_DOES = {"swap": "swapped", "balance": "balanced", "balance_by": "balanced"}


@routes.get("/shortcuts")
def shortcuts(review: Live) -> Facts:
    """All that the audit of a `review` found, and the user's own remedies."""
    audit, effects, decisions = review.audit.value, review.effects.value, review.decisions
    strongest = max([1.0, *(one.effect.pull for one in (audit.findings if audit else ()))])
    parts: list[tuple[str, str, list[findings.Row], list[findings.Row]]] = []
    if audit:
        first = set(map(id, prominent(audit)))
        for title, is_pattern in (("Patterns", True), ("Phrases", False)):
            cues = [one for one in audit.findings if one.candidate.is_pattern == is_pattern]
            shown, more = (
                [
                    findings.cue_row(one, effects, strongest)
                    for one in cues
                    if (id(one) in first) == wanted
                ]
                for wanted in (True, False)
            )
            parts.append((title, "", shown, more))
        parts += [
            ("Who is mentioned", _SETS, [*findings.set_rows(audit, effects)], []),
            ("Properties", _PROPERTIES, [*findings.property_rows(audit, effects)], []),
            ("Slices", _SLICES, [*findings.slice_rows(audit, effects)], []),
        ]
    every = [row.remedy for *_, shown, more in parts for row in shown + more if row.remedy]
    listed = set(map(remedy_key, every))
    own = {key: one for one in decisions.remedies() if (key := remedy_key(one)) not in listed}
    parts.insert(
        0, ("Your own", "", [findings.own_row(r, effects, strongest) for r in own.values()], [])
    )
    every += own.values()
    marks = dict(zip(every, decisions.marks(every), strict=True))

    def facts(title: str, rows: list[findings.Row]) -> list[Facts]:
        return [
            row.facts(marks[row.remedy] if row.remedy else "none", effects)
            | {"id": text_digest(repr((title, row.name, row.remedy)))}
            for row in rows
        ]

    cure = [
        (choice, value) for choice, some in (audit.cure if audit else {}).items() for value in some
    ]
    return {
        "ready": audit is not None,
        "sections": [
            {
                "title": title,
                "note": note,
                "findings": facts(title, shown),
                "more": facts(title, more),
            }
            for title, note, shown, more in parts
            if shown or more
        ],
        "uncured": [one for one, m in zip(cure, decisions.marks(cure), strict=True) if m == "none"],
        "descriptions": review.meanings(),
        "unjudged": bool(audit and audit.undescribed),
    }


@routes.post("/mark")
def mark(
    review: Live,
    remedies: Annotated[list[Remedy], Field(min_length=1), Body()],
    mark: Annotated[Mark, Body()],
    action: ActionId = "",
) -> Facts:
    """Give some `remedies` a `mark`, as an `action` of a `review`."""
    if mark == "cure":
        _refuse_untrainable(review, remedies)
    (choice, value), *others = remedies
    name, does = quoted(value), _DOES.get(choice, "ignored")
    if others:
        name, does = counted(len(remedies), "shortcut"), "cured"
    said = {"cure": f"{does} {name}", "matters": f"said that {name} matters"}
    what = said.get(mark, f"took back your mark of {name}")
    return review.history.record(action, what, review.decisions.mark(remedies, mark))


@routes.post("/describe")
def describe(
    review: Live, descriptions: Annotated[dict[str, str], Body(embed=True)], action: ActionId = ""
) -> Facts:
    """Keep these `descriptions` of labels, as an `action` of a `review`."""
    labels = set(map(str, review.files.rows.counts))
    undo = review.decisions.describe({y: text for y, text in descriptions.items() if y in labels})
    return review.history.record(action, "described the labels", undo)


def _refuse_untrainable(review: Review, remedies: Sequence[Remedy]) -> None:
    """Refuse a remedy now that would stop training later."""
    values = {name: [v for choice, v in remedies if choice == name] for name in get_args(Choice)}
    column = next(iter(values.pop("balance_by")), None)
    rows = review.files.grouped_by(column)
    if column and not rows.groups:
        raise ObverseError(f"{rows.name} has no column {column!r}.")
    for choice, other in review.decisions.remedies() if column else ():
        if choice == "balance_by" and other != column:
            raise ObverseError(f"Only one column can be balanced. Take back {other!r} first.")
    for cure in cures_of(TrainSpec.of(**values), Inputs(rows)):
        list(cure.problems())
