"""The baselines that train against an adversary: VAT and LexicalAT."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.paradigms.substitution import WordContexts
from obverse.research.dca.predictors.predictor import Objective, Predictor
from obverse.research.dca.vocabulary import PADDING, Sentence, Vocabulary
from obverse.research.settings.dca_methods import RELATIONS
from obverse.research.settings.diffusion import LexicalSettings
from obverse.torch_training import Adam, seeded

_PROBE_NORM = 0.1
_BASELINE_DECAY = 0.9


def _scaled(direction: Tensor, real: Tensor, norm: float) -> Tensor:
    """Scale each sentence's perturbation to the length `norm`, with zeros on the padding."""
    flat = (direction * real[..., None]).flatten(1)
    return norm * functional.normalize(flat, eps=1e-30).view_as(direction)


class VirtualAdversary(Objective):
    """VAT (Miyato et al. 2017): penalises the change in prediction under the worst perturbation.

    Args:
        norm: The L2 norm of the perturbation of one sentence's embeddings.
    """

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
            log_probabilities = predictor.classify(perturbed, real).log_softmax(dim=-1)
            return functional.kl_div(log_probabilities, clean, reduction="batchmean")

        probe = _scaled(torch.randn_like(embedded), real, _PROBE_NORM).requires_grad_()
        [worst] = torch.autograd.grad(divergence(embedded.detach() + probe), probe)
        penalty = divergence(embedded + _scaled(worst, real, self.norm))
        return functional.cross_entropy(logits, labels) + penalty


class LexicalAdversary(Objective):
    """LexicalAT (Xu et al. 2019): a policy learns which WordNet swaps mislead the classifier.

    First the classifier warms up alone, and then the policy. After that, the classifier trains on
    the policy's swaps in every other batch.

    Args:
        vocabulary: The words that the policy reads.
        relatives: For each of `RELATIONS`, the words that may replace each word.
        settings: The policy's size, learning rate and warm-up.
        seed: Seeds the policy's initial weights.
    """

    steps: Tensor
    baseline: Tensor

    def __init__(
        self,
        vocabulary: Vocabulary,
        relatives: Mapping[str, Lexicon],
        settings: LexicalSettings,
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
        self.optimisers = [Adam(self.policy, settings.learning_rate)]

    def forward(
        self, predictor: Predictor, sentences: Sequence[Sentence], labels: Tensor
    ) -> Tensor:
        self.steps += 1
        warmed_up = self.steps > 2 * self.warm_up
        if self.steps > self.warm_up and not (warmed_up and self.steps % 2):
            perturbed = self._attack(predictor, sentences, labels)
            sentences = perturbed if warmed_up else sentences
        return super().forward(predictor, sentences, labels)

    def _attack(
        self, predictor: Predictor, sentences: Sequence[Sentence], labels: Tensor
    ) -> list[list[str]]:
        """Sample swaps, and reward the policy by the fall in the true label's probability."""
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
        self.baseline.lerp_((before - after).mean(), 1 - _BASELINE_DECAY)
        likelihood = (choices.log_prob(actions) * (source != PADDING)).sum(dim=1)
        self.optimisers[0].step(-(advantage * likelihood).mean())
        return perturbed
