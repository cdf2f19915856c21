"""The tests that a model which never changes its answer cannot pass."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from obverse.evaluation.marks import Classes, Credit
from obverse.io.messages import counted
from obverse.io.questions import NONE
from obverse.proof.answers import Answers
from obverse.proof.evidence import LEVEL, cases_needed
from obverse.proof.options import MAX_FAILURES
from obverse.proof.outcomes import VARIED, Outcome, failures_by_label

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


def reaches_accuracy(answers: Answers, decided: Classes, labels: Classes, least: float) -> Outcome:
    """The test that the accuracy, or with many labels a row the micro F1, is high enough.

    Args:
        answers: The classifier.
        decided: The classes that it gave.
        labels: The right ones.
        least: What is enough.
    """
    credit = Credit.of(answers.questions, answers.marks(labels), answers.marks(decided))
    count, needed = int(np.count_nonzero(credit.at_stake)), cases_needed(1 - least)
    outcome = _passed(answers, decided, labels, needed)
    if count and credit.score < least:
        share, rows = f"{credit.score:.1%}", counted(len(labels), "row")
        is_many = answers.questions.multi_label
        found = f"the micro F1 of {rows} is {share}" if is_many else f"{share} of {rows} are right"
        return outcome._replace(result="failed", reason=f"failed: {found}, not {least:.1%}")
    if count < needed:
        reason = f"has {counted(count, 'labelled row')}, and needs {needed:,} to show {least:.1%}"
        return outcome._replace(result="too little evidence", reason=reason)
    return outcome


def beats_chance(answers: Answers, decided: Classes, labels: Classes) -> Outcome:
    """The test that the classes `decided` by the `answers` fit the `labels` beyond chance.

    It is a one-sided z-test at 1% of the mean of the labels' recalls, against the same answers in
    another order. The mean must also be above that of guessing, which never abstains.
    """
    outcome = _passed(answers, decided, labels, needed := cases_needed(MAX_FAILURES))
    truth, is_many = answers.marks(labels), answers.questions.multi_label
    if not (present := truth.any(axis=0)).any():
        return outcome._replace(result="too little evidence", reason="has no row with a label")
    truth, given = truth[:, present], answers.marks(decided)[:, present].astype(float)
    weights = truth / truth.sum(axis=0)
    recalls, shares = (truth * given).sum(axis=0) / truth.sum(axis=0), given.mean(axis=0)
    covariance = given.T @ given / len(given) - np.outer(shares, shares)
    if truth.all():  # then no other order would do worse
        shares = np.full(len(shares), 1 / (2 if is_many else len(answers.known)))
        covariance = np.diag(shares * (1 - shares))
    guessing = shares.mean() if is_many or truth.all() else 1 / len(shares)
    # Labels that come together in the rows and in the answers are less evidence than others.
    noise = _LEAST_Z * np.sqrt(max(0, (weights.T @ weights * covariance).sum()))
    if (recalls - shares).sum() > noise + 1e-9 and recalls.mean() > guessing:
        return outcome
    mean = "of each label's rows found" if is_many else "by class"
    figures = f"{recalls.mean():.1%} {mean}, where guessing gets {guessing:.1%}"
    guess_noise = _LEAST_Z * np.sqrt(guessing * (1 - guessing) * (weights**2).sum()) / len(shares)
    if len(labels) < needed and recalls.mean() + guess_noise >= guessing:
        rows = counted(len(labels), "labelled row")
        reason = f"is {figures}. It has {rows}, and needs {needed} to tell"
        return outcome._replace(result="too little evidence", reason=reason)
    reason = f"failed: it is no better than chance ({figures})"
    return outcome._replace(result="failed", reason=reason)


def labels_never_found(answers: Answers, decided: Classes, labels: Classes) -> Iterator[str]:
    """A note on the `labels` that `answers` of many labels a row have never `decided` rightly."""
    truth = answers.marks(labels)
    is_missed = (truth.sum(axis=0) >= _FEWEST_TO_VARY) & ~(truth & answers.marks(decided)).any(
        axis=0
    )
    if answers.questions.multi_label and is_missed.any():
        names = [answers.labels[at] for at in np.flatnonzero(is_missed)]
        yield f"the model finds the labels {names[:20]} in none of the rows that have them"


def _passed(answers: Answers, decided: Classes, labels: Classes, needed: int) -> Outcome:
    wrong = answers.questions.answers(decided) != answers.questions.answers(labels)
    outcome = Outcome(
        "accuracy", True, "passed", len(labels), int(wrong.any(axis=1).sum()), "", needed
    )
    return outcome._replace(labels=failures_by_label(answers.questions, wrong))
