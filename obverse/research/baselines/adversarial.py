"""The baselines that train against an adversary: VAT and LexicalAT."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.paradigms.substitution import WordContexts
from obverse.research.dca.predictors.predictor import Objective, Predictor
from obverse.research.dca.vocabulary import PADDING, Sentence, Vocabulary
from obverse.settings.dca_methods import RELATIONS
from obverse.training import Adam, seeded

if TYPE_CHECKING:
    from obverse.settings.diffusion import LexicalSettings

_PROBE_NORM = 0.1
_MEMORY = 0.9


def _scaled(direction: Tensor, real: Tensor, norm: float) -> Tensor:
    """Each sentence's direction at this length, with nothing on the padding."""
    flat = (direction * real[..., None]).flatten(1)
    return norm * functional.normalize(flat, eps=1e-30).view_as(direction)


class VirtualAdversary(Objective):
    """Miyato et al. (2017): the prediction must not move under the worst small perturbation."""

    def __init__(self, norm: float) -> None:
        super().__init__()
        self.norm = norm

    def forward(
        self, predictor: Predictor, sentences: Sequence[Sentence], labels: Tensor
    ) -> Tensor:
        embedded, real = predictor.embed(sentences)
        logits = predictor.classify(embedded, real)
        clean = logits.detach().softmax(dim=-1)

        def divergence(perturbed: Tensor) -> Tensor:
            moved = predictor.classify(perturbed, real).log_softmax(dim=-1)
            return functional.kl_div(moved, clean, reduction="batchmean")

        probe = _scaled(torch.randn_like(embedded), real, _PROBE_NORM).requires_grad_()
        [worst] = torch.autograd.grad(divergence(embedded.detach() + probe), probe)
        penalty = divergence(embedded + _scaled(worst, real, self.norm))
        return functional.cross_entropy(logits, labels) + penalty


class LexicalAdversary(Objective):
    """Xu et al. (2019): a policy swaps words for WordNet relatives, so as to mislead.

    The classifier warms up alone, then the policy. After that every other batch is perturbed.
    """

    steps: Tensor
    baseline: Tensor

    def __init__(
        self,
        vocabulary: Vocabulary,
        relatives: Mapping[str, Lexicon],
        settings: "LexicalSettings",
        seed: int,
    ) -> None:
        super().__init__()
        self.vocabulary, self.warm_up = vocabulary, settings.warm_up_steps
        self.relatives = [{}, *(relatives[name] for name in RELATIONS)]
        with seeded(seed, 0):
            self.policy = nn.Sequential(
                WordContexts(len(vocabulary), settings.size),
                nn.Linear(2 * settings.size, len(self.relatives)),
            )
        self.register_buffer("steps", torch.tensor(0))
        self.register_buffer("baseline", torch.tensor(0.0))
        self.optimisers = [Adam(self.policy, settings.learning_rate, settings.learning_rate)]

    def forward(
        self, predictor: Predictor, sentences: Sequence[Sentence], labels: Tensor
    ) -> Tensor:
        self.steps += 1
        teaching = self.steps > 2 * self.warm_up
        if self.steps > self.warm_up and not (teaching and self.steps % 2):
            perturbed = self._attack(predictor, sentences, labels)
            sentences = perturbed if teaching else sentences
        return super().forward(predictor, sentences, labels)

    def _attack(
        self, predictor: Predictor, sentences: Sequence[Sentence], labels: Tensor
    ) -> list[list[str]]:
        """Sample a perturbation, and reward the policy for the true label's loss of probability."""
        source = self.vocabulary.encode(sentences).to(labels.device)
        choices = torch.distributions.Categorical(logits=self.policy(source).float())
        actions = choices.sample()
        perturbed = [
            [self.relatives[a].get(word, [word])[0] for word, a in zip(words, row, strict=False)]
            for words, row in zip(sentences, actions.tolist(), strict=True)
        ]
        both = torch.from_numpy(predictor.predict_proba([*sentences, *perturbed])).to(labels.device)
        predictor.network.train()
        before, after = both.gather(1, labels.repeat(2)[:, None]).view(2, -1)
        advantage = (before - after - self.baseline).clamp_min(0)
        self.baseline.lerp_((before - after).mean(), 1 - _MEMORY)
        likelihood = (choices.log_prob(actions) * (source != PADDING)).sum(dim=1)
        self.optimisers[0].step(-(advantage * likelihood).mean())
        return perturbed
