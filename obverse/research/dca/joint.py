"""DCA's joint training (Xin et al. 2024, equations 9 to 11)."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from obverse.research.dca.diffusion.denoiser import Denoiser
from obverse.research.dca.diffusion.generator import Draw, Generator
from obverse.research.dca.diffusion.loss import denoise
from obverse.research.dca.predictors.lstm import LstmNetwork
from obverse.research.dca.predictors.predictor import Labelled
from obverse.research.dca.reward import Discriminator, advantages
from obverse.research.dca.vocabulary import PADDING
from obverse.research.settings.diffusion import JointSettings
from obverse.torch_training import Adam, Curve, share_done, shuffled_batches, train, warm_then_cool


def policy_loss(generator: Generator, source: Tensor, samples: Tensor, advantage: Tensor) -> Tensor:
    """The policy-gradient loss of Xin et al.'s equation 9.

    A diffusion sampler's −log P is intractable, so each sample's denoising error stands in for it.

    Args:
        generator: The generator that drew the samples.
        source: The originals' word indices, as (batch, words).
        samples: M rewritings of each, as (batch, M, words).
        advantage: Each sample's weight, from `advantages`, as (batch, M).
    """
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
    """Xin et al.'s equation 10: the prediction must be nearer the paradigm than the original is.

    Discrete words pass no gradient, so the prediction is read as a mixture of this batch's words.

    Args:
        denoiser: Its embeddings turn the prediction into that mixture.
        reader: The frozen LSTM in whose last state the distances are measured.
        predicted: The predicted clean embeddings, x̂_0.
        source: The originals' word indices.
        paradigm: Their paradigms' word indices.
        margin: ε, by how much the prediction must be nearer.
    """
    real, batch_words = source != PADDING, torch.cat([source, paradigm]).unique()
    mixture = (predicted @ denoiser.embedding(batch_words).detach().T).softmax(dim=-1)
    embedded = (
        reader.embedding(paradigm),
        mixture @ reader.embedding(batch_words),
        reader.embedding(source),
    )
    # cuDNN has no backward pass for an LSTM in evaluation mode.
    with torch.backends.cudnn.flags(enabled=False):
        anchor, near, far = (functional.normalize(reader.read(one, real)) for one in embedded)
    return functional.triplet_margin_loss(anchor, near, far, margin)


def train_jointly(
    generator: Generator,
    discriminator: Discriminator,
    draw: Draw,
    training: Labelled,
    settings: JointSettings,
    checkpoint: Path | None = None,
) -> Curve:
    """Minimise Xin et al.'s equation 11: the diffusion, triplet and policy losses together.

    Steps of the generator alternate with steps of the discriminator's C_a. The reward's α rises
    from 0 to 1 over the training.

    Args:
        generator: A generator that `Generator.fit` has trained. It is changed in place.
        discriminator: Rewards the generator's samples.
        draw: Turns a batch of word indices into paradigms.
        training: The training sentences and their labels.
        settings: The schedule and the losses' weights.
        checkpoint: A file to save to and resume from.
    """
    (sentences, labels), denoiser = training, generator.denoiser
    optimiser = Adam(denoiser, settings.learning_rate)

    def losses(source: Tensor, batch_labels: Tensor, alpha: float) -> dict[str, Tensor]:
        paradigm, steps = draw(source), generator.draw_steps(len(source))
        result = denoise(denoiser, source, paradigm, steps, generator.settings.swap_weight)
        terms = {"diffusion": result.loss}
        if settings.triplet_weight:
            reader, predicted = discriminator.original, result.predicted
            triplet = triplet_loss(denoiser, reader, predicted, source, paradigm, settings.margin)
            terms["triplet"] = settings.triplet_weight * triplet
        if settings.reward_weight:
            samples = generator.sample(source, settings.samples, settings.sampling_steps)
            advantage = advantages(discriminator.rewards(samples, batch_labels, alpha))
            policy = policy_loss(generator, source, samples, advantage)
            terms["policy"] = settings.reward_weight * policy
            discriminator.teach(samples[:, 0], batch_labels)
        return terms

    def epoch(index: int, rng: np.random.Generator) -> dict[str, float]:
        batches = shuffled_batches(list(map(len, sentences)), settings.batch_size, rng)
        batches = batches[: max(1, round(settings.share * len(batches)))]
        means: dict[str, float] = {}
        for number, batch in enumerate(batches):
            done = share_done(index, settings.epochs, number, len(batches))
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
