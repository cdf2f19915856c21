"""Texts, labels and pairs, in whatever form Python programs hold them."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.examples import Examples
from obverse.io.names import fold
from obverse.io.pairs import COLUMNS, Pairs, collect_pairs, read_pairs
from obverse.io.production import Production, read_production
from obverse.io.questions import Questions
from obverse.model.session import Session
from obverse.records import MOST_FIELDS, Record, record_of

_RECODED = (
    "scikit-learn's cross_val_predict recodes the labels as 0, 1, … for predict_proba, but not "
    "those of the pairs. If you use it, number the labels of both from 0, in sorted order."
)
_MOSTLY = 0.75


def _plain(value: Any) -> Any:
    """A Python value, or an empty string for None, NaN and pandas' NA."""
    value = value.item() if isinstance(value, np.generic) else value
    return "" if value is None or (value == value) is not True else value


def _as_array(values: Any) -> Any:
    # Through NumPy, a polars column of integers with a gap would turn into floats.
    if hasattr(values, "to_list"):
        values = values.to_list()
    elif hasattr(values, "columns"):
        values = values.to_numpy()
    elif isinstance(values, Iterable) and not isinstance(values, str | np.ndarray):
        values = list(values)
    return np.asarray(values, dtype=object)


def as_column(values: Any, name: str) -> list[Any]:
    """A list, array or column of `values` as a list. `name` is what a message calls it."""
    array = _as_array(values)
    if array.ndim not in (1, 2) or array.size != len(array):
        raise ObverseError(f"{name} must be a list or one column, and has the shape {array.shape}.")
    return [_plain(value) for value in array.ravel()]


def as_texts(texts: Any) -> tuple[list[Record], Record]:
    """`texts` as a list, and their name. Two fields come as two columns, or as a list of pairs."""
    array = _as_array(texts)
    if array.ndim != 2 or array.shape[1] != MOST_FIELDS:
        return [as_text(text) for text in as_column(array, "texts")], "text"
    names = list(getattr(texts, "columns", ()))
    named = names and all(isinstance(name, str) and name.strip() for name in names)
    return list(map(as_text, array)), record_of(names) if named else ("first", "second")


def as_text(text: Any) -> Record:
    """One `text`, which may be a tuple of two fields, as a record."""
    if isinstance(text, tuple | list | np.ndarray) and len(text) == MOST_FIELDS:
        return record_of([str(_plain(field)) for field in text])
    return str(_plain(text))


def as_examples(texts: Any, labels: Any, groups: Any = None) -> Examples:
    """Columns of `texts`, `labels` and, if there are any, `groups`, as training rows."""
    (texts, name), labels = as_texts(texts), as_column(labels, "labels")
    groups = [] if groups is None else as_column(groups, "groups")
    if len(texts) != len(labels):
        raise ObverseError(f"There are {len(texts)} texts and {len(labels)} labels.")
    if groups and len(groups) != len(texts):
        raise ObverseError(f"There are {len(texts)} texts, and groups for {len(groups)}.")
    examples = Examples("texts", text_column=name)
    for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
        if examples.add(row, text, label) and groups:
            examples.groups.append(str(groups[row]))
    if not any(all(isinstance(y, kind) for y in examples.labels) for kind in (str, int | float)):
        raise ObverseError("The labels must be all strings or all numbers.")
    if len(examples.counts) > limits.CLASSES:
        raise ObverseError(f"The labels pass the limit of {limits.CLASSES:,} classes.")
    return examples


def as_production(rows: Any, labels: Any, training: Examples) -> Production | None:
    """A file of production `rows`, or their texts and `labels`, beside the `training` rows."""
    is_file = isinstance(rows, str | PathLike)
    if labels is not None and (rows is None or is_file):
        raise ObverseError("production_labels needs production to be a list of texts.")
    if rows is None:
        return None
    if is_file:
        return read_production([Path(rows)], training)
    given = None if labels is None else as_column(labels, "production_labels")
    return Production.of(as_texts(rows)[0], given, training)


def _are_indices(classes: list[Any]) -> bool:
    return all(type(label) is int and label == index for index, label in enumerate(classes))


def as_pairs(pairs: Any, classes: list[Any], columns: tuple[Record, str]) -> Pairs | None:
    """A file, data frame or list of `pairs`, with their labels looked up among `classes`.

    A table is searched for the text and label `columns` too.
    """
    if pairs is None or len(classes) < 2:
        return None
    try:
        if isinstance(pairs, str | PathLike):
            return read_pairs(Path(pairs), Questions(classes), columns)
        rows = list(enumerate(_fields(pair, columns[0]) for pair in _records(pairs)))
        return collect_pairs("pairs", rows, Questions(classes)) if rows else None
    except ObverseError as error:
        if _are_indices(classes) and "labels" in str(error):
            raise ObverseError(f"{error} {_RECODED}") from error
        raise


def _records(pairs: Any) -> Any:
    if not hasattr(pairs, "columns") and not isinstance(pairs, Mapping):
        return pairs
    names = list(getattr(pairs, "columns", pairs))
    columns = (as_column(pairs[name], name) for name in names)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _fields(pair: Any, text_column: Record) -> tuple[Record, Any, Record, Any]:
    fields = {}
    if isinstance(pair, Mapping):
        fields = {fold(str(name)).replace(" ", "_"): value for name, value in pair.items()}
        if isinstance(names := text_column, tuple) and all(name in pair for name in names):
            new = [_plain(pair.get(f"revised_{name}")) for name in names]
            fields["text"] = old = [pair[name] for name in names]
            fields["revised"] = [b or a for a, b in zip(old, new, strict=True)] if any(new) else ""
    elif isinstance(pair, tuple | list | np.ndarray):
        fields = dict(zip(COLUMNS, pair, strict=False))
    if not fields.keys() >= set(COLUMNS[:3]):
        raise ObverseError("Each pair needs text, label, revised and, maybe, revised_label.")
    text, label, revised, target = map(fields.get, COLUMNS)
    if isinstance(text_column, tuple) and isinstance(text, str) and text:
        raise ObverseError("The texts have two fields, so each side of a pair needs two as well.")
    return as_text(text), _plain(label), as_text(revised), _plain(target)


def refuse_recoded_labels(session: Session) -> None:
    """Stop if the rows' labels seem to have been renumbered from 0, and the pairs' not.

    That goes unnoticed where each label that the pairs state is also one of the new numbers. It
    shows in that plain training contradicts most of the pairs' originals.

    Args:
        session: The rows and the pairs.
    """
    pairs = session.inputs.pairs
    if not pairs or not _are_indices(session.labels):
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
