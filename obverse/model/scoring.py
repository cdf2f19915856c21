"""A model's scores on labelled examples."""

from typing import Any

import numpy as np

from obverse.evaluation.scores import class_scores, group_scores
from obverse.io.examples import Examples
from obverse.io.labels import label_indices
from obverse.model.trained import Model


def score(model: Model, examples: Examples) -> dict[str, Any]:
    """Every row counts, however unsure. A model that abstains is also scored on what it answers."""
    labels = np.array(label_indices(examples.labels, model.labels, examples.name))
    probabilities = model.probabilities(examples.texts)
    predicted = probabilities.argmax(axis=1)
    scores = class_scores(labels, predicted, model.labels)
    if examples.groups:
        scores |= group_scores(labels, predicted, model.labels, examples.groups)
    if model.abstain_below:
        right = (predicted == labels)[probabilities.max(axis=1) >= model.abstain_below]
        scores["answered"] = len(right) / len(labels)
        scores["accuracy_when_answered"] = float(right.mean()) if len(right) else None
    return scores
