"""A reconstruction of KATG (Shen et al. 2022), from its abstract alone.

The abstract names the parts, and none of their equations. docs/dca.md says which choices are ours.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from obverse.research.dca.bidirectional import read_both_ways
from obverse.research.dca.predictors.predictor import Labelled, Objective, Predictor
from obverse.research.dca.vocabulary import Sentence
from obverse.research.settings.diffusion import KatgSettings
from obverse.torch_training import Adam, seeded

_SMOOTHING = 5.0  # imagined sentences with each word, so that a rare word is not called biased
_COUPLINGS = 2


def keyword_bias(training: Labelled, classes: int) -> NDArray[np.float64]:
    """For each sentence of `training`, how strongly its most biased word points to another class.

    A word's bias towards one of the `classes` is their pointwise mutual information, smoothed.
    """
    sentences, labels = training
    shares = np.bincount(labels, minlength=classes) / len(labels)
    counts = Counter(
        (word, label) for words, label in zip(*training, strict=True) for word in set(words)
    )

    def bias(word: str) -> NDArray[np.float64]:
        seen = np.array([counts[word, label] for label in range(classes)]) + _SMOOTHING * shares
        ratios = np.divide(seen / seen.sum(), shares, out=np.ones(classes), where=shares > 0)
        return np.log(ratios)

    biases = {word: bias(word) for word in {word for word, _ in counts}}
    strongest = np.array([np.max([biases[word] for word in words], axis=0) for words in sentences])
    strongest[np.arange(len(labels)), labels] = 0
    return strongest.max(axis=1)


class Flow(nn.Module):
    """An invertible map of affine couplings (Dinh et al. 2017), on vectors of length `size`."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.halves = [size // 2, size - size // 2]
        self.couplings = nn.ModuleList(
            nn.Sequential(
                nn.Linear(size // 2, size), nn.Tanh(), nn.Linear(size, 2 * self.halves[1])
            )
            for _ in range(_COUPLINGS)
        )

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The latent of each of `vectors`, and the log-determinant of the map there."""
        log_determinant = vectors.new_zeros(len(vectors))
        for coupling in self.couplings:
            kept, moved = vectors.split(self.halves, dim=1)
            log_scale, shift = coupling(kept).chunk(2, dim=1)
            log_scale = log_scale.tanh()
            vectors = torch.cat([moved * log_scale.exp() + shift, kept], dim=1)
            log_determinant = log_determinant + log_scale.sum(dim=1)
        return vectors, log_determinant


class _BiLstm(nn.Module):
    """A BiLSTM that gives a state for each embedded word, and their mean for each sentence."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.ahead = nn.LSTM(width, size, batch_first=True)
        self.back = nn.LSTM(width, size, batch_first=True)

    def forward(self, embedded: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        states = read_both_ways(self.ahead, self.back, self.norm(embedded), real) * real[..., None]
        return states, states.sum(dim=1) / real.sum(dim=1, keepdim=True)


class _Generator(nn.Module):
    """Blends each word of a sentence with words of its prior sentences, guided by their latent."""

    def __init__(self, width: int, size: int, mix: float) -> None:
        super().__init__()
        self.mix, self.reader, self.flow = mix, _BiLstm(width, size), Flow(2 * size)
        self.query, self.gate = nn.Linear(4 * size, 2 * size), nn.Linear(4 * size, 1)

    def forward(
        self, embedded: Tensor, real: Tensor, priors: Tensor, real_priors: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The blended embeddings, and the flow's negative log-likelihood, less a constant."""
        (states, _), (keys, means) = self.reader(embedded, real), self.reader(priors, real_priors)
        # Detached, as the reader could raise the likelihood by making all sentences alike.
        latents, log_determinant = self.flow(means.detach())
        flow_loss = (latents.square().sum(dim=1) / 2 - log_determinant).mean() / latents.shape[1]

        def by_sentence(rows: Tensor) -> Tensor:
            return rows.unflatten(0, (len(embedded), -1)).flatten(1, 2)

        latent = by_sentence(latents[:, None]).mean(dim=1, keepdim=True)
        guided = torch.cat([states, latent.expand_as(states)], dim=-1)
        borrowed = functional.scaled_dot_product_attention(
            self.query(guided),
            by_sentence(keys),
            by_sentence(priors),
            by_sentence(real_priors)[:, None],
            scale=1.0,
        )
        # The gate only spreads a fixed budget, or it would pass the discriminator by doing nothing.
        spread = self.gate(guided).masked_fill(~real[..., None], -torch.inf).softmax(dim=1)
        share = (self.mix * real.sum(dim=1)[:, None, None] * spread).clamp_max(1)
        return embedded + share * (borrowed - embedded), flow_loss


class KeywordAdversary(Objective):
    """KATG: a generator uses other sentences' biased words to mislead the predictor.

    Each sentence gets prior sentences of its own class, drawn by `keyword_bias`. The generator
    blends their words into its embeddings, so as to raise the predictor's loss and to pass a
    discriminator as real. The predictor learns the sentence and its blend, with the true label.

    Args:
        training: The training sentences and their labels, which supply the prior sentences.
        predictor: The predictor that will be trained. Only its sizes are read.
        settings: The generator's size, limits and learning rate.
        seed: Seeds the initial weights.
    """

    def __init__(
        self, training: Labelled, predictor: Predictor, settings: KatgSettings, seed: int
    ) -> None:
        super().__init__()
        self.sentences, self.priors = training[0], settings.priors
        # The small term lets a class with no biased word draw its priors uniformly.
        weights = keyword_bias(training, predictor.classes) + 1e-9
        own = training[1] == np.arange(predictor.classes)[:, None]
        self.chances = torch.from_numpy(weights * own)
        with seeded(seed, 0):
            width = predictor.embed(self.sentences[:1])[0].shape[-1]
            self.generator = _Generator(width, settings.size, settings.mix)
            self.discriminator = nn.ModuleList(
                [_BiLstm(width, settings.size), nn.Linear(2 * settings.size, 1)]
            )
        rate = settings.learning_rate
        self.optimisers = [Adam(self.generator, rate), Adam(self.discriminator, rate)]

    def draw_priors(self, labels: Tensor) -> list[Sentence]:
        """The prior sentences of each of `labels`, one label's after another's."""
        drawn = torch.multinomial(self.chances[labels.cpu()], self.priors, replacement=True)
        return [self.sentences[row] for row in drawn.flatten().tolist()]

    def forward(
        self, predictor: Predictor, sentences: Sequence[Sentence], labels: Tensor
    ) -> Tensor:
        embedded, real = predictor.embed(sentences)
        benign = embedded.detach()
        with torch.no_grad():
            priors = predictor.embed(self.draw_priors(labels))
        blended, flow_loss = self.generator(benign, real, *priors)
        misled = functional.cross_entropy(predictor.classify(blended, real), labels)
        self.optimisers[0].step(flow_loss - misled + self._discriminator_loss(blended, real, True))
        # That step left gradients in the generator's two opponents, which must not follow them.
        for opponent in (predictor.network, self.discriminator):
            opponent.zero_grad()
        blended = blended.detach()
        on_benign = self._discriminator_loss(benign, real, True)
        self.optimisers[1].step(on_benign + self._discriminator_loss(blended, real, False))
        both = torch.cat([embedded, embedded + (blended - benign)])
        logits = predictor.classify(both, real.repeat(2, 1))
        return functional.cross_entropy(logits, labels.repeat(2))

    def _discriminator_loss(self, embedded: Tensor, real: Tensor, is_benign: bool) -> Tensor:
        """The discriminator's cross-entropy, with `is_benign` as every sentence's label."""
        reader, head = self.discriminator
        logits = head(reader(embedded, real)[1]).float()
        return functional.softplus(-logits if is_benign else logits).mean()
