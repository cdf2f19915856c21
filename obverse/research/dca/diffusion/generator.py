"""Trains the diffusion model, and samples counterfactual sentences from it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from obverse.encoding.batches import token_batches
from obverse.progress import progress
from obverse.research.dca.diffusion.denoiser import Denoiser
from obverse.research.dca.diffusion.loss import denoise
from obverse.research.dca.diffusion.sampler import sample, word_radii
from obverse.research.dca.diffusion.schedule import draw_steps, sampling_steps
from obverse.research.dca.paradigms.candidates import candidate_table, draw_uniformly
from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.vocabulary import Sentence, Vocabulary
from obverse.research.settings.diffusion import GeneratorSettings
from obverse.torch_training import (
    Adam,
    Curve,
    seeded,
    share_done,
    shuffled_batches,
    train,
    warm_then_cool,
)

Draw = Callable[[Tensor], Tensor]
"""Turns a batch of word indices into paradigms."""

_WORDS_IN_A_SAMPLING_BATCH = 2048


class Generator:
    """Learns to turn a sentence into one of its paradigms. It never sees a label.

    Args:
        vocabulary: The words that it reads and writes.
        lexicon: Each word's candidate substitutes.
        max_words: How many words of a sentence it rewrites.
        settings: The denoiser's sizes and training schedule.
        seed: Seeds the initial weights, the training and the sampling.
        device: Where it runs.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        lexicon: Lexicon,
        max_words: int,
        settings: GeneratorSettings,
        seed: int,
        device: str = "cpu",
    ) -> None:
        self.vocabulary, self.max_words, self.settings = vocabulary, max_words, settings
        self.seed, self.device = seed, device
        self.candidates = candidate_table(vocabulary, lexicon).to(device)
        with seeded(seed):
            self.denoiser = Denoiser(len(vocabulary), max_words, settings).to(device)

    def fit(
        self,
        sentences: Sequence[Sentence],
        checkpoint: Path | None = None,
        draw: Draw | None = None,
    ) -> Curve:
        """Train on paradigms that are drawn afresh in every epoch, and return the curve.

        Args:
            sentences: The training sentences.
            checkpoint: A file to save to and resume from.
            draw: Gives the paradigms. By default, every candidate is equally likely.
        """
        settings = self.settings
        sentences = [sentence[: self.max_words] for sentence in sentences]
        optimiser = Adam(self.denoiser, settings.learning_rate, settings.embedding_learning_rate)
        paradigm = draw or partial(draw_uniformly, self.candidates)

        def epoch(index: int, rng: np.random.Generator) -> dict[str, float]:
            batches = shuffled_batches(list(map(len, sentences)), settings.batch_size, rng)
            total = 0.0
            for number, batch in enumerate(batches):
                source = self.indices([sentences[row] for row in batch])
                target, steps = paradigm(source), self.draw_steps(len(batch))
                loss = denoise(self.denoiser, source, target, steps, settings.swap_weight).loss
                done = share_done(index, settings.epochs, number, len(batches))
                optimiser.step(loss, warm_then_cool(done))
                total += loss.item()
                del loss  # a CUDA graph cannot be recorded while an old autograd graph exists
            return {"loss": total / len(batches)}

        title = "Training the generator"
        with self.denoiser.stepping():
            return train(
                self.denoiser, optimiser, epoch, settings.epochs, self.seed, title, checkpoint
            )

    def generate(
        self, sentences: Sequence[Sentence], step_count: int, copy: int = 0
    ) -> list[list[str]]:
        """Sample one rewriting of each sentence. Words past `max_words` stay as they are.

        Args:
            sentences: The originals.
            step_count: The number of DDIM steps.
            copy: Seeds the noise, so that another number gives other samples.
        """
        truncated = [sentence[: self.max_words] for sentence in sentences]
        searching = self.settings.snap_to == "vocabulary"
        radii = word_radii(self.denoiser.embedding.weight) if searching else None
        written = [list(sentence) for sentence in sentences]
        with (
            seeded(self.seed, 0, copy),
            progress("Generating", len(truncated), "sentences") as counter,
        ):
            for batch in token_batches(list(map(len, truncated)), _WORDS_IN_A_SAMPLING_BATCH):
                source = self.indices([truncated[row] for row in batch])
                samples = self.sample(source, 1, step_count, radii)
                for row, words in zip(batch, samples[:, 0].tolist(), strict=True):
                    written[row][: self.max_words] = self.vocabulary.decode(words, truncated[row])
                counter.update(len(batch))
        return written

    def sample(
        self, source: Tensor, count: int, step_count: int, radii: Tensor | None = None
    ) -> Tensor:
        """Sample rewritings as word indices, in the shape (batch, count, words).

        Args:
            source: The originals' word indices, as (batch, words).
            count: The number of samples of each original.
            step_count: The number of DDIM steps.
            radii: From `word_radii`. They speed up the search, and do not change its result.
        """
        repeated = source.repeat_interleave(count, dim=0)
        noise = torch.randn(*repeated.shape, self.settings.embedding_size).to(self.device)
        steps = sampling_steps(step_count, self.settings.steps)
        candidates = self.candidates if self.settings.snap_to == "candidates" else None
        words = sample(self.denoiser.eval(), repeated, noise, steps, radii, candidates)
        return words.view(len(source), count, -1)

    def draw_steps(self, count: int) -> Tensor:
        """Draw a diffusion step t for each of `count` training sentences."""
        settings = self.settings
        steps = draw_steps(count, settings.steps, settings.late_steps, settings.late_share)
        return steps.to(self.device)

    def indices(self, sentences: Sequence[Sentence]) -> Tensor:
        """The padded word indices of `sentences`, on the generator's device."""
        return self.vocabulary.encode(sentences).to(self.device)
