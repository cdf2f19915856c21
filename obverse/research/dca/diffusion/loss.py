"""The diffusion model's training loss."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from obverse.research.dca.diffusion.denoiser import Denoiser
from obverse.research.dca.diffusion.schedule import add_noise
from obverse.research.dca.vocabulary import PADDING


class Denoised(NamedTuple):
    """The result of one denoising pass.

    Attributes:
        loss: The scalar to minimise.
        predicted: The predicted clean embeddings, x̂_0.
        errors: Each word's mean squared error.
        weights: Each word's weight in the loss, which is 0 for padding.
    """

    loss: Tensor
    predicted: Tensor
    errors: Tensor
    weights: Tensor


def denoise(
    denoiser: Denoiser, source: Tensor, target: Tensor, steps: Tensor, swap_weight: float = 1.0
) -> Denoised:
    """Noise the target, denoise it, and compute equation 6 of Xin et al. (2024).

    Its three terms are means over the words: the denoising error, the prior and the rounding loss.
    The last two train only the embeddings, so they are left out while those are fixed.

    Args:
        denoiser: The network to train.
        source: The originals' word indices, as (batch, words).
        target: Their paradigms' word indices.
        steps: Each sentence's diffusion step t.
        swap_weight: The weight, in the denoising error, of words that differ from the source.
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


def rounding_loss(denoiser: Denoiser, clean: Tensor, words: Tensor) -> Tensor:
    """The rounding term of Xin et al.'s equation 6: the cross-entropy of recovering each word.

    Args:
        denoiser: Its embeddings serve as the output layer.
        clean: The vectors x_0, one row for each word.
        words: The index of each row's word. The softmax covers only these words.
    """
    batch_words, places = words.unique(return_inverse=True)
    return functional.cross_entropy(clean @ denoiser.embedding(batch_words).T, places)
