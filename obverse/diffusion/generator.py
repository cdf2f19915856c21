"""Sentences in, counterfactual sentences out."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from obverse.augment.paradigms import Lexicon, draw_paradigm
from obverse.data.vocabulary import Sentence, Vocabulary
from obverse.diffusion.denoiser import Denoiser
from obverse.diffusion.loss import diffusion_loss
from obverse.diffusion.sampler import sample, word_radii
from obverse.diffusion.schedule import draw_steps, sampling_steps
from obverse.encoding.batches import token_batches
from obverse.progress import progress
from obverse.training import Adam, Curve, seeded, shuffled_batches, train

if TYPE_CHECKING:
    from obverse.settings import GeneratorSettings

_WORDS_IN_A_SAMPLING_BATCH = 2048
_WARM_UP_SHARE = 0.05


class Generator:
    """Learns to turn a sentence into one of its paradigms. It never sees a label."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        max_words: int,
        settings: "GeneratorSettings",
        seed: int,
        device: str = "cpu",
    ) -> None:
        self.vocabulary, self.max_words, self.settings = vocabulary, max_words, settings
        self.seed, self.device = seed, device
        with seeded(seed):
            self.denoiser = Denoiser(len(vocabulary), max_words, settings).to(device)

    def fit(
        self, sentences: Sequence[Sentence], lexicon: Lexicon, checkpoint: Path | None = None
    ) -> Curve:
        """Train on fresh paradigms in every epoch."""
        settings = self.settings
        sentences = [sentence[: self.max_words] for sentence in sentences]
        optimiser = Adam(self.denoiser, settings.learning_rate, settings.embedding_learning_rate)

        def epoch(index: int, rng: np.random.Generator) -> dict[str, float]:
            batches = shuffled_batches(list(map(len, sentences)), settings.batch_size, rng)
            total = 0.0
            for number, batch in enumerate(batches):
                originals = [sentences[row] for row in batch]
                paradigms = [draw_paradigm(sentence, lexicon, rng) for sentence in originals]
                source, target = map(self._indices, (originals, paradigms))
                steps = draw_steps(
                    len(batch), settings.steps, settings.late_steps, settings.late_share
                ).to(self.device)
                loss = diffusion_loss(self.denoiser, source, target, steps, settings.swap_weight)
                done = (index + (number + 0.5) / len(batches)) / settings.epochs
                optimiser.step(loss, pace=min(done / _WARM_UP_SHARE, 1, 2 * (1 - done)))
                total += loss.item()
            return {"loss": total / len(batches)}

        title = "Training the generator"
        return train(self.denoiser, optimiser, epoch, settings.epochs, self.seed, title, checkpoint)

    def generate(self, sentences: Sequence[Sentence], sampling: int) -> list[list[str]]:
        """One seeded sample a sentence, in `sampling` steps. Words past `max_words` stay."""
        self.denoiser.eval()
        heads = [sentence[: self.max_words] for sentence in sentences]
        steps = sampling_steps(sampling, self.settings.steps)
        radii = word_radii(self.denoiser.embedding.weight)
        written = [list(sentence) for sentence in sentences]
        with seeded(self.seed), progress("Generating", len(heads), "sentences") as counter:
            for batch in token_batches(list(map(len, heads)), _WORDS_IN_A_SAMPLING_BATCH):
                source = self._indices([heads[row] for row in batch])
                noise = torch.randn(*source.shape, self.settings.embedding_size).to(self.device)
                samples = sample(self.denoiser, source, noise, steps, radii).tolist()
                for row, words in zip(batch, samples, strict=True):
                    written[row][: self.max_words] = self.vocabulary.decode(words, heads[row])
                counter.update(len(batch))
        return written

    def _indices(self, sentences: Sequence[Sentence]) -> torch.Tensor:
        return self.vocabulary.encode(sentences).to(self.device)
