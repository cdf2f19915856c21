"""RCDA (Chen et al. 2021): the substitution network learns from the discriminator's reward."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from obverse.research.dca.paradigms.substitution import Substituter
from obverse.research.dca.predictors.predictor import Labelled
from obverse.research.dca.reward import Discriminator, advantages
from obverse.torch_training import Adam, Curve, shuffled_batches, train


def reinforce(
    substituter: Substituter,
    discriminator: Discriminator,
    training: Labelled,
    checkpoint: Path | None = None,
) -> Curve:
    """Train the substitution network by policy gradient, on M sampled paradigms a sentence.

    Args:
        substituter: A network that `Substituter.fit` has trained. It is changed in place.
        discriminator: Rewards the samples. Its C_a learns from each likeliest paradigm.
        training: The training sentences and their labels.
        checkpoint: A file to save to and resume from.
    """
    (sentences, labels), settings = training, substituter.settings.reward
    network, device = substituter.network, substituter.device
    optimiser = Adam(network, settings.learning_rate)

    def epoch(index: int, rng: np.random.Generator) -> dict[str, float]:
        batches = shuffled_batches(list(map(len, sentences)), settings.batch_size, rng)
        alpha, total = float(index >= settings.alpha_after), 0.0
        for batch in batches:
            source = substituter.vocabulary.encode([sentences[row] for row in batch]).to(device)
            batch_labels = torch.as_tensor(labels[batch], device=device)
            samples, likelihood = network.train().sample(source, settings.samples)
            rewards = discriminator.rewards(samples, batch_labels, alpha)
            optimiser.step(-(advantages(rewards) * likelihood).mean())
            discriminator.teach(substituter.likeliest(source), batch_labels)
            total += rewards.mean().item()
        return {"reward": total / len(batches)}

    return train(
        nn.ModuleList([network, discriminator.antonymous]),
        [optimiser, discriminator.optimiser],
        epoch,
        settings.epochs,
        substituter.seed,
        "Rewarding the substitution network",
        checkpoint,
    )
