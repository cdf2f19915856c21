"""`obverse.Classifier`: the model as a scikit-learn estimator over texts."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from obverse.errors import ObverseError, ObverseWarning
from obverse.hardware import Device, Precision
from obverse.io import limits
from obverse.io.examples import Examples
from obverse.io.names import fold
from obverse.io.pairs import COLUMNS, Pairs, collect_pairs, read_pairs
from obverse.model.card import model_card
from obverse.model.checks import Inputs
from obverse.model.folder import CARD, load_model, save_model
from obverse.model.options import DEFAULT_ENCODER, ClassWeight, Method
from obverse.model.session import Options, Session
from obverse.model.trained import Model


class Classifier(ClassifierMixin, BaseEstimator):
    """A text classifier that a few counterfactual pairs make robust.

    Texts and labels may be lists, arrays, or polars or pandas columns. The parameters are the
    flags of `obverse train`. Problems in the data are raised as `ObverseWarning`.
    """

    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        method: Method = "recommended",
        class_weight: ClassWeight | None = "balanced",
        abstain_below: float = 0.0,
        seed: int = 0,
        device: Device = "auto",
        precision: Precision = "auto",
    ) -> None:
        self.encoder = encoder
        self.method = method
        self.class_weight = class_weight
        self.abstain_below = abstain_below
        self.seed = seed
        self.device = device
        self.precision = precision

    def fit(self, texts: Any, labels: Any, pairs: Any = None) -> Self:
        """`pairs` is a pairs file, a data frame with its columns, or a list of dicts or tuples."""
        options = self._options()
        texts, labels = _column(texts, "texts"), _column(labels, "labels")
        if len(texts) != len(labels):
            raise ObverseError(f"There are {len(texts)} texts and {len(labels)} labels.")
        examples = Examples("texts")
        for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
            examples.add(row, str(text), label)
        if not any(
            all(isinstance(y, kind) for y in examples.labels) for kind in (str, int | float)
        ):
            raise ObverseError("The labels must be all strings or all numbers.")
        if len(examples.counts) > limits.CLASSES:
            raise ObverseError(f"The labels pass the limit of {limits.CLASSES:,} classes.")
        inputs = Inputs(examples, _pairs(pairs, list(examples.counts)))
        trainer = Session(inputs, options, lambda p: warnings.warn(str(p), ObverseWarning, 4))
        return self._adopt(trainer.model())

    def predict_proba(self, texts: Any) -> NDArray[np.float64]:
        """One column for each of `classes_`. An empty text has a row of NaN."""
        return self._model().probabilities([str(text) for text in _column(texts, "texts")])

    def predict(self, texts: Any) -> NDArray[Any]:
        """The likeliest labels. None marks an empty text, or one below `abstain_below`."""
        labels = self._model().decide(self.predict_proba(texts))
        return np.array(labels, dtype=object if None in labels else self.classes_.dtype)

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """Accuracy as `obverse evaluate` gives it: unsure rows count, and empty ones do not."""
        probabilities, wanted = self.predict_proba(texts), _column(labels, "labels")
        weights = np.ones(len(wanted)) if sample_weight is None else np.asarray(sample_weight)
        usable = ~np.isnan(probabilities[:, 0]) & [label != "" for label in wanted]
        best = probabilities.argmax(axis=1)
        right = [self.model_.labels[i] == label for i, label in zip(best, wanted, strict=True)]
        return float(np.average(right, weights=weights * usable))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a model folder, which the command line can use too."""
        model = self._model()
        save_model(model, Path(folder), {CARD: model_card(model)})

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read a model folder."""
        model = load_model(Path(folder))
        chosen = {
            key: value
            for key, value in model.training.items()
            if key in ("method", "class_weight", "seed")
        }
        return cls(model.encoder.name, abstain_below=model.abstain_below, **chosen)._adopt(model)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _options(self) -> Options:
        return Options(**self.get_params() | {"class_weight": self.class_weight or "none"})

    def _adopt(self, model: Model) -> Self:
        self.model_, self.classes_ = model, np.array(model.labels)
        return self

    def _model(self) -> Model:
        """The fitted model under the parameters that may change without fitting again."""
        check_is_fitted(self)
        self._options()
        return replace(
            self.model_,
            abstain_below=self.abstain_below,
            device=self.device,
            precision=self.precision,
        )


def _plain(value: Any) -> Any:
    """A Python value, or an empty string for None, NaN and pandas' NA."""
    value = value.item() if isinstance(value, np.generic) else value
    return "" if value is None or (value == value) is not True else value


def _column(values: Any, name: str) -> list[Any]:
    # Through NumPy, a polars column of integers with a gap would turn into floats.
    array = np.asarray(values.to_list() if hasattr(values, "to_list") else values, dtype=object)
    if array.ndim not in (1, 2) or array.size != len(array):
        raise ObverseError(f"{name} must be a list or one column, and has the shape {array.shape}.")
    return [_plain(value) for value in array.ravel()]


def _pairs(pairs: Any, classes: list[Any]) -> Pairs | None:
    if pairs is None or len(classes) < 2:
        return None
    if isinstance(pairs, str | PathLike):
        return read_pairs(Path(pairs), classes)
    if hasattr(pairs, "columns") or isinstance(pairs, Mapping):
        names = list(getattr(pairs, "columns", pairs))
        columns = (_column(pairs[name], name) for name in names)
        pairs = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    rows = []
    for number, pair in enumerate(pairs):
        fields = {}
        if isinstance(pair, Mapping):
            fields = {fold(str(name)).replace(" ", "_"): value for name, value in pair.items()}
        elif isinstance(pair, tuple | list | np.ndarray):
            fields = dict(zip(COLUMNS, pair, strict=False))
        if not fields.keys() >= set(COLUMNS[:3]):
            raise ObverseError("Each pair needs text, label, revised and, maybe, revised_label.")
        text, label, revised, target = (_plain(fields.get(name)) for name in COLUMNS)
        rows.append((number, (str(text), label, str(revised), target)))
    return collect_pairs("pairs", rows, classes) if rows else None
