"""What the LSTM and BERT share: one way to train, to resume and to predict."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from obverse.encoding.batches import token_batches
from obverse.encoding.pretrained import mixed_precision
from obverse.research.dca.predictors.records import Records
from obverse.research.dca.vocabulary import Sentence
from obverse.research.settings.diffusion import Schedule
from obverse.torch_training import Adam, Curve, share_done, shuffled_batches, train

Labelled = tuple[Sequence[Sentence], NDArray[np.int64]]

_WORDS_IN_A_PREDICTION_BATCH = 2048


class Objective(nn.Module):
    """A predictor's training loss: cross-entropy, unless an adversarial baseline extends it.

    It is a module so that a subclass's weights and `optimisers` are checkpointed too.
    """

    optimisers: Sequence[Adam] = ()

    def forward(
        self, predictor: "Predictor", sentences: Sequence[Sentence], labels: Tensor
    ) -> Tensor:
        """The loss of `predictor` on a batch of `sentences` with these `labels`."""
        return nn.functional.cross_entropy(predictor.logits(sentences), labels)


class Predictor(ABC):
    """A neural sentence classifier. Subclasses supply the network.

    Args:
        classes: The number of classes.
        settings: The training schedule.
        seed: Seeds the training.
        device: Where it runs.

    Attributes:
        records: Set by `fit`, if it is given sentences to watch.
    """

    network: nn.Module
    records: Records
    title: str

    def __init__(self, classes: int, settings: Schedule, seed: int, device: str) -> None:
        self.classes, self.settings, self.seed, self.device = classes, settings, seed, device

    @abstractmethod
    def embed(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor]:
        """The embeddings (batch, tokens, size) of `sentences`, and a mask of the real tokens."""

    @abstractmethod
    def classify(self, embedded: Tensor, real: Tensor) -> Tensor:
        """The float32 logits, from `embedded` and the mask `real` as `embed` returns them."""

    def logits(self, sentences: Sequence[Sentence]) -> Tensor:
        """The float32 logits of `sentences`."""
        return self.classify(*self.embed(sentences))

    def pace(self, done: float) -> float:
        """The learning rate's multiplier when the fraction `done` of the training is over."""
        return 1.0

    def fit(
        self,
        training: Labelled,
        dev: Labelled,
        checkpoint: Path | None = None,
        copies: Sequence[Sequence[Sentence]] = (),
        objective: Objective | None = None,
        watched: Sequence[Sentence] = (),
    ) -> Curve:
        """Train, keep the epoch that is most accurate on `dev`, and return the curve.

        Args:
            training: The training sentences and their labels.
            dev: The development sentences and their labels.
            checkpoint: A file to save to and resume from.
            copies: Other versions of the training sentences. The epochs take them in turn.
            objective: The loss. By default, cross-entropy.
            watched: Sentences to predict into `records`, whenever an epoch is the best so far.
                They come without labels, and do not affect the training.
        """
        versions, labels, settings = [training[0], *copies], training[1], self.settings
        optimiser = Adam(self.network, settings.learning_rate)
        criterion = (objective or Objective()).to(self.device)
        saved = nn.ModuleList([self.network, criterion])
        if watched:
            self.records = Records(settings.epochs, len(watched), self.classes)
            saved.append(self.records)

        def epoch(index: int, rng: np.random.Generator) -> dict[str, float]:
            sentences, total = versions[index % len(versions)], 0.0
            batches = shuffled_batches(list(map(len, sentences)), settings.batch_size, rng)
            for number, batch in enumerate(batches):
                batch_labels = torch.as_tensor(labels[batch], device=self.device)
                with mixed_precision(self.device):
                    loss = criterion(self, [sentences[row] for row in batch], batch_labels)
                done = share_done(index, settings.epochs, number, len(batches))
                optimiser.step(loss, self.pace(done))
                total += loss.item() * len(batch)
            right = self.predict_proba(dev[0]).argmax(axis=1) == dev[1]
            dev_accuracy = 100 * float(right.mean())
            if watched:
                self.records.note(index, dev_accuracy, lambda: self.predict_proba(watched))
            return {"loss": total / len(sentences), "dev_accuracy": dev_accuracy}

        return train(
            saved,
            [optimiser, *criterion.optimisers],
            epoch,
            settings.epochs,
            self.seed,
            self.title,
            checkpoint,
            keep_best="dev_accuracy",
        )

    @torch.no_grad()
    def predict_proba(self, sentences: Sequence[Sentence]) -> NDArray[np.float32]:
        """A row of class probabilities for each of `sentences`."""
        self.network.eval()
        probabilities = np.empty((len(sentences), self.classes), np.float32)
        for batch in token_batches(list(map(len, sentences)), _WORDS_IN_A_PREDICTION_BATCH):
            with mixed_precision(self.device):
                logits = self.logits([sentences[row] for row in batch])
            probabilities[batch] = logits.softmax(dim=-1).cpu().numpy()
        return probabilities
