"""`obverse.Classifier`: the model as a scikit-learn estimator over texts."""

import warnings
from dataclasses import replace
from inspect import Parameter, Signature
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from obverse.api.arguments import as_pairs, as_production, refuse_recoded_labels
from obverse.api.labels import MATRIX, as_matrix, matrix_of
from obverse.api.rows import GivenRows
from obverse.api.texts import as_texts
from obverse.errors import ObverseError, ObverseWarning
from obverse.io.inputs import Inputs
from obverse.io.messages import Problem
from obverse.io.phrases import with_listed_phrases
from obverse.io.problems import learnable
from obverse.model.card import model_card
from obverse.model.explanation import explain
from obverse.model.folder import CARD, load_model, save_model
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.model.trials import compare
from obverse.model.verdict import session_verdict
from obverse.records import Record, fields_of
from obverse.spec import TrainSpec, names_of, python_parameters
from obverse.workflow.auto_pairs import with_drafted_pairs

_PARAMETERS = names_of(but=names_of("table"))
_SIGNATURE = Signature(
    [
        Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
        *python_parameters(_PARAMETERS, Parameter.POSITIONAL_OR_KEYWORD),
    ]
)


class Classifier(ClassifierMixin, BaseEstimator):
    """A text classifier that a few counterfactual pairs make robust.

    Texts and labels may be lists, arrays, or polars or pandas columns. Two text fields are a data
    frame of two columns, or a list of tuples. The parameters are the flags of `obverse train`.

    With `multi_label`, the labels are a list for each row, or a matrix or frame with a column of 0
    and 1 for each label. `predict` then answers in the same way, with lists or with a matrix.

    Problems in the data are raised as `ObverseWarning`, and so is a loss of accuracy on held-out
    rows that is beyond chance.

    Attributes:
        classes_: The labels, in the order of the columns of `predict_proba`.
        verdict_: After `fit`, what was gained and what it cost, as `obverse train` says it.
    """

    def __init__(self, *args: Any, **choices: Any) -> None:
        given = _SIGNATURE.bind(self, *args, **choices)
        given.apply_defaults()
        for name in _PARAMETERS:
            setattr(self, name, given.arguments[name])

    vars(__init__)["__signature__"] = _SIGNATURE  # scikit-learn reads the parameters there

    def fit(
        self,
        texts: Any,
        labels: Any = None,
        pairs: Any = None,
        balance_by: Any = None,
        production: Any = None,
        production_labels: Any = None,
    ) -> Self:
        """Train the model.

        Args:
            texts: The training texts, or a data frame that holds them.
            labels: The label of each: all strings, or all numbers. Or the name of their column
                in that frame, which is by default `label`.
            pairs: A pairs file, a data frame with its columns, or a list of dicts or of tuples
                `(text, label, revised, revised_label)`. The two labels may be equal. With two
                classes, a pair that has no `revised_label` changes the label.
            balance_by: A group for each text, or the name of their column. The groups then count
                alike within each class.
            production: A file or a frame of rows from production, or their texts.
            production_labels: The label of each of those texts, or None where it has none.
        """
        spec, given = with_listed_phrases(self._spec()), GivenRows.of(texts, labels, balance_by)
        examples, columns = learnable(given.labelled(spec.multi_label)), given.matrix_columns()
        pairs = as_pairs(pairs, examples.questions, examples.columns)
        production = as_production(production, production_labels, examples, known=columns)
        inputs = Inputs(examples, pairs, (), production)

        def warn(problem: Problem) -> None:
            if problem.kind != "assumed_label":  # a tuple of three says so plainly enough
                warnings.warn(str(problem), ObverseWarning, 4)

        inputs, self._files = with_drafted_pairs(inputs, spec, warn)
        session = Session(inputs, spec, warn)
        refuse_recoded_labels(session)
        trials = compare(session)
        self.verdict_ = session_verdict(session, trials)
        if trials[0].gain(session.method).high < 0:
            warnings.warn(self.verdict_[0], ObverseWarning, 2)
        model = session.model()
        model.training |= {MATRIX: columns} if columns else {}
        return self._adopt(model)

    def predict_proba(self, texts: Any) -> NDArray[np.float64]:
        """A row for each of `texts` and a column for each of `classes_`. NaN for an empty text."""
        model = self.as_model()
        found = model.probabilities(self._rows(texts))
        if not (columns := matrix_of(model)):
            return found
        by_label = dict(zip(model.labels, found.T, strict=True))
        never = 0 * found[:, 0]  # for a label that had too few rows to learn from
        return np.column_stack([by_label.get(label, never) for label in columns])

    def predict(self, texts: Any) -> NDArray[Any]:
        """The label of each of `texts`, or None if it is empty or below `abstain_below`.

        The classes weigh alike, so a rare label need not be the likeliest to be given. With
        `multi_label` each row has a list. If it was fitted to a matrix, it gives one, whose columns
        are `classes_` and whose row is all 0 in place of None.
        """
        model = self.as_model()
        labels = model.decide(model.probabilities(self._rows(texts)))
        if columns := matrix_of(model):
            return as_matrix(labels, columns)
        if model.multi_label:
            return np.fromiter((row if row is None else list(row) for row in labels), object)
        return np.array(labels, dtype=object if None in labels else self.classes_.dtype)

    def explain(self, texts: Any) -> list[list[str]]:
        """For each of `texts`, the words that count most for its label, as `predict --explain`."""
        found = explain(self.as_model(), self._rows(texts))
        return [[reason.word for reason in reasons] for reasons in found]

    def score(self, texts: Any, labels: Any = None, sample_weight: Any = None) -> float:
        """Accuracy as `obverse evaluate` gives it: unsure rows count, and empty ones do not.

        With `multi_label`, a row is right only if all its labels are, as in scikit-learn.

        Args:
            texts: The texts.
            labels: Their true labels, spelled as in training.
            sample_weight: How much each text counts. By default, all alike.
        """
        model = replace(self.as_model(), abstain_below=0)
        given = GivenRows.of(texts, labels, usual=model.columns)
        examples = given.labelled(model.multi_label, self.classes_.tolist())
        unknown = examples.counts.keys() - set(self.classes_.tolist())
        # Among many labels a row, some are too rare to have been learned. Their rows are wrong.
        if unknown and (not model.multi_label or len(unknown) == len(examples.counts)):
            raise ObverseError(
                f"The model does not know the labels {', '.join(sorted(map(repr, unknown))[:10])}. "
                f"Its labels are {model.labels[:20]}."
            )
        weights = None if sample_weight is None else np.asarray(sample_weight)[examples.rows]
        chosen = model.decide(model.probabilities(self._rows(examples.texts)))
        right = [answer == label for answer, label in zip(chosen, examples.labels, strict=True)]
        return float(np.average(right, weights=weights))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model to `folder`, which the command line can use too."""
        model = self.as_model()
        save_model(model, Path(folder), self._files | {CARD: model_card(model)})

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Read the model in `folder`."""
        model = load_model(Path(folder))
        chosen = model.spec.without(*names_of("machine")).changed
        chosen = {name: value for name, value in chosen.items() if name in _PARAMETERS}
        loaded = cls(**chosen | {"abstain_below": model.abstain_below})
        loaded._files = {}
        return loaded._adopt(model)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = self.multi_label
        return tags

    def _rows(self, texts: Any) -> list[Record]:
        model = self.as_model()
        rows, name = as_texts(texts, model.text_column)
        if rows and len(fields_of(name)) != model.fields:
            wanted = "one text" if model.fields == 1 else "two text fields"
            raise ObverseError(f"The model was trained on {wanted} a row, and needs the same here.")
        return rows

    def _spec(self) -> TrainSpec:
        return TrainSpec.of(**self.get_params())

    def _adopt(self, model: Model) -> Self:
        self.model_, self.classes_ = model, np.array(matrix_of(model) or model.labels)
        return self

    def as_model(self) -> Model:
        """The fitted model under the parameters that may change without fitting again."""
        check_is_fitted(self)
        spec = self._spec()
        return replace(
            self.model_,
            abstain_below=spec.abstain_below,
            device=spec.device,
            precision=spec.precision,
        )


Classifier.__doc__ = f"{Classifier.__doc__}\n    Args:\n" + "".join(
    f"        {name}: {TrainSpec.model_fields[name].description}\n" for name in _PARAMETERS
)
