"""What the page shows of a session, as plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from obverse.io.examples import Examples
from obverse.model.session import Session
from obverse.model.trials import PRODUCTION, ROWS, Trial, class_trials, compare
from obverse.model.verdict import session_verdict
from obverse.records import joined
from obverse.spec import Method, Strength

Groups = Mapping[str, Sequence[str]]
"""Each row's group, by the name of a trial: that of the held-out rows, or of a test file."""

_ROWS_LISTED, _PARTS_LISTED = 100, 50
_DIAL = np.linspace(0, 1, 11).round(1).tolist()


def has_dial(session: Session) -> bool:
    """Whether the `session`'s model depends on a strength."""
    return bool(session.pairs) and session.method == "recommended"


def results(session: Session, strength: Strength, groups: Groups) -> dict[str, Any]:
    """The figures of `obverse train`.

    Args:
        session: The rows, pairs and phrases.
        strength: The setting of the dial.
        groups: The groups to score apart.
    """
    trials, method = compare(session, strength, with_added=False), session.method
    chosen, reason = session.setting(strength) if has_dial(session) else (None, "")
    by_group = [
        trial.part(f"{name} ({trial.name})", np.equal(np.array(groups[trial.name], object), name))
        for trial in trials
        for name in sorted(set(groups.get(trial.name, ())))[:_PARTS_LISTED]
    ]
    classes = sorted(class_trials(session, trials[0]), key=lambda one: one.gain(method).value)
    files = {ROWS: session.inputs.training} | {test.name: test for test in session.inputs.tests}
    if production := session.inputs.production:
        files[PRODUCTION] = production.examples
    scored = [(trial, files[trial.name]) for trial in trials if trial.name in files]
    return {
        "guided": method != "original",
        "verdict": session_verdict(session, trials, strength),
        "trials": [_figures(trial, method) for trial in trials],
        "classes": [_figures(trial, method) for trial in classes[:_PARTS_LISTED]],
        "groups": [_figures(trial, method) for trial in by_group],
        "dial": {"strength": strength, "used": chosen, "reason": reason}
        if has_dial(session)
        else None,
        "mended": _changed(scored, "original", method),
        "broken": _changed(scored, method, "original"),
    }


def trade_off(session: Session) -> dict[str, list[tuple[float, float]]]:
    """For each held-out set of the `session`, its accuracy at settings along the dial."""
    curves: dict[str, list[tuple[float, float]]] = {}
    for strength in _DIAL if has_dial(session) else ():
        for trial in compare(session, strength, with_added=False):
            curves.setdefault(trial.name, []).append(
                (strength, trial.accuracy(session.method).value)
            )
    return curves


def _figures(trial: Trial, method: Method) -> dict[str, Any]:
    return {
        "name": trial.name,
        "size": trial.size,
        "before": trial.accuracy("original"),
        "after": trial.accuracy(method),
        "gain": trial.gain(method),
    }


def _changed(scored: list[tuple[Trial, Examples]], wrong: Method, right: Method) -> dict[str, Any]:
    """The rows that one method gets wrong and the other right."""
    found = [
        (rows, at)
        for trial, rows in scored
        for at in np.flatnonzero(trial.right[right] & ~trial.right[wrong])
    ]
    listed = [
        {"file": rows.name, "row": rows.rows[at], "label": rows.labels[at]}
        | {"text": joined(rows.texts[at])}
        for rows, at in found[:_ROWS_LISTED]
    ]
    return {"count": len(found), "rows": listed}
