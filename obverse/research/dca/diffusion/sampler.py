"""DDIM sampling in a few steps. Each step rounds ("snaps") its prediction to the nearest word."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

from obverse.research.dca.diffusion.denoiser import Denoiser
from obverse.research.dca.vocabulary import PADDING

_ROWS_AT_ONCE = 256


def ddim_step(noisy: Tensor, clean: Tensor, alpha_bar: Tensor, next_alpha_bar: Tensor) -> Tensor:
    """One deterministic DDIM step from t to t′ (Song et al. 2021, equation 12 with σ = 0).

    x_t′ = √ᾱ_t′ x̂_0 + √(1 − ᾱ_t′) (x_t − √ᾱ_t x̂_0) / √(1 − ᾱ_t)

    Args:
        noisy: x_t.
        clean: The prediction x̂_0.
        alpha_bar: ᾱ_t.
        next_alpha_bar: ᾱ_t′.
    """
    noise = (noisy - alpha_bar.sqrt() * clean) / (1 - alpha_bar).sqrt()
    return next_alpha_bar.sqrt() * clean + (1 - next_alpha_bar).sqrt() * noise


@torch.no_grad()
def word_radii(table: Tensor) -> Tensor:
    """Half the distance from each embedding in `table` to its nearest neighbour."""
    squares, nearest = table.square().sum(dim=1), []
    for start in range(0, len(table), _ROWS_AT_ONCE):
        gaps = torch.addmm(squares, table[start : start + _ROWS_AT_ONCE], table.T, alpha=-2)
        gaps.diagonal(start).fill_(torch.inf)
        nearest.append(gaps.amin(dim=1))
    return (torch.cat(nearest) + squares).clamp_min(0).sqrt() / 2


def snap(vectors: Tensor, guess: Tensor, table: Tensor, radii: Tensor) -> Tensor:
    """The index of the nearest word to each vector.

    Args:
        vectors: The predicted embeddings, one a row.
        guess: A likely word for each. A vector within that word's radius needs no search.
        table: The embeddings of all words.
        radii: From `word_radii`.
    """
    unsure = (vectors - table[guess]).norm(dim=-1) >= radii[guess]
    words = guess.clone()
    closeness = torch.addmm(table.square().sum(dim=1), vectors[unsure], table.T, beta=-0.5)
    words[unsure] = closeness.max(dim=-1).indices
    return words


def snap_among(vectors: Tensor, choices: Tensor, table: Tensor) -> Tensor:
    """The index of the nearest word to each vector, among a few choices of its own.

    Args:
        vectors: The predicted embeddings, one a row.
        choices: A padded row of word indices for each vector. The first must be a real word.
        table: The embeddings of all words.
    """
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
    candidates: Tensor | None,
) -> Tensor:
    """Denoise pure noise into the word indices of a rewriting of each source.

    Args:
        denoiser: The trained network.
        source: The originals' word indices, as (batch, words).
        noise: The starting point x_T, as (batch, words, size).
        steps: The diffusion steps to visit, from `sampling_steps`.
        radii: From `word_radii`, or None to search the whole vocabulary for every word.
        candidates: From `candidate_table`. With it, a word can only stay or become one of its
            candidates.
    """
    table, real = denoiser.embedding.weight, source != PADDING
    radii = table.new_zeros(len(table)) if radii is None else radii
    noisy, words = noise, source.clone()
    for step, following in pairwise(steps):
        clean = denoiser(noisy, source.new_full((len(source),), step), source)[real]
        if candidates is not None:
            choices = torch.cat([source[real][:, None], candidates[source[real]]], dim=1)
            words[real] = snap_among(clean, choices, table)
        else:
            words[real] = snap(clean, words[real], table, radii)
        noisy = ddim_step(noisy, table[words], *denoiser.alpha_bar[[step, following]])
    return words
