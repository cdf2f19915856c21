"""Asking any `Scorer` about many texts, and matching a file's labels to its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from obverse.errors import ObverseError, warn
from obverse.evaluation.function_scorer import FunctionScorer
from obverse.evaluation.marks import Classes, as_classes
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.io.labels import label_key, unlabelled_hint
from obverse.io.questions import LabelSet, Questions, each_label
from obverse.progress import progress
from obverse.records import Record, joined

_TEXTS_AT_ONCE = 512
_MATCHED: WeakSet[FunctionScorer] = WeakSet()


def predict_all(scorer: Scorer, texts: Sequence[Record]) -> NDArray[np.float64]:
    """The `scorer`'s `scores` of many `texts`, with a progress bar. Each is scored once."""
    # Texts of one length need little padding.
    distinct = sorted(dict.fromkeys(texts), key=lambda text: len(joined(text)))
    size = scorer.calls.batch_size if isinstance(scorer, FunctionScorer) else _TEXTS_AT_ONCE
    scores = np.empty((len(distinct), len(scorer.labels)))
    with progress("Scoring", len(distinct), "texts") as counter:
        for start in range(0, len(distinct), size):
            batch = distinct[start : start + size]
            scores[start : start + size] = scorer.scores(batch)
            counter.update(len(batch))
    place = {text: index for index, text in enumerate(distinct)}
    return scores[[place[text] for text in texts]]


def classes_in_file(scorer: Scorer, labels: Iterable[Any], origin: str) -> list[Any]:
    """The classifier's labels as a file gives them: by name or, for Hugging Face, by number.

    Args:
        scorer: The classifier. One that is not Obverse's must know every label of the file.
        labels: The file's labels, or its rows' `LabelSet`s.
        origin: The file's name, for the error.
    """
    classes = scorer.labels
    given = {label_key(label): str(label) for row in set(labels) for label in each_label(row)}
    unknown = given.keys() - map(label_key, classes)
    if not unknown or not isinstance(scorer, FunctionScorer):
        return classes
    numbers = list(map(str, range(len(classes))))
    if scorer.numbered and all(map(str.isdecimal, given)):
        _match_by_position(scorer, set(given), numbers, origin)
        return numbers
    raise ObverseError(
        f"{origin} has the labels {sorted(given[key] for key in unknown)[:10]}, which are unknown "
        f"to the model {scorer.name}. Its labels are {classes[:20]}. If they mean the same, use "
        f"--rename OLD=NEW to give the model's labels the file's names.{unlabelled_hint(unknown)}"
    )


def _match_by_position(
    scorer: FunctionScorer, given: set[str], numbers: list[str], origin: str
) -> None:
    """Say once what each number is taken for. Numbers of another count of classes are refused."""
    # Later files, such as a few labelled rows from production, need not have every class.
    if scorer in _MATCHED and given <= set(numbers):
        return
    mapping = " ".join(f"{name}={at}" for at, name in enumerate(scorer.labels[:20]))
    if given != set(numbers):
        raise ObverseError(
            f"{origin} has the {len(given)} classes {sorted(given, key=int)[:20]}, and the model "
            f"{scorer.name} has the {len(numbers)} classes {scorer.labels[:20]}, so numbers cannot "
            "be matched to names by position. Give each name its number with --rename NAME=NUMBER."
        )
    _MATCHED.add(scorer)
    warn(
        f"{origin} has numbers for labels, matched to the model's by position: {mapping}. "
        "If the file counts them otherwise, use --rename NAME=NUMBER."
    )


def own_questions(scorer: Scorer, labels: Iterable[Any], origin: str) -> Questions:
    """A `scorer`'s questions, with `classes_in_file` for the `labels` of the file `origin`."""
    return replace(questions_of(scorer), labels=classes_in_file(scorer, labels, origin))


def covering_questions(scorer: Scorer, labels: Sequence[Any], origin: str) -> Questions:
    """Questions that cover both a classifier's answers and a file's labels.

    Args:
        scorer: The classifier. Its labels come first, as `classes_in_file` spells them.
        labels: Each row's label or `LabelSet`. Those that the classifier lacks come last.
        origin: The file's name, for an error.
    """
    known = {label_key(label): label for label in classes_in_file(scorer, labels, origin)}
    given = {label_key(label): label for row in dict.fromkeys(labels) for label in each_label(row)}
    lacking = [label for key, label in given.items() if key not in known]
    multi_label = questions_of(scorer).multi_label or _are_sets(labels)
    return Questions([*known.values(), *lacking], multi_label)


def class_indices(scorer: Scorer, labels: Sequence[Any], origin: str) -> Classes:
    """The index of each row's class among the classifier's, whatever the letter case.

    Args:
        scorer: The classifier.
        labels: A label or a `LabelSet` for each row.
        origin: Where the labels come from, for the error.
    """
    questions = own_questions(scorer, labels, origin)
    if _are_sets(labels) and not questions.multi_label:
        raise ObverseError(
            f"{origin} was read with many labels a row, and the model gives exactly one. Leave out "
            "--multi-label, or train the model with it."
        )
    return as_classes(questions, questions.indices(labels, origin))


def _are_sets(labels: Iterable[Any]) -> bool:
    return any(isinstance(row, LabelSet) for row in labels)
