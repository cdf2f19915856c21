"""The rows whose label is probably wrong, for `obverse check --labels`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.audit.confident_learning import TIE, wrong_label_count
from obverse.audit.cues import cleaning_of
from obverse.audit.phrases import suspect_cues
from obverse.audit.sample import Sample
from obverse.io.inputs import Inputs
from obverse.io.messages import Problem, counted
from obverse.model.calibration import calibrate
from obverse.model.session import Session
from obverse.model.trained import softmax
from obverse.offsets.shift import Labels
from obverse.records import joined
from obverse.spec import names_of

_MARGIN = 1.5  # wrong labels are mixed with hard rows, so more rows are listed than are wrong


class SuspectLabel(NamedTuple):
    """A row that a model, trained without it, puts in another class.

    Attributes:
        row: The row's number, as a spreadsheet shows it.
        text: Its text, on one line.
        label: Its label in the file.
        likely_label: The label that the model gives it. With many labels a row, its own with the
            suspect ones added or taken off.
        probability: The model's probability of `likely_label`, or of the surest such change.
    """

    row: int
    text: str
    label: Any
    likely_label: Any
    probability: float


def suspect_labels(session: Session) -> list[SuspectLabel]:
    """The training rows of a `session` whose label is probably wrong, the most suspect first.

    The shortcuts are taken out first, or a row with another class's signature would look wrong,
    and a wrong one with its own would look right. Each row is then scored by a model of the other
    folds. Confident learning estimates from those probabilities how many labels are wrong. The
    rows that get another label are listed, from the one whose own label is least likely. With
    many labels a row, each label is judged so by itself.
    """
    rows, questions = session.inputs.training, session.questions
    logits = _without_shortcuts(session).fit("original").held_out.rows
    each = [np.c_[0 * one, one] for one in logits.T] if questions.multi_label else [logits]
    doubts = [
        (*doubt, at)
        for at, (its_logits, given) in enumerate(zip(each, session.answers.T, strict=True))
        for doubt in _doubts(its_logits, given)
    ]
    likely, sureness = session.answers.copy(), dict[int, float]()
    for _, row, answer, probability, at in sorted(doubts):
        likely[row, at] = answer
        sureness.setdefault(row, probability)
    names = map(questions.name, questions.classes(likely[list(sureness)]))
    return [
        SuspectLabel(rows.rows[row], joined(rows.texts[row]), rows.labels[row], name, probability)
        for (row, probability), name in zip(sureness.items(), names, strict=True)
    ]


def _doubts(logits: NDArray[np.float64], given: Labels) -> Iterator[tuple[float, int, int, float]]:
    """For one question: each suspect's probability and row, then a likelier answer and its own."""
    probabilities = softmax(logits / calibrate(logits, given)[0])
    likely, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1)
    own = probabilities[range(len(given)), given]
    disputed = np.flatnonzero(own + TIE < sureness)
    listed = math.ceil(_MARGIN * wrong_label_count(given, probabilities))
    for row in disputed[np.argsort(own[disputed])][:listed].tolist():
        yield own[row], row, int(likely[row]), float(sureness[row])


def _without_shortcuts(session: Session) -> Session:
    """A session of the same rows, less what they are told to ignore and what an audit finds."""
    rows = session.inputs.training
    sample = Sample(rows.texts, session.questions.classes(session.answers), 0, session.questions)
    found = suspect_cues(session.model("original"), sample)
    cues = [one.candidate.cue for one in found if one.is_suspect]
    if not (cleaning := cleaning_of(*cues, *session.cleaning.cues)):
        return session
    bare = replace(rows, texts=[cleaning(text) or text for text in rows.texts])
    return Session(Inputs(bare), session.spec.without(*names_of("cure"), "method", "strength"))


def label_problems(suspects: Sequence[SuspectLabel], file: str) -> list[Problem]:
    """The `suspects` of a `file` as one problem, with its rows in their order. None gives none."""
    message = f"{counted(len(suspects), 'row')} whose label is probably wrong, most suspect first"
    rows = [one.row for one in suspects]
    return [Problem("suspect_label", file, message, rows)] if rows else []
