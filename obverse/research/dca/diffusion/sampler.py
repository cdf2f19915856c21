"""DDIM sampling in a few steps, snapped to the nearest word at each."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from obverse.research.dca.diffusion.denoiser import Denoiser
from obverse.research.dca.vocabulary import PADDING

_ROWS_AT_ONCE = 256


def ddim_step(noisy: Tensor, clean: Tensor, alpha_bar: Tensor, next_alpha_bar: Tensor) -> Tensor:
    """x_t′ = √ᾱ_t′ x̂_0 + √(1 − ᾱ_t′) (x_t − √ᾱ_t x̂_0) / √(1 − ᾱ_t)  (Song et al. 2021)."""
    noise = (noisy - alpha_bar.sqrt() * clean) / (1 - alpha_bar).sqrt()
    return next_alpha_bar.sqrt() * clean + (1 - next_alpha_bar).sqrt() * noise


@torch.no_grad()
def word_radii(table: Tensor) -> Tensor:
    """Half the distance from each embedding to its nearest neighbour."""
    squares, nearest = table.square().sum(dim=1), []
    for start in range(0, len(table), _ROWS_AT_ONCE):
        gaps = torch.addmm(squares, table[start : start + _ROWS_AT_ONCE], table.T, alpha=-2)
        gaps.diagonal(start).fill_(torch.inf)
        nearest.append(gaps.amin(dim=1))
    return (torch.cat(nearest) + squares).clamp_min(0).sqrt() / 2


def snap(vectors: Tensor, guess: Tensor, table: Tensor, radii: Tensor) -> Tensor:
    """The nearest word to each vector. One within its guess's radius needs no search."""
    unsure = (vectors - table[guess]).norm(dim=-1) >= radii[guess]
    words = guess.clone()
    closeness = torch.addmm(table.square().sum(dim=1), vectors[unsure], table.T, beta=-0.5)
    words[unsure] = closeness.max(dim=-1).indices
    return words


def snap_among(vectors: Tensor, choices: Tensor, table: Tensor) -> Tensor:
    """The nearest of each vector's own few words, of which the first is no padding."""
    distances = (table[choices] - vectors[:, None]).square().sum(dim=-1)
    nearest = distances.masked_fill(choices == PADDING, torch.inf).argmin(dim=1, keepdim=True)
    return choices.gather(1, nearest)[:, 0]


@torch.no_grad()
def sample(
    denoiser: Denoiser,
    source: Tensor,
    noise: Tensor,
    steps: Sequence[int],
    radii: Tensor | None,
    candidates: Tensor | None = None,
) -> Tensor:
    """Word indices for each source, starting from `noise`. No label enters.

    With a table of `candidates`, a word can only stay or become one of its own.
    """
    table, real = denoiser.embedding.weight, source != PADDING
    noisy, words = noise, source.clone()
    for step, following in pairwise(steps):
        clean = denoiser(noisy, source.new_full((len(source),), step), source)[real]
        if candidates is not None:
            choices = torch.cat([source[real][:, None], candidates[source[real]]], dim=1)
            words[real] = snap_among(clean, choices, table)
        else:
            words[real] = snap(
                clean, words[real], table, table.new_zeros(len(table)) if radii is None else radii
            )
        noisy = ddim_step(noisy, table[words], *denoiser.alpha_bar[[step, following]])
    return words
