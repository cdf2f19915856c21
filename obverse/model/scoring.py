"""A classifier's scores on labelled examples."""

from dataclasses import replace
from typing import Any

from obverse.evaluation.predictions import classes_in_file, predict_all
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.evaluation.scores import class_scores, group_scores
from obverse.io.examples import Examples
from obverse.io.questions import NONE
from obverse.model.trained import Model


def score(model: Scorer, examples: Examples) -> dict[str, Any]:
    """What `evaluate --json` prints. Every row counts, however unsure the classifier is.

    Args:
        model: The classifier. One that abstains is also scored on the rows that it answers.
        examples: The labelled rows. If they have groups, each group is scored too.
    """
    texts, questions = examples.texts, questions_of(model)
    in_file = replace(questions, labels=classes_in_file(model, examples.counts, examples.name))
    truth = examples.answers(in_file)
    found = model.scores(texts, False) if isinstance(model, Model) else predict_all(model, texts)
    decided = questions.decide(found)
    if isinstance(model, Model):  # a text with nothing left gets no class
        decided[[not text for text in model.cleaned(texts)]] = NONE
    scores = class_scores(truth, decided, questions)
    if examples.groups:
        scores |= group_scores(truth, decided, questions, examples.groups)
    if isinstance(model, Model) and model.abstain_below:
        is_answered = model.is_answered(model.with_priors(found)) & (decided[:, 0] != NONE)
        right = (decided == truth).all(axis=1)[is_answered]
        scores["answered"] = len(right) / len(texts)
        scores["accuracy_when_answered"] = float(right.mean()) if len(right) else None
    return scores
