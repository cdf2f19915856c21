"""A masked (absorbing-state) diffusion model that edits a text toward another label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch

from obverse.editing.critic import Critic
from obverse.editing.drafter import Flip
from obverse.editing.masked.adapter import Adapter
from obverse.editing.masked.language_model import MaskedModel
from obverse.editing.masked.masking import Masking
from obverse.editing.masked.unmasking import Job, Unmasker
from obverse.language.english import mostly_latin, plain
from obverse.language.sentences import split_sentences
from obverse.language.words import Draft
from obverse.model.trained import softmax
from obverse.task import Example

# Margins are the critic's logit for the new label less that of the likeliest other.
_SURE, _SURE_OF_A_PART = 5.0, 2.0
_GUIDANCE = (0.6, 1.1)
_EDIT_COST = 4.0
_LEFTOVER_COST = 0.15
_FLUENCY = 0.3
_USUAL_FIT = -3.0


class Effort(NamedTuple):
    """At most `rounds` of masking and unmasking a sentence, each with at most `samples` drafts."""

    rounds: int = 5
    samples: int = 4


@dataclass
class _Sentence:
    original: Draft
    source: int
    target: int
    goal: float
    best: Draft
    margin: float = -np.inf
    worth: float = -np.inf
    tried: set[tuple[tuple[str, ...], float]] = field(default_factory=set)

    @property
    def ceiling(self) -> float:
        """A surer flip than this is worth no more."""
        return self.goal + 1


class MaskedEditor:
    """Masks what carries the label, unmasks toward the target, and lets the critic choose."""

    def __init__(
        self,
        model: MaskedModel,
        critic: Critic,
        adapter: Adapter | None = None,
        effort: Effort | None = None,
    ) -> None:
        self.critic, self.effort = critic, effort or Effort()
        self.usage = adapter.usage if adapter else {}
        self.unmask = Unmasker(
            model,
            lambda words: torch.from_numpy(critic.word_weights(words)).float(),
            critic.prompts,
            adapter and adapter.to(model.device).eval(),
        )

    def draft(self, examples: Sequence[Example], targets: Sequence[int]) -> list[Flip]:
        """Each example's best revision, if the critic gives it the target class."""
        texts = [example.text for example in examples]
        revised = self.edit(texts, [example.label for example in examples], targets)
        beliefs = softmax(self.critic.logits(revised))
        return [
            Flip(new if new != old and belief.argmax() == goal else "", goal, float(belief[goal]))
            for old, new, goal, belief in zip(texts, revised, targets, beliefs, strict=True)
        ]

    def likeliest_targets(self, examples: Sequence[Example]) -> list[int]:
        """For each example, the class other than its own that the critic finds likeliest."""
        sources = [example.label for example in examples]
        if len(self.critic.prompts) == 2:
            return [1 - source for source in sources]
        logits = self.critic.logits([example.text for example in examples])
        logits[np.arange(len(examples)), sources] = -np.inf
        return logits.argmax(axis=1).tolist()

    def edit(
        self, texts: Sequence[str], sources: Sequence[int], targets: Sequence[int]
    ) -> list[str]:
        """The best revision found for each text, flipped or not. All else stays byte for byte.

        The editor writes English only, so a text mostly in another script comes back unchanged.
        """
        rows = []
        for text, source, target in zip(texts, sources, targets, strict=True):
            if mostly_latin(text):
                drafts = list(map(Draft.of, split_sentences(text)))
            else:
                drafts = [Draft((), text)]  # with no cells, there is nothing to mask
            goal = _SURE if len(drafts) == 1 else _SURE_OF_A_PART
            rows.append([_Sentence(draft, source, target, goal, draft) for draft in drafts])
        long = [row for row in rows if len(row) > 1]
        parts = list(chain.from_iterable(long))
        for part, margin in zip(
            parts, self._margins(parts, [p.best.text for p in parts]), strict=True
        ):
            part.margin = margin

        # In a long text, first the sentences that plainly carry the label. Then, if need be, more.
        maskings = self.maskings([p.original for p in parts], [(p.source, p.target) for p in parts])
        plainly = [
            part
            for part, masking in zip(parts, maskings, strict=True)
            if part.margin < 0 and (masking.carriers or masking.negators)
        ]
        self._search([row[0] for row in rows if len(row) == 1] + plainly)
        margins = self._margins([row[0] for row in long], list(map(_joined, long)))
        unsure = (
            row for row, margin in zip(long, margins, strict=True) if margin < _SURE_OF_A_PART
        )
        self._search([part for row in unsure for part in row if part.margin < 0 and not part.tried])
        return list(map(_joined, rows))

    def maskings(self, drafts: Sequence[Draft], moves: Sequence[tuple[int, int]]) -> list[Masking]:
        """Each draft's words, weighed for its move from one class to another."""
        words = list({plain(cell.old): None for draft in drafts for cell in draft.cells})
        weights = dict(zip(words, self.critic.word_weights(words), strict=True)) if words else {}
        for word in weights.keys() & self.usage.keys():
            weights[word] = weights[word] + self.usage[word]
        return [
            Masking(
                draft, [w[source] - w[target] for w in (weights[plain(c.old)] for c in draft.cells)]
            )
            for draft, (source, target) in zip(drafts, moves, strict=True)
        ]

    def _search(self, sentences: list[_Sentence]) -> None:
        for turn in range(self.effort.rounds):
            moves = [(one.source, one.target) for one in sentences]
            maskings = self.maskings([one.best for one in sentences], moves)
            owners, jobs = [], []
            for one, masking in zip(sentences, maskings, strict=True):
                for job in islice(self._jobs(one, masking, turn), self.effort.samples):
                    owners.append(one)
                    jobs.append(job)
            drafts = self.unmask(jobs)
            results = self.maskings(drafts, [(one.source, one.target) for one in owners])
            self._judge(
                [
                    (o, r.draft, _cost(r))
                    for o, r in zip(owners, results, strict=True)
                    if r.draft.edits
                ]
            )
            sentences = [one for one in sentences if one.margin < one.goal]

    def _judge(self, drafts: list[tuple[_Sentence, Draft, float]]) -> None:
        """Keep each sentence's worthiest draft: the surest flip, up to a point, less its cost.

        The critic reads the cheapest first, and then only those that could still be worth more.
        """
        waiting = sorted(drafts, key=lambda entry: entry[2])
        while waiting := [
            entry for entry in waiting if entry[0].ceiling - entry[2] > entry[0].worth
        ]:
            cheapest = {id(entry[0]): entry for entry in reversed(waiting)}
            owners, chosen, _ = zip(*cheapest.values(), strict=True)
            margins = self._margins(owners, [draft.text for draft in chosen])
            for (one, draft, cost), margin in zip(cheapest.values(), margins, strict=True):
                if (worth := min(margin, one.ceiling) - cost) > one.worth:
                    one.best, one.margin, one.worth = draft, margin, worth
            waiting = [entry for entry in waiting if entry is not cheapest[id(entry[0])]]

    def _jobs(self, one: _Sentence, masking: Masking, turn: int) -> Iterator[Job]:
        """The ways of masking that were not tried yet. Later rounds push harder."""
        gentle, firm = _GUIDANCE
        if turn == 0:
            first, *others = masking.first()
            options = [(first, gentle), (first, firm), *((draft, gentle) for draft in others)]
        else:
            options = [(masking.again(), firm), *((draft, firm) for draft in masking.further())]
        for draft, guidance in options:
            if (key := (draft.gapped, guidance * bool(draft.masks))) not in one.tried:
                one.tried.add(key)
                yield Job(draft, one.source, one.target, guidance)

    def _margins(self, owners: Sequence[_Sentence], texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        logits, rows = self.critic.logits(texts), np.arange(len(texts))
        targets = [one.target for one in owners]
        wanted = logits[rows, targets]
        logits[rows, targets] = -np.inf
        return (wanted - logits.max(axis=1)).tolist()


def _cost(result: Masking) -> float:
    """Of mixed feelings, of many edits, and of words that do not suit their places."""
    draft, leftover = result.draft, sum(result.weights[place] for place in result.carriers)
    misfit = sum(max(0, _USUAL_FIT - cell.fit) for cell in draft.cells)
    edits = draft.edits / max(len(draft.cells), 8)
    return _LEFTOVER_COST * leftover + _EDIT_COST * edits + _FLUENCY * misfit


def _joined(sentences: Sequence[_Sentence]) -> str:
    return "".join(one.best.text for one in sentences)
