"""What is left of the audit's findings in the new model, and what the user's own cues do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray

from obverse.audit.cues import search
from obverse.audit.effects import Effect, Measurer
from obverse.audit.findings import Audit
from obverse.audit.phrases import Finding, asked_cue
from obverse.audit.properties import audit_properties
from obverse.audit.sets import audit_sets
from obverse.evaluation.predictions import classes_in_file
from obverse.evaluation.scorer import questions_of
from obverse.io.labels import label_key
from obverse.language.cleaning import Cue
from obverse.language.phrases import nearest_phrase
from obverse.model.trained import Model
from obverse.proof.options import MAX_FAILURES
from obverse.records import Record
from obverse.review.decisions import Remedy, remedy_key
from obverse.review.fitting import Fit

CUES = "ignore", "ignore_pattern", "strip"

_ALWAYS_SHOWN = 5
_ROWS_SCORED, _CHARACTERS_SCORED = 1000, 400_000  # as the audit does for whole rows


class OwnCue(NamedTuple):
    """A cue of the user's that the audit did not list.

    Attributes:
        rows: How many training rows hold it.
        in_production: How many rows of production do.
        label: The label that it pulls toward, if it was measured.
        before: Its effect on the first model, likewise.
        near: If no row holds it, a phrase that it may be a misspelling of.
    """

    rows: int
    in_production: int
    label: Any = None
    before: Effect | None = None
    near: str | None = None


@dataclass(frozen=True)
class Effects:
    """The audit's measures of the new model. A cue goes by its `remedy_key`.

    Attributes:
        remedies: The keys of those that were in force.
        own: The user's own cues.
        cues: The effect of each of those, and of each finding that is `prominent` or in force.
        sets: The share of predictions that swapping each set changes.
        properties: How far the model follows each.
        slices: The accuracy on each.
    """

    remedies: set[tuple[str, str]]
    own: dict[tuple[str, str], OwnCue]
    cues: dict[tuple[str, str], Effect]
    sets: dict[str, float]
    properties: dict[str, float]
    slices: dict[str, float]


def prominent(audit: Audit) -> list[Finding]:
    """The findings of an `audit` to show first. The rest are a click away."""
    every = enumerate(audit.findings)
    return [one for at, one in every if at < _ALWAYS_SHOWN or one.shortcut or one.is_suspect]


def measure(audit: Audit, fit: Fit, remedies: Sequence[Remedy]) -> Effects:
    """Measure the findings of an `audit`, and the `remedies` in force, on the model of a `fit`."""
    sample, sources, keys = audit.sample, fit.start.sources, set(map(remedy_key, remedies))
    order = classes_in_file(audit.scorer, sources.rows.counts, sources.rows.name)
    before, after = Measurer(audit.scorer, sample), Measurer(_InOrder(fit.model, order), sample)
    listed = {remedy_key(one.candidate.cue): one.candidate for one in audit.findings}
    shown = {remedy_key(one.candidate.cue) for one in prominent(audit)} | keys
    measured, own = {key: one for key, one in listed.items() if key in shown}, {}
    in_production = sources.production.texts if sources.production else []
    for cue in (Cue(choice, value) for choice, value in remedies if _is_cue(choice)):
        if (key := remedy_key(cue)) in listed:
            continue
        rows, elsewhere = (len(search(cue, some)) for some in (sources.rows.texts, in_production))
        own[key] = found = OwnCue(rows, elsewhere)
        if not rows and not elsewhere:
            near = nearest_phrase(cue.value, sample.texts) if cue.choice == "ignore" else None
            own[key] = found._replace(near=near)
        elif candidate := asked_cue(cue, before):
            measured[key], label = candidate, before.targets.names[candidate.label]
            own[key] = found._replace(label=label, before=before.effects([candidate])[0])
    return Effects(
        keys,
        own,
        dict(zip(measured, after.effects(list(measured.values())), strict=True)),
        {one.name: one.changed for one in audit_sets(after, (), MAX_FAILURES, fit.model.spec.seed)},
        *_of_whole_rows(audit, after),
    )


def _is_cue(choice: str) -> TypeGuard[Literal["ignore", "ignore_pattern", "strip"]]:
    return choice in CUES


def _of_whole_rows(audit: Audit, after: Measurer) -> tuple[dict[str, float], dict[str, float]]:
    if not (audit.properties or audit.slices):
        return {}, {}
    sample, targets = audit.sample, after.targets
    count = sample.affordable(_ROWS_SCORED, _CHARACTERS_SCORED)
    texts, marks = sample.texts[:count], sample.marks[:count]
    scores = after.score(texts)
    agrees = targets.given(scores) == marks

    def accuracy(places: list[int], label: Any) -> float:
        judged = slice(None) if label is None else [targets.names.index(label)]
        return float(agrees[places][:, judged].all(axis=1).mean())

    return (
        {one.name: one.lean for one in audit_properties(texts, marks, scores, targets)},
        {one.name: accuracy(one.places, one.label) for one in audit.slices},
    )


class _InOrder:
    """A `model` as a `Scorer` with another model's `labels`, in that order."""

    def __init__(self, model: Model, labels: list[Any]) -> None:
        self._model, self.labels = model, labels
        self.multi_label = questions_of(model).multi_label
        keys = [list(map(label_key, some)) for some in (model.labels, labels)]
        self._columns = np.equal.outer(*(np.array(some, object) for some in keys)).astype(float)

    def predict_proba(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        return self._model.predict_proba(texts) @ self._columns

    def scores(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        return self._model.scores(texts) @ self._columns
