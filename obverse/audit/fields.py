"""Whether one of two text fields predicts the label by itself."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from obverse.audit.sample import Sample
from obverse.encoding.features import Features
from obverse.encoding.featurizer import Featurizer
from obverse.evaluation.intervals import accuracy_interval
from obverse.model.heads import Encoded
from obverse.model.validation import assign_folds, hold_out
from obverse.offsets.shift import Labels, VectorPairs, Vectors
from obverse.records import fields_of

_ROWS, _MOST_LABELS = 2000, 5
_LEAST_GAIN = 0.03


class FieldAlone(NamedTuple):
    """How well a model of one field predicts the label.

    Attributes:
        field: The field's name.
        accuracy: Its held-out accuracy, as the mean over the classes.
        chance: What guessing scores.
        predicts: Whether the accuracy is clearly above chance.
        label: With many labels a row, the one that it predicts best, which the figures are of.
    """

    field: str
    accuracy: float
    chance: float
    predicts: bool
    label: Any = None


def fields_alone(
    sample: Sample, names: tuple[str, ...], encoder: Featurizer | None
) -> list[FieldAlone]:
    """Cross-validate a model of each field. Rows that share the field stay in one fold.

    With many labels a row, the few that split the rows most evenly are tried.

    Args:
        sample: Rows of two fields.
        names: The two fields' names.
        encoder: The sentence encoder. With None, the fields' words are counted.
    """
    questions, found = sample.targets.questions, []
    answers, labels = questions.answers(sample.labels[:_ROWS]).T, [one.label for one in questions]
    tried = np.argsort(-answers.var(axis=1), kind="stable")[:_MOST_LABELS]
    columns = zip(*(fields_of(text, 2) for text in sample.texts[:_ROWS]), strict=True)
    for name, texts in zip(names, columns, strict=True):
        vectors = (encoder or Features(None).counting_words_of(texts)).encode(texts)
        each = [
            FieldAlone(name, *_held_out(texts, vectors, answers[at]), labels[at])
            for at in tried
            if answers[at].var()
        ]
        found.append(max(each, key=lambda one: (one.predicts, one.accuracy)))
    return found


def _held_out(texts: Sequence[str], vectors: Vectors, answers: Labels) -> tuple[float, float, bool]:
    """The balanced accuracy for one question, what chance gets, and whether it is clearly less."""
    present, labels = np.unique(answers, return_inverse=True)
    classes, no_pairs = len(present), VectorPairs(vectors[:0], labels[:0], vectors[:0], labels[:0])
    data = Encoded(vectors, labels, classes, no_pairs, np.zeros(0, bool), None)
    held_out = hold_out("original", data, assign_folds(texts, labels, [], 0), "balanced", 0)
    sizes, right = np.bincount(labels), held_out.rows.argmax(axis=1) == labels
    accuracy = float((np.bincount(labels, right) / sizes).mean())
    # A mean over uneven classes is as uncertain as a share of this many rows.
    count = round(classes**2 / (1 / sizes).sum())
    low = accuracy_interval(round(accuracy * count), count).low
    return accuracy, 1 / classes, low > 1 / classes + _LEAST_GAIN
