"""The dual discriminator, which rewards a generator for sentences of the opposite label."""

import torch
from torch import Tensor
from torch.nn import functional

from obverse.research.dca.predictors.lstm import LstmNetwork
from obverse.torch_training import Adam


def reward(on_original: Tensor, on_antonymous: Tensor, labels: Tensor, alpha: float) -> Tensor:
    """Xin et al.'s equation 8: α p_ant(s̄|a) + (1 − α)(1 − p_ori(s|a)).

    Here a is a generated sentence, s its original's label and s̄ the opposite label. A neutral
    sentence should stay neutral, so for it the last factor is p_ori(s|a).

    Args:
        on_original: p_ori, the probabilities that C_o gives the generated sentences.
        on_antonymous: p_ant, those that C_a gives them.
        labels: s.
        alpha: α, from 0 to 1.
    """
    mirrored = on_original.shape[-1] - 1 - labels
    p_label = on_original.gather(-1, labels[..., None])[..., 0]
    p_opposite = on_antonymous.gather(-1, mirrored[..., None])[..., 0]
    return alpha * p_opposite + (1 - alpha) * torch.where(mirrored == labels, p_label, 1 - p_label)


def advantages(rewards: Tensor) -> Tensor:
    """How far each of `rewards` (batch, M) is above its row's mean, or 0 if it is not."""
    return (rewards - rewards.mean(dim=-1, keepdim=True)).clamp_min(0).detach()


class Discriminator:
    """The two classifiers that reward a generator.

    Args:
        original: C_o, already trained on the original sentences. It is frozen here.
        antonymous: C_a, which learns the generated sentences along with the generator.
        rate: C_a's learning rate.
    """

    def __init__(self, original: LstmNetwork, antonymous: LstmNetwork, rate: float) -> None:
        self.original, self.antonymous = original.requires_grad_(False).eval(), antonymous
        self.optimiser = Adam(antonymous, rate)

    @torch.no_grad()
    def rewards(self, samples: Tensor, labels: Tensor, alpha: float) -> Tensor:
        """The `reward` at `alpha` of `samples` (batch, M, words) whose originals have `labels`."""
        # A trained generator often repeats a sample, which need be read only once.
        distinct, places = samples.flatten(0, 1).unique(dim=0, return_inverse=True)

        def opinion(network: LstmNetwork, weight: float) -> Tensor:
            if not weight:
                return torch.zeros(len(places), network.classes, device=places.device)
            return network.eval()(distinct).softmax(dim=-1)[places]

        opinions = opinion(self.original, 1 - alpha), opinion(self.antonymous, alpha)
        repeated = labels.repeat_interleave(samples.shape[1])
        return reward(*opinions, repeated, alpha).view(samples.shape[:2])

    def teach(self, generated: Tensor, labels: Tensor) -> None:
        """Train C_a for one step, to give `generated` the opposites of the original `labels`."""
        logits = self.antonymous.train()(generated)
        self.optimiser.step(functional.cross_entropy(logits, logits.shape[-1] - 1 - labels))
