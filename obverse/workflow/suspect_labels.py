"""The rows whose label is probably wrong, for `obverse check --labels`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from obverse.audit.confident_learning import TIE, wrong_label_count
from obverse.io.messages import Problem, counted
from obverse.model.calibration import calibrate
from obverse.model.session import Session
from obverse.model.trained import softmax
from obverse.records import joined

_MARGIN = 1.5  # wrong labels are mixed with hard rows, so more rows are listed than are wrong


class SuspectLabel(NamedTuple):
    """A row that a model, trained without it, puts in another class.

    Attributes:
        row: The row's number, as a spreadsheet shows it.
        text: Its text, on one line.
        label: Its label in the file.
        likely_label: The label that the model gives it.
        probability: The model's probability of `likely_label`.
    """

    row: int
    text: str
    label: Any
    likely_label: Any
    probability: float


def suspect_labels(session: Session) -> list[SuspectLabel]:
    """The training rows of a `session` whose label is probably wrong, the most suspect first.

    Each row is scored by a model of the other folds. Confident learning estimates from
    those probabilities how many labels are wrong. The rows that get another label are then listed,
    from the one whose own label is least likely.
    """
    rows, logits = session.inputs.training, session.fit("original")[1].rows
    labels = rows.classes
    probabilities = softmax(logits / calibrate(logits, labels)[0])
    likely, sureness = probabilities.argmax(axis=1), probabilities.max(axis=1).tolist()
    own = probabilities[range(len(labels)), labels]
    disputed = np.flatnonzero(own + TIE < sureness)
    listed = math.ceil(_MARGIN * wrong_label_count(labels, probabilities))
    ranked = disputed[np.argsort(own[disputed])][:listed]
    return [
        SuspectLabel(
            rows.rows[i],
            joined(rows.texts[i]),
            rows.labels[i],
            session.labels[likely[i]],
            sureness[i],
        )
        for i in ranked
    ]


def label_problems(suspects: Sequence[SuspectLabel], file: str) -> list[Problem]:
    """The `suspects` of a `file` as one problem, with its rows in their order. None gives none."""
    message = f"{counted(len(suspects), 'row')} whose label is probably wrong, most suspect first"
    rows = [one.row for one in suspects]
    return [Problem("suspect_label", file, message, rows)] if rows else []
