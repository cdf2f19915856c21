"""Turning what a user gives as MODEL into a `Scorer`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from obverse.errors import ObverseError
from obverse.evaluation.calls import Calls
from obverse.evaluation.function_scorer import Classify, Decided, FunctionScorer, import_function
from obverse.evaluation.huggingface_model import is_huggingface
from obverse.evaluation.huggingface_scorer import huggingface_scorer
from obverse.evaluation.scorer import Scorer
from obverse.evaluation.served_scorer import server_function, without_secrets
from obverse.hardware import Device, Precision
from obverse.io.labels import label_key
from obverse.io.questions import each_label
from obverse.model.folder import DESCRIPTION, load_model
from obverse.model.trained import Model

MlflowLoader = Callable[[str, Sequence[Any], Device, Precision], Model | Classify]
"""Loads a model by its MLflow URI. It is passed in, since only the pipeline imports MLflow."""

_FUNCTION = re.compile(r"[\w.-]{2,}:[\w.]+|\w:[\w.]+")
_MLFLOW_URI = re.compile(r"[a-z][a-z0-9+-]+:/.*")
_KINDS = (
    "MODEL is an Obverse folder, a Hugging Face classifier's name or folder, an MLflow model's "
    "URI, a scoring server's URL, or module:function."
)


@dataclass(frozen=True)
class Loading:
    """How to load and call a classifier.

    Attributes:
        device: Where an Obverse or Hugging Face model runs.
        precision: The number format of an Obverse model's encoder. `float32` also keeps a Hugging
            Face classifier out of integers.
        calls: The limits on each call of any other model.
    """

    device: Device = "auto"
    precision: Precision = "auto"
    calls: Calls = field(default_factory=Calls)


def open_scorer(
    model: Any, labels: Sequence[Any], loading: Loading, load_mlflow: MlflowLoader
) -> Scorer:
    """The classifier that `model` is or names.

    Args:
        model: A name of any kind that the commands take, a function, or an object that has
            `predict_proba` and either `labels` or `classes_`.
        labels: The labels of the user's file, for an MLflow model that gives no probabilities.
            They are read when the model is first called.
        loading: How to load and call it.
        load_mlflow: Loads a model by its MLflow URI.
    """
    if isinstance(model, str | Path):
        return _named(str(model), labels, loading, load_mlflow)
    return _of_object(model, loading.calls)


def _named(
    name: str, labels: Sequence[Any], loading: Loading, load_mlflow: MlflowLoader
) -> Model | FunctionScorer:
    path, calls = Path(name), loading.calls
    if name.lower().startswith(("http://", "https://")):
        function = server_function(name, labels, calls.timeout)
        return FunctionScorer(function, without_secrets(name), calls)
    if (path / DESCRIPTION).is_file():
        return load_model(path, loading.device, loading.precision)
    if (path / "MLmodel").is_file() or _MLFLOW_URI.fullmatch(name):
        found = load_mlflow(name, labels, loading.device, loading.precision)
        return found if isinstance(found, Model) else FunctionScorer(found, name, calls)
    if path.is_file():
        raise ObverseError(
            f"{name} is a file. Obverse does not unpickle models, since that can run code: load "
            f"yours in a function. {_KINDS}"
        )
    if not path.exists() and _FUNCTION.fullmatch(name):
        return FunctionScorer(import_function(name), name, calls)
    if is_huggingface(name):
        return huggingface_scorer(name, calls, loading.device, loading.precision)
    raise ObverseError(f"{name} is not a model folder: it has no {DESCRIPTION}. {_KINDS}")


def _of_object(model: Any, calls: Calls) -> Model | FunctionScorer:
    inner = model.as_model() if isinstance(getattr(model, "model_", None), Model) else model
    if isinstance(inner, Model | FunctionScorer):
        return inner
    name = getattr(model, "__name__", type(model).__name__)
    if not hasattr(model, "predict_proba"):
        if not callable(model):
            raise ObverseError(f"A {name} is not a classifier: it has no `predict_proba`.")
        return FunctionScorer(model, name, calls)
    classes = getattr(model, "labels", getattr(model, "classes_", None))
    if classes is None:
        raise ObverseError(f"The {name} has neither `labels` nor `classes_`. Fit it first.")
    # scikit-learn's estimators of several outputs have the classes 0 and 1 for each label.
    by_output = calls.multi_label and all(np.array_equal(one, [0, 1]) for one in classes)
    classes = range(len(classes)) if by_output else classes

    def classify(texts: list[str]) -> list[Any]:
        rows = model.predict_proba(texts)
        rows = np.array(rows)[:, :, 1].T if by_output else rows
        if any(len(row) != len(classes) for row in rows):
            return list(rows)  # for `FunctionScorer` to report
        answers = [dict(zip(classes, row, strict=True)) for row in rows]
        # A scikit-learn estimator may decide at a threshold of its own.
        is_estimator = hasattr(model, "classes_") and hasattr(model, "predict")
        return list(map(Decided, answers, model.predict(texts))) if is_estimator else answers

    return FunctionScorer(classify, name, calls)


def renamed(scorer: Scorer, rename: Mapping[str, str]) -> Scorer:
    """The same `scorer`, with the new names that `rename` has for some of its labels."""
    if not rename:
        return scorer
    new = {label_key(old): name for old, name in rename.items()}
    if unknown := [old for old in rename if label_key(old) not in map(label_key, scorer.labels)]:
        raise ObverseError(f"--rename names {unknown}, but the model has {scorer.labels[:20]}.")
    labels = [new.get(label_key(label), label) for label in scorer.labels]
    if len(set(map(label_key, labels))) < len(labels):
        raise ObverseError(f"--rename would give two labels one name: {labels[:20]}.")
    if isinstance(scorer, Model):
        meanings = {new.get(label_key(k), k): v for k, v in scorer.spec.describe.items()}
        return replace(scorer, labels=labels, spec=scorer.spec.but(describe=meanings))

    assert isinstance(scorer, FunctionScorer)

    def classify(texts: list[Any]) -> list[dict[Any, float]]:
        answers = [dict(zip(labels, row, strict=True)) for row in scorer.predict_proba(texts)]
        for place, text in enumerate(texts):
            if text in scorer.decisions:
                old = scorer.decisions[text]
                names = [new.get(label_key(label), label) for label in each_label(old)]
                said = None if old is None else names if scorer.multi_label else names[0]
                answers[place] = Decided(answers[place], said)
        return answers

    calls = replace(scorer.calls, timeout=None)
    return FunctionScorer(classify, scorer.name, calls, tokenise=scorer.tokenise)
