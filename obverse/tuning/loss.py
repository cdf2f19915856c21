"""The loss of a cure, which is the same whichever layers are tuned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from obverse.evaluation.predictions import predict_all
from obverse.evaluation.scorer import Scorer
from obverse.io.questions import Questions
from obverse.records import Record
from obverse.tuning.lessons import Lesson

# Chosen on development rows; docs/cure.md has the reasons.
_PAIRING, _OLD_SHARE = 0.5, 0.5


class Batch(NamedTuple):
    """Lessons as arrays.

    Attributes:
        texts: The distinct texts that the network must read.
        first: The place among them of each lesson's text.
        twin: That of its twin, or of its text again if it has none.
        targets: For each question, the probabilities that its text should get, or else all 0.
        weights: How much it counts.
    """

    texts: list[Record]
    first: Tensor
    twin: Tensor
    targets: Tensor
    weights: Tensor

    @classmethod
    def of(cls, lessons: Sequence[Lesson], targets: Tensor) -> "Batch":
        """These `lessons`, with a row of `targets` for each."""
        places: dict[Record, int] = {}
        sides = [(one.text, one.twin or one.text) for one in lessons]
        found = [[places.setdefault(text, len(places)) for text in both] for both in sides]
        first, twin = torch.tensor(found).T
        weights = torch.tensor([one.weight for one in lessons])
        return cls(list(places), first, twin, targets, weights)

    def loss(self, logits: Tensor) -> Tensor:
        """The loss of all the lessons and questions, from the `logits` of `texts`, `by_question`.

        It is the cross-entropy of each text, plus a penalty on how far its logits are from its
        twin's: counterfactual logit pairing (Garg et al. 2019). That grows only linearly with a
        large gap, or else a very sure model would meet it by giving every text the same logits.
        """
        first, twin, targets, weights = (part.to(logits.device) for part in self[1:])
        variance = (logits[first] - logits[twin]).var(dim=2, correction=0)
        disagreement = 2 * ((1 + variance).sqrt() - 1)
        error = -(targets * logits[first].log_softmax(dim=2)).sum(dim=2)
        return weights @ (error + _PAIRING * disagreement).sum(dim=1)


def by_question(logits: Tensor, multi_label: bool) -> Tensor:
    """A network's `logits` as texts by questions by answers. If `multi_label`, each "no" has 0."""
    return pad(logits[..., None], (1, 0)) if multi_label else logits[:, None]


def targets_of(lessons: Sequence[Lesson], old: Scorer, questions: Questions) -> Tensor:
    """The probabilities that each lesson's text should get, for each question.

    For a training row that the old model gets right, they are halfway between its label and that
    model's answer, which guards against forgetting (focal distillation, Yan et al. 2021). Of a
    label that no lesson has, the old model's answer is all that is known, and so is kept.

    Args:
        lessons: The lessons.
        old: The model as it was.
        questions: What it answers, with its labels as the lessons spell them.
    """
    labelled = [at for at, one in enumerate(lessons) if one.label is not None]
    truth = questions.answers(questions.indices([lessons[at].label for at in labelled], "the rows"))
    rows = [at for at in labelled if lessons[at].row]
    said = np.stack(questions.split(predict_all(old, [lessons[at].row for at in rows])), axis=1)
    targets, is_taught = np.zeros((len(lessons), *said.shape[1:])), (truth != truth[0]).any(axis=0)
    targets[labelled] = np.eye(said.shape[2])[truth] * is_taught[:, None]
    is_right = said.argmax(axis=2) == targets[rows].argmax(axis=2)
    old_share = np.where(is_taught, _OLD_SHARE * is_right, 1)[..., None]
    targets[rows] += old_share * (said - targets[rows])
    return torch.as_tensor(targets, dtype=torch.float32)
