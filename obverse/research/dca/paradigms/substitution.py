"""The multi-label substitution network of RCDA (Chen et al. 2021), which writes paradigms."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from obverse.encoding.batches import token_batches
from obverse.research.dca.bidirectional import read_both_ways
from obverse.research.dca.paradigms.candidates import candidate_table, filled
from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.vocabulary import PADDING, Sentence, Vocabulary
from obverse.research.settings.diffusion import SubstitutionSettings
from obverse.torch_training import Adam, Curve, seeded, shuffled_batches, train

_WORDS_IN_A_BATCH = 4096
_PRIOR_LOGIT = -6.0  # few words are candidates of any one position


class WordContexts(nn.Module):
    """A bidirectional LSTM that gives a state for each word. Padding does not affect them.

    Args:
        words: The size of the vocabulary.
        size: The size of the embeddings, and of each direction's state.
    """

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, size, sparse=True)
        self.dropout = nn.Dropout(0.3)
        self.ahead = nn.LSTM(size, size, batch_first=True)
        self.back = nn.LSTM(size, size, batch_first=True)

    def forward(self, source: Tensor) -> Tensor:
        """The states (batch, words, 2 × size) of the word indices in `source`."""
        embedded = self.dropout(self.embedding(source))
        return read_both_ways(self.ahead, self.back, embedded, source != PADDING)


class SubstitutionNetwork(nn.Module):
    """Scores substitutes for each position. It computes only the logits that are needed.

    Args:
        table: From `candidate_table`.
        size: The size of the embeddings, and of each direction's state.
    """

    table: Tensor

    def __init__(self, table: Tensor, size: int) -> None:
        super().__init__()
        self.register_buffer("table", table)
        self.contexts = WordContexts(len(table), size)
        self.outputs = nn.Embedding(len(table), 2 * size, sparse=True)
        nn.init.normal_(self.outputs.weight, std=0.01)
        self.bias = nn.Parameter(torch.tensor(_PRIOR_LOGIT))

    def forward(self, source: Tensor) -> Tensor:
        """Xin et al.'s equation 2: log-probabilities of the candidates of each word in `source`."""
        candidates = self.table[source]
        logits = (self.outputs(candidates) @ self.contexts(source)[..., None])[..., 0]
        return logits.masked_fill(~filled(candidates), -torch.inf).log_softmax(dim=-1)

    def multi_label_loss(self, source: Tensor) -> Tensor:
        """The cross-entropy of Xin et al.'s equation 1, for the word indices in `source`.

        A position's positives are its own candidates, and its negatives the batch's other ones.
        """
        real = source != PADDING
        candidates = self.table[source[real]]
        batch_candidates, places = candidates.unique(return_inverse=True)
        logits = self.contexts(source)[real] @ self.outputs(batch_candidates).T + self.bias
        targets = torch.zeros_like(logits).scatter_(1, places, filled(candidates).float())
        total = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        return total / len(logits)

    def sample(self, source: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Sample `count` paradigms of each row of `source`.

        Returns:
            Their word indices (batch, count, words), and their log-probabilities (batch, count).
        """
        log_probabilities = self(source)
        uniform = torch.rand(len(source), count, *log_probabilities.shape[1:]).to(source.device)
        gumbel = -uniform.log().neg().log()
        slots = (log_probabilities.detach()[:, None] + gumbel).argmax(dim=-1).mT
        words = self.table[source].gather(-1, slots).mT
        return words, log_probabilities.gather(-1, slots).sum(dim=1)


class Substituter:
    """Trains a `SubstitutionNetwork`, and writes paradigms with it.

    `fit` ignores sentiment. Only the reward in `reinforce` teaches it to flip a label.

    Args:
        vocabulary: The words that it reads and writes.
        lexicon: Each word's candidate substitutes.
        settings: The network's size and training schedule.
        seed: Seeds the initial weights and the training.
        device: Where it runs.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        settings: SubstitutionSettings,
        seed: int,
        device: str = "cpu",
    ) -> None:
        self.vocabulary, self.settings, self.seed, self.device = vocabulary, settings, seed, device
        with seeded(seed):
            table = candidate_table(vocabulary, lexicon)
            self.network = SubstitutionNetwork(table, settings.size).to(device)

    def fit(self, sentences: Sequence[Sentence], checkpoint: Path | None = None) -> Curve:
        """Learn the candidates of each word in `sentences`, resuming from `checkpoint` if any."""
        settings = self.settings
        optimiser = Adam(self.network, settings.learning_rate)

        def epoch(_: int, rng: np.random.Generator) -> dict[str, float]:
            batches = shuffled_batches(list(map(len, sentences)), settings.batch_size, rng)
            total = 0.0
            for batch in batches:
                source = self.vocabulary.encode([sentences[row] for row in batch])
                loss = self.network.multi_label_loss(source.to(self.device))
                optimiser.step(loss)
                total += loss.item()
            return {"loss": total / len(batches)}

        title = "Training the substitution network"
        return train(self.network, optimiser, epoch, settings.epochs, self.seed, title, checkpoint)

    @torch.no_grad()
    def draw(self, source: Tensor) -> Tensor:
        """Sample one paradigm for each row of word indices in `source`."""
        return self.network.eval().sample(source, 1)[0][:, 0]

    @torch.no_grad()
    def likeliest(self, source: Tensor) -> Tensor:
        """The most probable paradigm for each row of word indices in `source`."""
        slots = self.network.eval()(source).argmax(dim=-1, keepdim=True)
        return self.network.table[source].gather(-1, slots)[..., 0]

    def generate(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """The most probable paradigm of each of `sentences`, as words."""
        written: list[list[str]] = [[] for _ in sentences]
        for batch in token_batches(list(map(len, sentences)), _WORDS_IN_A_BATCH):
            source = self.vocabulary.encode([sentences[row] for row in batch]).to(self.device)
            for row, words in zip(batch, self.likeliest(source).tolist(), strict=True):
                written[row] = self.vocabulary.decode(words, sentences[row])
        return written
