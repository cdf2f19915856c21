"""The training objective."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from obverse.research.dca.diffusion.denoiser import Denoiser
from obverse.research.dca.diffusion.schedule import add_noise
from obverse.research.dca.vocabulary import PADDING


class Denoised(NamedTuple):
    """The loss, x̂_0, and each word's squared error and weight."""

    loss: Tensor
    predicted: Tensor
    errors: Tensor
    weights: Tensor


def denoise(
    denoiser: Denoiser, source: Tensor, target: Tensor, steps: Tensor, swap_weight: float = 1.0
) -> Denoised:
    """Xin et al.'s equation 6, as means over the words: denoising, prior and rounding.

    Words that the target swaps count `swap_weight` times in the first. The other two move only
    the embeddings, so they are left out while those are fixed.
    """
    embedded = denoiser.embedding(target)
    clean = embedded + (1 - denoiser.alpha_bar[1]).sqrt() * torch.randn_like(embedded)
    noisy = add_noise(clean, denoiser.alpha_bar[steps, None, None])
    wanted = torch.where(steps[:, None, None] == 1, embedded, clean)
    predicted = denoiser(noisy, steps, source)
    errors = (predicted - wanted).square().mean(dim=-1)
    real = target != PADDING
    weights = real * torch.where(target == source, 1.0, swap_weight)
    loss = (weights * errors).sum() / weights.sum()
    if denoiser.embedding.weight.requires_grad:
        prior = denoiser.alpha_bar[-1] * clean[real].square().mean()
        loss = loss + prior + rounding_loss(denoiser, clean[real], target[real])
    return Denoised(loss, predicted, errors, weights)


def diffusion_loss(
    denoiser: Denoiser, source: Tensor, target: Tensor, steps: Tensor, swap_weight: float = 1.0
) -> Tensor:
    """The loss of `denoise` alone."""
    return denoise(denoiser, source, target, steps, swap_weight).loss


def rounding_loss(denoiser: Denoiser, clean: Tensor, words: Tensor) -> Tensor:
    """Cross-entropy through a head tied to the embeddings, over the words of this batch."""
    rivals, places = words.unique(return_inverse=True)
    return functional.cross_entropy(clean @ denoiser.embedding(rivals).T, places)
