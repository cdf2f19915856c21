"""The editor's reverse process: it fills the masks in a few steps, guided toward the new label."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from obverse.editing.masked.adapter import Adapter
from obverse.editing.masked.language_model import MaskedModel
from obverse.language.english import FUNCTION_WORDS, is_negator, negations, plain
from obverse.language.words import Draft

_STEPS = 3
_CANDIDATES, _CANDIDATES_WEIGHED_FIRST = 200, 16
_LIKENESS_WEIGHT = 6.0
_LARGEST_WEIGHT = 5.0
_WRONG_WAY_FACTOR = 3.0
_ADAPTER_SHARE = 0.5
_NEIGHBOUR_DISTANCE = 2
_MASKS_AT_ONCE = 512


class Job(NamedTuple):
    """A draft whose masks are to be filled.

    Attributes:
        draft: The masked text.
        source: The index of its class.
        target: The index of the class to reach.
        guidance: How much a word's weight for the target counts beside its log-probability.
    """

    draft: Draft
    source: int
    target: int
    guidance: float


class Unmasker:
    """Fills each mask with a word that is fluent, related to the old one, and favours the target.

    Args:
        model: The masked language model.
        weigh: Gives each word's weight for each class, as `Critic.word_weights` does.
        prompts: For each class, the sentence that the model reads before a text.
        adapter: The model's fine-tuning to the user's corpus, if any.
    """

    def __init__(
        self,
        model: MaskedModel,
        weigh: Callable[[Sequence[str]], Tensor],
        prompts: Sequence[str],
        adapter: Adapter | None = None,
    ) -> None:
        self.model, self.weigh, self.prompts, self.adapter = model, weigh, prompts, adapter
        self._places = {word: place for place, word in enumerate(model.words)}
        self._weights = torch.full((len(model.words), len(prompts)), torch.nan)
        self._neutral = torch.tensor([w in FUNCTION_WORDS or is_negator(w) for w in model.words])

    def __call__(self, jobs: Sequence[Job]) -> list[Draft]:
        """The drafts of the `jobs`, with every mask filled.

        Of masks that are close together, the highest-scoring one is filled first, so that the
        others see its word in the next step.
        """
        drafts = [job.draft for job in jobs]
        for step in range(_STEPS):
            waiting = [index for index, draft in enumerate(drafts) if draft.masks]
            choices = iter(self._choose([jobs[i]._replace(draft=drafts[i]) for i in waiting]))
            for index in waiting:
                found = sorted(((*next(choices), p) for p in drafts[index].masks), reverse=True)
                done: dict[int, str] = {}
                for _, fit, word, place in found:
                    near = any(abs(place - other) <= _NEIGHBOUR_DISTANCE for other in done)
                    if not (near or word in done.values()) or step == _STEPS - 1:
                        drafts[index], done[place] = drafts[index].write({place: word}, fit), word
        return drafts

    def features(self, drafts: Sequence[Draft], labels: Sequence[int]) -> Tensor:
        """The features of each mask in the `drafts`, read after the prompts of their `labels`."""
        texts = (draft.gapped for draft in drafts)
        prompted = zip(texts, labels, strict=True)
        return self.model.features([(self.prompts[y] + t[0].lstrip(), *t[1:]) for t, y in prompted])

    @torch.no_grad()
    def _choose(self, jobs: Sequence[Job]) -> list[tuple[float, float, str]]:
        """For each mask: its best word's score, that word's log-probability, and the word."""
        if not jobs:
            return []
        features = self.features([job.draft for job in jobs], [job.target for job in jobs])
        slots = [(job, place) for job in jobs for place in job.draft.masks]
        return [
            choice
            for start in range(0, len(slots), _MASKS_AT_ONCE)
            for part in [slice(start, start + _MASKS_AT_ONCE)]
            for choice in self._guide(features[part], slots[part])
        ]

    def _guide(
        self, features: Tensor, slots: Sequence[tuple[Job, int]]
    ) -> list[tuple[float, float, str]]:
        source, target, guidance = map(
            torch.tensor, zip(*(job[1:] for job, _ in slots), strict=True)
        )
        scores = fits = self.model.logits(features).log_softmax(dim=-1)
        if self.adapter:
            adapted = self.model.logits(self.adapter(features, target.to(features.device)))
            scores = fits.lerp(adapted.log_softmax(dim=-1), _ADAPTER_SHARE)
        old_words = [job.draft.cells[place].old for job, place in slots]
        scores = (scores + _LIKENESS_WEIGHT * self.model.likeness(old_words)).cpu()
        for row, (job, place) in enumerate(slots):
            present = {plain(cell.word) for cell in job.draft.cells} - FUNCTION_WORDS
            present.add(plain(old_words[row]))
            scores[row, [self._places[w] for w in present if w in self._places]] = -torch.inf
            if any(place in scope for scope in negations(job.draft).values()):
                guidance[row] *= -1  # under a negator, a word says its opposite
        scores, words = scores.topk(min(_CANDIDATES, len(self.model.words)))
        rows = torch.arange(len(slots))

        def guided_scores(wanted: Tensor) -> Tensor:
            self._weigh(words[wanted])
            weights = self._weights[words]
            preference = weights[rows, :, target] - weights[rows, :, source]
            preference = preference.clamp(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
            preference = preference.masked_fill(self._neutral[words], 0)
            # A word that still favours the old label would waste the edit.
            bonus = functional.leaky_relu(guidance[:, None] * preference, _WRONG_WAY_FACTOR)
            return (scores + bonus).masked_fill(~wanted, -torch.inf)

        # Weighing a word runs the encoder, so skip those that no bonus could lift past the best.
        ceiling = scores + guidance.abs()[:, None] * _LARGEST_WEIGHT * ~self._neutral[words]
        best = torch.full((len(slots),), -torch.inf)
        for count in (_CANDIDATES_WEIGHED_FIRST, _CANDIDATES):
            could_win = (ceiling + 1e-3 >= best[:, None]) & (torch.arange(words.shape[1]) < count)
            best, chosen = guided_scores(could_win).max(dim=1)
        words = words[rows, chosen]
        spelled = [self.model.words[word] for word in words]
        return list(zip(best.tolist(), fits.cpu()[rows, words].tolist(), spelled, strict=True))

    def _weigh(self, words: Tensor) -> None:
        """Fill in the class weights of these words. Most of the vocabulary never needs them."""
        new = words.unique()
        if len(new := new[self._weights[new, 0].isnan()]):
            self._weights[new] = self.weigh([self.model.words[word] for word in new.tolist()])
