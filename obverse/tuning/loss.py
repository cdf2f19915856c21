"""The loss of a cure, which is the same whichever layers are tuned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from obverse.evaluation.predictions import predict_all
from obverse.evaluation.scorer import Scorer
from obverse.records import Record
from obverse.tuning.lessons import NO_LABEL, Lesson

# Chosen on development rows; docs/cure.md has the reasons.
_PAIRING, _OLD_SHARE = 0.5, 0.5


class Batch(NamedTuple):
    """Lessons as arrays.

    Attributes:
        texts: The distinct texts that the network must read.
        first: The place among them of each lesson's text.
        twin: That of its twin, or of its text again if it has none.
        targets: The probabilities that its text should get. They are all 0 if it has no label.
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
        """The summed loss, from the `logits` of `texts`.

        It is the cross-entropy of each text, plus a penalty on how far its logits are from its
        twin's: counterfactual logit pairing (Garg et al. 2019). That grows only linearly with a
        large gap, or else a very sure model would meet it by giving every text the same logits.
        """
        first, twin, targets, weights = (part.to(logits.device) for part in self[1:])
        variance = (logits[first] - logits[twin]).var(dim=1, correction=0)
        disagreement = 2 * ((1 + variance).sqrt() - 1)
        error = cross_entropy(logits[first], targets.to(logits.dtype), reduction="none")
        return (weights * (error + _PAIRING * disagreement)).sum()


def targets_of(lessons: Sequence[Lesson], old: Scorer, places: NDArray[np.int64]) -> Tensor:
    """The probabilities that each lesson's text should get.

    For a training row that the old model gets right, they are halfway between its label and that
    model's answer, which guards against forgetting (focal distillation, Yan et al. 2021).

    Args:
        lessons: The lessons.
        old: The model as it was.
        places: For each class of the file, its place among the model's.
    """
    labels = np.array([one.label for one in lessons])
    targets = np.eye(len(old.labels))[places[labels]] * (labels != NO_LABEL)[:, None]
    rows = np.flatnonzero([bool(one.row) for one in lessons])
    answers = predict_all(old, [lessons[at].row for at in rows.tolist()])
    right = answers.argmax(axis=1) == places[labels[rows]]
    targets[rows[right]] += _OLD_SHARE * (answers[right] - targets[rows[right]])
    return torch.as_tensor(targets, dtype=torch.float32)
