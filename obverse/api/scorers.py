"""Any classifier as a `Scorer`, and rows as such a classifier reads them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from obverse.api.labels import matrix_of
from obverse.api.rows import GivenRows
from obverse.errors import ObverseError, ObverseWarning
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT, Calls
from obverse.evaluation.scorer import Scorer
from obverse.extras import require
from obverse.hardware import Device, Precision
from obverse.io.examples import Examples
from obverse.io.labels import label_key
from obverse.io.messages import quoted
from obverse.io.questions import LabelSet, each_label
from obverse.model.folder import DESCRIPTION
from obverse.model.trained import Model
from obverse.records import fields_of
from obverse.workflow.scorers import Loading, open_scorer, renamed


def load_scorer(
    model: Any,
    *,
    labels: Sequence[Any] = (),
    rename: Mapping[str, str] | None = None,
    batch_size: int = BATCH_SIZE,
    timeout: float | None = TIMEOUT,
    device: Device = "auto",
    precision: Precision = "auto",
    fields: int = 1,
    multi_label: bool = False,
) -> Scorer:
    """Any classifier as an object with `labels` and `predict_proba(texts)`.

    Args:
        model: An Obverse folder, a Hugging Face classifier's name or folder, an MLflow model's
            URI, a scoring server's URL, or `module:function`. Or a function that takes a list of
            texts and returns for each a dict from label to probability. Or a fitted `Classifier`
            or scikit-learn pipeline, or any other object with `labels` and `predict_proba`.
        labels: All the labels. Only an MLflow model that gives no probabilities needs them.
        rename: New names for some of the model's labels, by their old names.
        batch_size: The most texts in one call of a model that is not Obverse's.
        timeout: The seconds that one call of a function or a server may take, or None.
        device: Where an Obverse or Hugging Face model runs.
        precision: The number format of an Obverse model's encoder. `float32` also keeps a Hugging
            Face classifier out of integers.
        fields: With 2, a model that is not Obverse's is given each text as a tuple of two fields.
        multi_label: Whether a function or a server gives each label a probability of its own.
    """
    loading = Loading(device, precision, Calls(batch_size, timeout, fields, multi_label))
    return renamed(open_scorer(model, labels, loading, _load_mlflow_model), rename or {})


class Task(NamedTuple):
    """Classifiers, and the rows to try them on.

    Attributes:
        scorers: The classifiers.
        examples: The rows.
        columns: The label of each column, where labels come as a matrix.
    """

    scorers: list[Scorer]
    examples: Examples
    columns: Sequence[Any]


def task_of(
    models: Sequence[Any],
    texts: Any,
    labels: Any,
    groups: Any,
    multi_label: bool,
    needs_labels: bool = True,
) -> Task:
    """Load classifiers, and read rows for them.

    Args:
        models: Each is anything that `load_scorer` takes.
        texts: The texts, or a frame. It is searched for the columns of an Obverse model.
        labels: Their labels, as `GivenRows.of` takes them.
        groups: Their groups, likewise.
        multi_label: Whether a row may have many labels, even if no model or label shows it.
        needs_labels: Whether to leave out the rows that have no label, or no text.
    """
    models = [load_scorer(model) if _is_obverse(model) else model for model in models]
    own = next((model for model in models[::-1] if isinstance(model, Model)), None)
    given = GivenRows.of(texts, labels, groups, own.columns if own else (None, None))
    known, fields = list[Any](), len(fields_of(given.text_column))
    is_multi = multi_label or (own.multi_label if own else given.has_many_labels)
    scorers = [load_scorer(m, labels=known, fields=fields, multi_label=is_multi) for m in models]
    for scorer in scorers:
        if isinstance(scorer, Model) and scorer.fields != fields:
            raise ObverseError(
                f"The model reads {scorer.fields} text fields, and a row has {fields}."
            )
    is_multi = any(getattr(scorer, "multi_label", False) for scorer in scorers)
    columns = (matrix_of(own) or own.labels) if own else []
    examples = (given.labelled if needs_labels else given.every_row)(is_multi, columns)
    if needs_labels and not examples.texts:
        raise ObverseError("No row has both a text and a label.")
    known += {y: None for row in examples.labels for y in each_label(row) if y != ""}
    if not is_multi:
        return Task(scorers, examples, [])
    columns = given.matrix_columns(columns) or columns
    scorers = [_named_as(scorer, columns) for scorer in scorers]
    return Task(scorers, _known_labels_only(examples, scorers), columns)


def _is_obverse(model: Any) -> bool:
    if isinstance(model, str | Path):
        return Path(model, DESCRIPTION).is_file()
    return isinstance(getattr(model, "model_", model), Model)


def _named_as(scorer: Scorer, columns: Sequence[Any]) -> Scorer:
    """A `scorer` that numbers the `columns` of a matrix, as scikit-learn does, with their names."""
    if set(scorer.labels) != set(range(len(columns))) or set(scorer.labels) == set(columns):
        return scorer
    return renamed(scorer, {str(at): name for at, name in enumerate(columns)})


def _known_labels_only(examples: Examples, scorers: Sequence[Scorer]) -> Examples:
    """The rows less the labels that no classifier has, as the commands read a file."""
    known = {label_key(label) for scorer in scorers for label in scorer.labels}
    unknown = {label for label in examples.counts if label_key(label) not in known}
    if not unknown or len(unknown) == len(examples.counts):  # then they are another task's
        return examples
    message = f"left out labels that the model does not learn: {quoted(sorted(unknown))}"
    warnings.warn(message, ObverseWarning, 4)
    return replace(examples, labels=[LabelSet(set(row) - unknown) for row in examples.labels])


def _load_mlflow_model(*arguments: Any) -> Any:
    require("An MLflow model", "mlflow")
    from obverse.pipeline.tracking.mlflow_scorer import load_mlflow_model

    return load_mlflow_model(*arguments)
