"""A classifier's scores on labelled examples."""

from typing import Any

from obverse.evaluation.predictions import class_indices, predict_all
from obverse.evaluation.scorer import Scorer
from obverse.evaluation.scores import class_scores, group_scores
from obverse.io.examples import Examples
from obverse.model.trained import Model


def score(model: Scorer, examples: Examples) -> dict[str, Any]:
    """What `evaluate --json` prints. Every row counts, however unsure the classifier is.

    Args:
        model: The classifier. One that abstains is also scored on the rows that it answers.
        examples: The labelled rows. If they have groups, each group is scored too.
    """
    labels = class_indices(model, examples.labels, examples.name)
    texts = examples.texts
    found = model.scores(texts, False) if isinstance(model, Model) else predict_all(model, texts)
    predicted = found.argmax(axis=1)
    if isinstance(model, Model):  # a text with nothing left gets no class
        predicted[[not text for text in model.cleaned(texts)]] = -1
    scores = class_scores(labels, predicted, model.labels)
    if examples.groups:
        scores |= group_scores(labels, predicted, model.labels, examples.groups)
    if isinstance(model, Model) and model.abstain_below:
        right = (predicted == labels)[
            model.is_answered(model.with_priors(found)) & (predicted >= 0)
        ]
        scores["answered"] = len(right) / len(labels)
        scores["accuracy_when_answered"] = float(right.mean()) if len(right) else None
    return scores
