"""The LSTM predictor of RCDA (Chen et al. 2021), which Xin et al. reuse."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from obverse.research.dca.bidirectional import read_ahead
from obverse.research.dca.predictors.predictor import Predictor
from obverse.research.dca.vocabulary import PADDING, UNKNOWN, Sentence, Vocabulary
from obverse.research.settings.diffusion import PredictorSettings
from obverse.torch_training import seeded


class LstmNetwork(nn.Module):
    """A one-layer LSTM over randomly initialised embeddings, which classifies its last state.

    Args:
        words: The size of the vocabulary.
        classes: The number of classes.
        size: The size of the embeddings and of the state.
        rcda_embeddings: As in `PredictorSettings`.
    """

    def __init__(self, words: int, classes: int, size: int, rcda_embeddings: bool) -> None:
        super().__init__()
        self.classes = classes
        self.embedding = nn.Embedding(words, size, sparse=not rcda_embeddings)
        if not rcda_embeddings:
            nn.init.uniform_(self.embedding.weight, -0.05, 0.05)
        # Training has no unknown words, so this row is never learned. Zeros keep it neutral.
        nn.init.zeros_(self.embedding.weight[UNKNOWN])
        self.drop_words = nn.Dropout(0.4)
        self.lstm = nn.LSTM(size, size, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(size, classes))

    def forward(self, words: Tensor) -> Tensor:
        """The logits of each row of word indices in `words`."""
        return self.head(self.read(self.drop_words(self.embedding(words)), words != PADDING))

    def read(self, embedded: Tensor, real: Tensor) -> Tensor:
        """The state at the last word of each `embedded` sentence. `real` is false on padding."""
        states = read_ahead(self.lstm, embedded)
        return states[torch.arange(len(real)), real.sum(dim=1) - 1]


class LstmPredictor(Predictor):
    """An LSTM classifier that is trained from scratch.

    Args:
        vocabulary: The words that it reads.
        classes: The number of classes.
        settings: Its size and training schedule.
        seed: Seeds the initial weights and the training.
        device: Where it runs.
    """

    network: LstmNetwork
    title = "Training an LSTM"

    def __init__(
        self,
        vocabulary: Vocabulary,
        classes: int,
        settings: PredictorSettings,
        seed: int,
        device: str = "cpu",
    ) -> None:
        super().__init__(classes, settings, seed, device)
        self.vocabulary = vocabulary
        with seeded(seed):
            network = LstmNetwork(len(vocabulary), classes, settings.size, settings.rcda_embeddings)
        self.network = network.to(device)

    def embed(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor]:
        words = self.vocabulary.encode(sentences).to(self.device)
        return self.network.drop_words(self.network.embedding(words)), words != PADDING

    def classify(self, embedded: Tensor, real: Tensor) -> Tensor:
        return self.network.head(self.network.read(embedded, real)).float()
