"""What `model.json` says of how a model was trained, and of how it did on held-out rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.scores import Answers, class_scores
from obverse.io.inputs import Inputs
from obverse.io.questions import NONE
from obverse.model.trained import Model
from obverse.spec import TrainSpec
from obverse.version import __version__


def given_facts(inputs: Inputs, spec: TrainSpec) -> dict[str, Any]:
    """The sizes of the `inputs`, and the choices of the `spec` that every format has held."""
    changing = len(inputs.pairs.usable) if inputs.pairs else 0
    return {
        "obverse": __version__,
        "rows": {str(label): count for label, count in inputs.training.counts.items()},
        "pairs": changing,
        "same_label_pairs": len(inputs.every_pair) - changing,
        **{name: getattr(spec, name) for name in ("class_weight", "balance_by", "prior", "seed")},
    }


def held_out_facts(
    model: Model,
    truth: Answers,
    said: Answers,
    scores: NDArray[np.float64] | None,
    plain: Answers | None,
) -> dict[str, Any]:
    """The held-out accuracies of a `model`. With many labels a row, each is the micro F1.

    Args:
        model: The model.
        truth: The training rows' answers.
        said: Those that it gave them when they were held out.
        scores: Its scores of them then, if it may abstain.
        plain: The answers of plain training, unless that is this model.
    """
    by_name = {"held_out_accuracy": said, "held_out_accuracy_without_cures": plain}
    if scores is not None:
        is_answered = model.is_answered(model.with_priors(scores))
        by_name["held_out_answered_rightly"] = np.where(is_answered[:, None], said, NONE)
    found = {
        name: class_scores(truth, answers, model.questions)
        for name, answers in by_name.items()
        if answers is not None
    }
    measure = "micro_f1" if model.multi_label else "accuracy"
    facts = {name: round(figures[measure], 4) for name, figures in found.items()}
    if model.multi_label:
        each = found["held_out_accuracy"]["classes"].items()
        facts["held_out_f1"] = {label: round(figures["f1"], 4) for label, figures in each}
    return facts
