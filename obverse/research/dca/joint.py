"""DCA's joint training (Xin et al. 2024, equations 9 to 11)."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from obverse.research.dca.diffusion.denoiser import Denoiser
from obverse.research.dca.diffusion.generator import Generator
from obverse.research.dca.diffusion.loss import denoise
from obverse.research.dca.predictors.lstm import LstmNetwork
from obverse.research.dca.predictors.predictor import Labelled
from obverse.research.dca.reward import Discriminator, advantages
from obverse.research.dca.vocabulary import PADDING
from obverse.training import Adam, Curve, shuffled_batches, train, warm_then_cool

if TYPE_CHECKING:
    from obverse.settings.diffusion import JointSettings


def policy_loss(generator: Generator, source: Tensor, samples: Tensor, advantage: Tensor) -> Tensor:
    """Equation 9. A sampler's −log P is intractable, so the denoising error stands in for it."""
    rows, columns = advantage.nonzero(as_tuple=True)
    if not len(rows):
        return advantage.sum()
    steps, weight = generator.draw_steps(len(rows)), generator.settings.swap_weight
    result = denoise(generator.denoiser, source[rows], samples[rows, columns], steps, weight)
    errors = (result.weights * result.errors).sum(dim=1) / result.weights.sum(dim=1)
    return (advantage[rows, columns] * errors).sum() / advantage.numel()


def triplet_loss(
    denoiser: Denoiser,
    reader: LstmNetwork,
    predicted: Tensor,
    source: Tensor,
    paradigm: Tensor,
    margin: float,
) -> Tensor:
    """Equation 10: to the frozen `reader`, x̂_0 must be nearer the paradigm than the original is.

    Words pass no gradient, so it reads x̂_0 as a mixture of the words in this batch.
    """
    real, rivals = source != PADDING, torch.cat([source, paradigm]).unique()
    mixture = (predicted @ denoiser.embedding(rivals).detach().T).softmax(dim=-1)
    readings = (
        reader.embedding(paradigm),
        mixture @ reader.embedding(rivals),
        reader.embedding(source),
    )
    # cuDNN has no backward pass for an LSTM in evaluation mode.
    with torch.backends.cudnn.flags(enabled=False):
        anchor, near, far = (functional.normalize(reader.read(one, real)) for one in readings)
    return functional.triplet_margin_loss(anchor, near, far, margin)


def train_jointly(
    generator: Generator,
    discriminator: Discriminator,
    draw: Callable[[Tensor], Tensor],
    training: Labelled,
    settings: "JointSettings",
    checkpoint: Path | None = None,
) -> Curve:
    """Equation 11, alternating with steps of C_a. `draw` gives paradigms; α rises from 0 to 1."""
    (sentences, labels), denoiser = training, generator.denoiser
    optimiser = Adam(denoiser, settings.learning_rate, settings.learning_rate)

    def losses(source: Tensor, wanted: Tensor, alpha: float) -> dict[str, Tensor]:
        paradigm, steps = draw(source), generator.draw_steps(len(source))
        result = denoise(denoiser, source, paradigm, steps, generator.settings.swap_weight)
        terms = {"diffusion": result.loss}
        if settings.triplet_weight:
            terms["triplet"] = settings.triplet_weight * triplet_loss(
                denoiser,
                discriminator.original,
                result.predicted,
                source,
                paradigm,
                settings.margin,
            )
        if settings.reward_weight:
            samples = generator.sample(source, settings.samples, settings.sampling_steps)
            advantage = advantages(discriminator.rewards(samples, wanted, alpha))
            policy = policy_loss(generator, source, samples, advantage)
            terms["policy"] = settings.reward_weight * policy
            discriminator.teach(samples[:, 0], wanted)
        return terms

    def epoch(index: int, rng: np.random.Generator) -> dict[str, float]:
        batches = shuffled_batches(list(map(len, sentences)), settings.batch_size, rng)
        batches = batches[: max(1, round(settings.share * len(batches)))]
        means: dict[str, float] = {}
        for number, batch in enumerate(batches):
            done = (index + (number + 0.5) / len(batches)) / settings.epochs
            source = generator.indices([sentences[row] for row in batch])
            terms = losses(source, torch.as_tensor(labels[batch], device=source.device), done)
            optimiser.step(torch.stack(list(terms.values())).sum(), warm_then_cool(done))
            for name, term in terms.items():
                means[f"{name}_loss"] = means.get(f"{name}_loss", 0) + term.item() / len(batches)
        return means

    return train(
        nn.ModuleList([denoiser, discriminator.antonymous]),
        [optimiser, discriminator.optimiser],
        epoch,
        settings.epochs,
        generator.seed,
        "Training jointly",
        checkpoint,
    )
