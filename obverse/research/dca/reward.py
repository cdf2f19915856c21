"""The dual discriminator, which rewards a generator for sentences of the opposite label."""

import torch
from torch import Tensor
from torch.nn import functional

from obverse.research.dca.predictors.lstm import LstmNetwork
from obverse.training import Adam


def reward(on_original: Tensor, on_antonymous: Tensor, labels: Tensor, alpha: float) -> Tensor:
    """Equation 8: α p_ant(s̄|a) + (1 − α)(1 − p_ori(s|a)). A neutral sentence should stay so."""
    mirrored = on_original.shape[-1] - 1 - labels
    stays = on_original.gather(-1, labels[..., None])[..., 0]
    arrives = on_antonymous.gather(-1, mirrored[..., None])[..., 0]
    return alpha * arrives + (1 - alpha) * torch.where(mirrored == labels, stays, 1 - stays)


def advantages(rewards: Tensor) -> Tensor:
    """How far each of a sentence's M samples is above their mean, and 0 for the others."""
    return (rewards - rewards.mean(dim=-1, keepdim=True)).clamp_min(0).detach()


class Discriminator:
    """C_o, which is trained and stays frozen, and C_a, which learns along with the generator."""

    def __init__(self, original: LstmNetwork, antonymous: LstmNetwork, rate: float) -> None:
        self.original, self.antonymous = original.requires_grad_(False).eval(), antonymous
        self.optimiser = Adam(antonymous, rate, rate)

    @torch.no_grad()
    def rewards(self, samples: Tensor, labels: Tensor, alpha: float) -> Tensor:
        """The reward of each sample in (batch, M, words)."""
        flat = samples.flatten(0, 1)
        on_original = self.original(flat).softmax(dim=-1)
        on_antonymous = self.antonymous.eval()(flat).softmax(dim=-1) if alpha else on_original
        repeated = labels.repeat_interleave(samples.shape[1])
        return reward(on_original, on_antonymous, repeated, alpha).view(samples.shape[:2])

    def teach(self, generated: Tensor, labels: Tensor) -> None:
        """One step of C_a, toward the opposites of the originals' labels."""
        logits = self.antonymous.train()(generated)
        self.optimiser.step(functional.cross_entropy(logits, logits.shape[-1] - 1 - labels))
