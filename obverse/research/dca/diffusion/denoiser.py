"""The network that predicts clean word embeddings from noisy ones and the source sentence."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from obverse.hardware import wants_fast_cuda
from obverse.research.dca.diffusion.cuda_graphs import Stack, replayed
from obverse.research.dca.diffusion.schedule import sqrt_schedule
from obverse.research.dca.vocabulary import PADDING, SEPARATOR
from obverse.research.settings.diffusion import GeneratorSettings


class Denoiser(nn.Module):
    """A bidirectional transformer that reads the source and denoises the target.

    The source is never noised. In the paper's layout, the source, a separator and the target form
    one sequence. In the aligned layout, position i of the target also reads word i of the source,
    and a gate may copy that word.

    Args:
        words: The size of the vocabulary.
        max_words: The length of the longest sentence.
        settings: The sizes and the layout.
    """

    alpha_bar: Tensor

    def __init__(self, words: int, max_words: int, settings: GeneratorSettings) -> None:
        super().__init__()
        size, width = settings.embedding_size, settings.width
        self.aligned = settings.aligned
        self.register_buffer("alpha_bar", sqrt_schedule(settings.steps))
        self.embedding = nn.Embedding(words, size, sparse=True)
        with torch.no_grad():
            self.embedding.weight.mul_(size**0.5 / self.embedding.weight.norm(dim=1, keepdim=True))
        self.embedding.requires_grad_(settings.learn_embeddings)
        self.source = nn.Embedding(words, width, sparse=True)
        self.position = nn.Embedding(2 * max_words + 1, width)
        for table in (self.source, self.position):
            nn.init.normal_(table.weight, std=0.1)
        self.read = nn.Linear(size, width)
        self.time = nn.Sequential(nn.Linear(2, width), nn.SiLU(), nn.Linear(width, width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, settings.heads, settings.feedforward, 0.0, batch_first=True, norm_first=True
            )
            for _ in range(settings.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.write = nn.Linear(width, size)
        self.gate = nn.Linear(width, 1)
        self._replay: Callable[[Tensor, Tensor], Tensor] | None = None

    @contextmanager
    def stepping(self) -> Iterator[None]:
        """Use CUDA graphs in the block, if enabled. Each forward pass needs its backward pass."""
        replays = self.alpha_bar.is_cuda and wants_fast_cuda()
        self._replay = replayed(self.layers) if replays else None
        try:
            yield
        finally:
            self._replay = None

    def forward(self, noisy: Tensor, steps: Tensor, source: Tensor) -> Tensor:
        """Predict the target's clean embeddings, x̂_0.

        Args:
            noisy: The noised embeddings x_t, as (batch, words, size).
            steps: Each sentence's diffusion step t.
            source: The source's word indices, as (batch, words).
        """
        signal = self.alpha_bar[steps].sqrt()
        time = self.time(torch.stack([signal, signal.log() / 4], dim=-1))[:, None]
        # Noisier inputs are scaled down, so that pure noise does not drown out the source.
        target = self.read(noisy * signal[:, None, None] ** 0.5)
        length, padding = source.shape[1], source == PADDING
        positions = self.position.weight
        if self.aligned:
            states = target + self.source(source) + positions[:length]
        else:
            given = nn.functional.pad(source, (0, 1), value=SEPARATOR)
            half = len(positions) // 2
            given_places = torch.cat([positions[:length], positions[half, None]])
            target = target + positions[half + 1 :][:length]
            states = torch.cat([self.source(given) + given_places, target], dim=1)
            padding = torch.cat([given == PADDING, padding], dim=1)
        states = (self._replay or Stack(self.layers))(states + time, padding)
        states = self.norm(states[:, -length:].float())
        written = self.write(states)
        if not self.aligned:
            return written
        return torch.lerp(written, self.embedding(source), self.gate(states).sigmoid())
