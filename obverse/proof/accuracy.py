"""The tests that a model which never changes its answer cannot pass."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import class_accuracies
from obverse.io.messages import counted
from obverse.proof.answers import NONE
from obverse.proof.evidence import LEVEL, cases_needed
from obverse.proof.options import MAX_FAILURES
from obverse.proof.outcomes import VARIED, Outcome

Classes = NDArray[np.int64]

_FEWEST_TO_VARY = 10
_LEAST_Z = NormalDist().inv_cdf(1 - LEVEL / 5)


def answers_vary(decided: Classes, labels: Classes) -> Outcome:
    """The test that the classes `decided` are not all one. A row's label may be `NONE`."""
    given, count = set(decided.tolist()) - {NONE}, len(decided)
    if len(given) > 1:
        return Outcome(VARIED, True, "passed", count, 0)
    same = "all get the same answer" if given else "get no answer"
    outcome = Outcome(VARIED, True, "too little evidence", count, 0, "", _FEWEST_TO_VARY)
    if given and set(labels.tolist()) == given:
        return outcome._replace(reason="needs rows of two labels or more, and the file has one")
    if count < _FEWEST_TO_VARY and (given or not count):
        return outcome._replace(reason=f"has {counted(count, 'text')}, and needs {_FEWEST_TO_VARY}")
    return outcome._replace(result="failed", failures=count, reason=f"failed: the texts {same}")


def reaches_accuracy(decided: Classes, labels: Classes, least: float) -> Outcome:
    """The test that at `least` this share of the classes `decided` are the `labels`."""
    count, wrong, needed = len(labels), int((decided != labels).sum()), cases_needed(1 - least)
    outcome = Outcome("accuracy", True, "passed", count, wrong, "", needed)
    if (accuracy := (count - wrong) / count) < least:
        reason = f"failed: {accuracy:.1%} of {counted(count, 'row')} are right, not {least:.1%}"
        return outcome._replace(result="failed", reason=reason)
    if count < needed:
        reason = f"has {counted(count, 'labelled row')}, and needs {needed:,} to show {least:.1%}"
        return outcome._replace(result="too little evidence", reason=reason)
    return outcome


def beats_chance(decided: Classes, labels: Classes, classes: int) -> Outcome:
    """The test that the answers `decided`, among so many `classes`, fit the `labels` beyond chance.

    It is a one-sided z-test at 1% of the mean of the classes' accuracies, against the same answers
    in another order. The mean must also be above that of guessing, which never abstains.
    """
    present, sizes = np.unique(labels, return_counts=True)
    recalls, guessing = class_accuracies(decided == labels, labels), 1 / len(present)
    shares = np.array([(decided == label).mean() for label in present])
    if len(present) == 1:
        shares = np.array([guessing := 1 / classes])
    lead, noise = (
        (recalls - shares).sum(),
        _LEAST_Z * np.sqrt((shares * (1 - shares) / sizes).sum()),
    )
    count, wrong, needed = len(labels), int((decided != labels).sum()), cases_needed(MAX_FAILURES)
    outcome = Outcome("accuracy", True, "passed", count, wrong, "", needed)
    if lead > noise and recalls.mean() > guessing:
        return outcome
    figures = f"{recalls.mean():.1%} by class, where guessing gets {guessing:.1%}"
    guess_noise = _LEAST_Z * np.sqrt(guessing * (1 - guessing) * (1 / sizes).sum()) / len(present)
    if count < needed and recalls.mean() + guess_noise >= guessing:
        reason = (
            f"is {figures}. It has {counted(count, 'labelled row')}, and needs {needed} to tell"
        )
        return outcome._replace(result="too little evidence", reason=reason)
    reason = f"failed: it is no better than chance ({figures})"
    return outcome._replace(result="failed", reason=reason)
