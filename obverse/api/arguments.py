"""Training rows, production rows and pairs, in whatever form Python programs hold them."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from obverse.api.columns import columns_of, is_frame, plain
from obverse.api.labels import GivenLabels
from obverse.api.rows import GivenRows
from obverse.api.texts import as_text
from obverse.errors import ObverseError
from obverse.io.examples import Examples
from obverse.io.names import fold
from obverse.io.pairs import COLUMNS, Pairs, collect_pairs, read_pairs
from obverse.io.production import Production, read_production
from obverse.io.questions import LabelSet, Questions
from obverse.model.session import Session
from obverse.records import Record

_RECODED = (
    "scikit-learn's cross_val_predict recodes the labels as 0, 1, … for predict_proba, but not "
    "those of the pairs. If you use it, number the labels of both from 0, in sorted order."
)
_MOSTLY = 0.75


def as_examples(
    texts: Any, labels: Any = None, groups: Any = None, multi_label: bool = False
) -> Examples:
    """The labelled rows among `texts`, `labels` and `groups`, as `GivenRows.of` takes them.

    A row may have many labels if their form shows that, or else with `multi_label`.
    """
    given = GivenRows.of(texts, labels, groups)
    return given.labelled(multi_label or given.has_many_labels)


def as_production(
    rows: Any,
    labels: Any,
    training: Examples,
    questions: Questions | None = None,
    known: Sequence[Any] = (),
) -> Production | None:
    """Rows from production.

    Args:
        rows: A file, a frame or a list of texts.
        labels: Their labels, with None for a row that is not labelled.
        training: The training rows. A frame is searched for their columns.
        questions: They have the labels that a file may use. By default, those of `training`.
        known: The labels of the columns of a matrix.
    """
    is_file = isinstance(rows, str | PathLike)
    if labels is not None and (rows is None or is_file):
        raise ObverseError("production_labels needs production to be a list of texts.")
    if rows is None:
        return None
    if is_file:
        return read_production([Path(rows)], training, questions=questions)
    given, said = GivenRows.of(rows, labels, usual=training.columns), None
    if given.labels and training.multi_label:
        sets = given.labels.sets(known or list(training.counts))
        said = [y and LabelSet(set(y) - training.left_out.keys()) for y in sets]
    elif given.labels:
        said = given.labels.single()
    return Production.of(given.texts, said, training)


def _are_indices(classes: Sequence[Any]) -> bool:
    return all(type(label) is int and label == index for index, label in enumerate(classes))


def as_pairs(pairs: Any, questions: Questions, columns: tuple[Record, str]) -> Pairs | None:
    """A file, data frame or list of `pairs`, with their labels looked up in the `questions`.

    A table is searched for the text and label `columns` too.
    """
    if pairs is None or len(questions.labels) < (1 if questions.multi_label else 2):
        return None
    try:
        if isinstance(pairs, str | PathLike):
            return read_pairs(Path(pairs), questions, columns)
        if not (rows := [_fields(pair, columns) for pair in _records(pairs)]):
            return None
        texts, old, revised, new = map(list, zip(*rows, strict=True))
        if questions.multi_label:
            old, new = (GivenLabels(side).sets(questions.labels) for side in (old, new))
        sides = zip(texts, old, revised, new, strict=True)
        return collect_pairs("pairs", enumerate(sides), questions)
    except ObverseError as error:
        if not questions.multi_label and _are_indices(questions.labels) and "labels" in str(error):
            raise ObverseError(f"{error} {_RECODED}") from error
        raise


def _records(pairs: Any) -> Any:
    if not is_frame(pairs):
        return pairs
    names, columns = zip(*columns_of(pairs), strict=True)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _fields(pair: Any, columns: tuple[Record, str]) -> tuple[Record, Any, Record, Any]:
    fields, text_column = {}, columns[0]
    if isinstance(pair, Mapping):
        fields = {key: pair[own] for key, own in zip(COLUMNS, columns, strict=False) if own in pair}
        fields |= {fold(str(name)).replace(" ", "_"): value for name, value in pair.items()}
        if isinstance(names := text_column, tuple) and all(name in pair for name in names):
            new = [plain(pair.get(f"revised_{name}")) for name in names]
            fields["text"] = old = [pair[name] for name in names]
            fields["revised"] = [b or a for a, b in zip(old, new, strict=True)] if any(new) else ""
    elif isinstance(pair, tuple | list | np.ndarray):
        fields = dict(zip(COLUMNS, pair, strict=False))
    if not fields.keys() >= set(COLUMNS[:3]):
        raise ObverseError("Each pair needs text, label, revised and, maybe, revised_label.")
    text, label, revised, target = map(fields.get, COLUMNS)
    if isinstance(text_column, tuple) and isinstance(text, str) and text:
        raise ObverseError("The texts have two fields, so each side of a pair needs two as well.")
    return as_text(text), plain(label), as_text(revised), plain(target)


def refuse_recoded_labels(session: Session) -> None:
    """Stop if the rows' labels seem to have been renumbered from 0, and the pairs' not.

    That goes unnoticed where each label that the pairs state is also one of the new numbers. It
    shows in that plain training contradicts most of the pairs' originals.

    Args:
        session: The rows and the pairs.
    """
    pairs = session.inputs.pairs
    if not pairs or session.inputs.training.multi_label or not _are_indices(session.labels):
        return
    given, assumed = pairs.both_kinds, set(pairs.assumed)
    stated = {p.label for p in given} | {p.revised_label for p in given if p not in assumed}
    if len(stated) == len(session.labels):
        return
    vectors = session.features.encode([pair.text for pair in given])
    predicted = session.fit("original")[0].logits(vectors).argmax(axis=1)
    if (predicted != [pair.label for pair in given]).mean() >= _MOSTLY:
        raise ObverseError(
            f"The training rows contradict the labels of most pairs. {_RECODED} If the pairs are "
            "right as they are, use strings as labels."
        )
