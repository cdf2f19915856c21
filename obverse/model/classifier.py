"""`obverse.Classifier`: the model as a scikit-learn estimator over texts."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from obverse.errors import ObverseError, ObverseWarning
from obverse.fields import split_fields
from obverse.hardware import Device, Precision
from obverse.io.inputs import Inputs
from obverse.io.messages import Problem
from obverse.io.phrases import read_phrases
from obverse.model.arguments import (
    as_column,
    as_examples,
    as_pairs,
    as_texts,
    refuse_recoded_labels,
)
from obverse.model.card import model_card
from obverse.model.folder import CARD, load_model, save_model
from obverse.model.options import (
    DEFAULT_ENCODER,
    DEFAULT_READER,
    ClassWeight,
    FeatureKind,
    Method,
    Prior,
    Strength,
)
from obverse.model.session import Options, Session
from obverse.model.trained import Model
from obverse.model.trials import compare
from obverse.model.verdict import session_verdict


class Classifier(ClassifierMixin, BaseEstimator):
    """A text classifier that a few counterfactual pairs make robust.

    Texts and labels may be lists, arrays, or polars or pandas columns. Two text fields are a data
    frame of two columns, or a list of tuples. The parameters are the flags of `obverse train`.
    Problems in the data are raised as `ObverseWarning`, and so is a loss of accuracy on held-out
    rows that is beyond chance.

    Args:
        encoder: A sentence-transformers model, by its name on Hugging Face or by its folder.
        method: How the pairs are used.
        class_weight: With `balanced`, a rare class counts as much as any other.
        abstain_below: The confidence below which `predict` gives None.
        seed: Seeds the folds and every other random choice.
        device: Where the encoder runs.
        precision: The encoder's number format.
        strength: For `recommended`, from 0 (the pairs as weighted rows) to 1 (full offsets).
            `auto` chooses it on held-out rows and pairs.
        prior: With `none`, the built-in sentiment pairs are never used.
        ignore: Phrases that should not matter.
        swap: Sets of terms that should be interchangeable: `identity`, `gender`, `names`, or
            terms joined by commas.
        describe: What the labels mean, as a text for each. The reader and the audit use it.
        ignore_file: A file of more phrases to ignore, one a line.
        features: The sentence `encoder`, the `reader`, or `both` side by side.
        reader_model: The reader's NLI model, by its name on Hugging Face or by its folder.

    Attributes:
        classes_: The labels, in the order of the columns of `predict_proba`.
        verdict_: After `fit`, what was gained and what it cost, as `obverse train` says it.
    """

    # For instances that were pickled by a release without these parameters.
    strength: Strength = "auto"
    prior: Prior = "auto"
    ignore: Sequence[str] = ()
    swap: Sequence[str] = ()
    describe: Mapping[Any, str] | None = None
    ignore_file: str | PathLike[str] | None = None
    features: FeatureKind = "encoder"
    reader_model: str = DEFAULT_READER

    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        method: Method = "recommended",
        class_weight: ClassWeight | None = "balanced",
        abstain_below: float = 0.0,
        seed: int = 0,
        device: Device = "auto",
        precision: Precision = "auto",
        strength: Strength = "auto",
        prior: Prior = "auto",
        ignore: Sequence[str] = (),
        swap: Sequence[str] = (),
        describe: Mapping[Any, str] | None = None,
        ignore_file: str | PathLike[str] | None = None,
        features: FeatureKind = "encoder",
        reader_model: str = DEFAULT_READER,
    ) -> None:
        self.encoder = encoder
        self.method = method
        self.class_weight = class_weight
        self.abstain_below = abstain_below
        self.seed = seed
        self.device = device
        self.precision = precision
        self.strength = strength
        self.prior = prior
        self.ignore = ignore
        self.swap = swap
        self.describe = describe
        self.ignore_file = ignore_file
        self.features = features
        self.reader_model = reader_model

    def fit(self, texts: Any, labels: Any, pairs: Any = None, balance_by: Any = None) -> Self:
        """Train the model.

        Args:
            texts: The training texts.
            labels: The label of each: all strings, or all numbers.
            pairs: A pairs file, a data frame with its columns, or a list of dicts or of tuples
                `(text, label, revised, revised_label)`. The two labels may be equal. With two
                classes, a pair that has no `revised_label` changes the label.
            balance_by: A group for each text. The groups then count alike within each class.
        """
        options = self._options()
        if self.ignore_file is not None:
            listed = read_phrases(Path(self.ignore_file))
            options = replace(options, ignore=(*options.ignore, *listed))
        examples = as_examples(texts, labels, balance_by)
        inputs = Inputs(examples, as_pairs(pairs, list(examples.counts), examples.text_column))

        def warn(problem: Problem) -> None:
            if problem.kind != "assumed_label":  # a tuple of three says so plainly enough
                warnings.warn(str(problem), ObverseWarning, 4)

        session = Session(inputs, options, warn)
        refuse_recoded_labels(session)
        trials = compare(session)
        self.verdict_ = session_verdict(session, trials)
        if trials[0].gain(session.method).high < 0:
            warnings.warn(self.verdict_[0], ObverseWarning, 2)
        return self._adopt(session.model())

    def predict_proba(self, texts: Any) -> NDArray[np.float64]:
        """A row for each of `texts` and a column for each of `classes_`. NaN for an empty text."""
        model = self._model()
        if hasattr(texts, "columns") and set(split_fields(model.text_column)) <= set(texts.columns):
            texts = texts[list(split_fields(model.text_column))]
        rows, name = as_texts(texts)
        if rows and len(split_fields(name)) != model.fields:
            wanted = "one text" if model.fields == 1 else "two text fields"
            raise ObverseError(f"The model was trained on {wanted} a row, and needs the same here.")
        return model.probabilities(rows)

    def predict(self, texts: Any) -> NDArray[Any]:
        """The likeliest label of each of `texts`. None if it is empty or below `abstain_below`."""
        labels = self._model().decide(self.predict_proba(texts))
        return np.array(labels, dtype=object if None in labels else self.classes_.dtype)

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """Accuracy as `obverse evaluate` gives it: unsure rows count, and empty ones do not.

        Args:
            texts: The texts.
            labels: Their true labels, spelled as in training.
            sample_weight: How much each text counts. By default, all alike.
        """
        probabilities, wanted = self.predict_proba(texts), as_column(labels, "labels")
        if unknown := sorted(map(repr, set(wanted) - {"", *self.model_.labels})):
            raise ObverseError(
                f"The model does not know the labels {', '.join(unknown[:10])}. Its labels are "
                f"{self.model_.labels[:20]}."
            )
        weights = np.ones(len(wanted)) if sample_weight is None else np.asarray(sample_weight)
        usable = ~np.isnan(probabilities[:, 0]) & [label != "" for label in wanted]
        best = probabilities.argmax(axis=1)
        right = [self.model_.labels[i] == label for i, label in zip(best, wanted, strict=True)]
        return float(np.average(right, weights=weights * usable))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model to `folder`, which the command line can use too."""
        model = self._model()
        save_model(model, Path(folder), {CARD: model_card(model)})

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read the model in `folder`."""
        model = load_model(Path(folder))
        chosen = {
            key: value
            for key, value in model.training.items()
            if key in ("method", "class_weight", "seed", "strength", "prior")
        }
        chosen |= {
            "ignore": model.ignore,
            "swap": model.swap,
            "describe": model.descriptions or None,
        }
        if reader := model.reader:
            chosen["features"] = "reader" if reader.alone else "both"
            chosen["reader_model"] = reader.model.name
        return cls(model.encoder.name, abstain_below=model.abstain_below, **chosen)._adopt(model)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _options(self) -> Options:
        given = {name: value for name, value in self.get_params().items() if name != "ignore_file"}
        for name in ("ignore", "swap"):
            values = () if given[name] is None else given[name]
            given[name] = (values,) if isinstance(values, str) else tuple(values)
        given["describe"] = {str(label): text for label, text in (self.describe or {}).items()}
        given["class_weight"] = self.class_weight or "none"
        return Options(**given)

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
