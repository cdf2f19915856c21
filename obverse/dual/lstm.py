"""The LSTM predictor of RCDA (Chen et al. 2021), which Xin et al. reuse."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from obverse.data.vocabulary import PADDING, UNKNOWN, Sentence, Vocabulary
from obverse.encoding.batches import token_batches
from obverse.training import Adam, Curve, seeded, shuffled_batches, train

if TYPE_CHECKING:
    from obverse.settings import PredictorSettings

Labelled = tuple[Sequence[Sentence], NDArray[np.int64]]

_WORDS_IN_A_PREDICTION_BATCH = 4096


class LstmNetwork(nn.Module):
    """One forward layer over random embeddings, read at the last real word."""

    def __init__(self, words: int, classes: int, size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, size, sparse=True)
        nn.init.uniform_(self.embedding.weight, -0.05, 0.05)
        # Training has no unknown words, so this row is never learned and should say nothing.
        nn.init.zeros_(self.embedding.weight[UNKNOWN])
        self.drop_words = nn.Dropout(0.4)
        self.lstm = nn.LSTM(size, size, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(size, classes))

    def forward(self, words: Tensor) -> Tensor:
        states, _ = self.lstm(self.drop_words(self.embedding(words)))
        last = (words != PADDING).sum(dim=1) - 1
        return self.head(states[torch.arange(len(words)), last])


class LstmPredictor:
    """Keeps the epoch that is most accurate on the development set."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        classes: int,
        settings: "PredictorSettings",
        seed: int,
        device: str = "cpu",
    ) -> None:
        self.vocabulary, self.classes, self.settings = vocabulary, classes, settings
        self.seed, self.device = seed, device
        with seeded(seed):
            self.network = LstmNetwork(len(vocabulary), classes, settings.size).to(device)

    def fit(self, training: Labelled, dev: Labelled, checkpoint: Path | None = None) -> Curve:
        """Train, and return each epoch's loss and development accuracy."""
        (sentences, labels), settings = training, self.settings
        optimiser = Adam(self.network, settings.learning_rate, settings.learning_rate)

        def epoch(_: int, rng: np.random.Generator) -> dict[str, float]:
            total = 0.0
            for batch in shuffled_batches(list(map(len, sentences)), settings.batch_size, rng):
                logits = self._logits([sentences[row] for row in batch])
                wanted = torch.as_tensor(labels[batch], device=self.device)
                loss = nn.functional.cross_entropy(logits, wanted)
                optimiser.step(loss)
                total += loss.item() * len(batch)
            right = self.predict_proba(dev[0]).argmax(axis=1) == dev[1]
            return {"loss": total / len(sentences), "dev_accuracy": 100 * float(right.mean())}

        return train(
            self.network,
            optimiser,
            epoch,
            settings.epochs,
            self.seed,
            "Training an LSTM",
            checkpoint,
            keep_best="dev_accuracy",
        )

    @torch.no_grad()
    def predict_proba(self, sentences: Sequence[Sentence]) -> NDArray[np.float32]:
        """One row of class probabilities a sentence."""
        self.network.eval()
        probabilities = np.empty((len(sentences), self.classes), np.float32)
        for batch in token_batches(list(map(len, sentences)), _WORDS_IN_A_PREDICTION_BATCH):
            logits = self._logits([sentences[row] for row in batch])
            probabilities[batch] = logits.softmax(dim=-1).cpu().numpy()
        return probabilities

    def _logits(self, sentences: Sequence[Sentence]) -> Tensor:
        return self.network(self.vocabulary.encode(sentences).to(self.device))
