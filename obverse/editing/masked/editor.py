"""A masked (absorbing-state) diffusion model that edits a text toward another label."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch

from obverse.editing.critic import Critic
from obverse.editing.drafter import Flip, likeliest_others
from obverse.editing.masked.adapter import Adapter
from obverse.editing.masked.language_model import MaskedModel
from obverse.editing.masked.masking import Masking
from obverse.editing.masked.unmasking import Job, Unmasker
from obverse.language.english import mostly_latin, plain
from obverse.language.sentences import split_sentences
from obverse.language.words import Draft
from obverse.model.trained import softmax
from obverse.records import Example, joined

# A margin is the critic's logit for the target class, minus that of the likeliest other class.
# The goal is lower for each sentence of a long text than for a text that is edited whole.
_TEXT_GOAL, _SENTENCE_GOAL = 5.0, 2.0
_GUIDANCE = (0.6, 1.1)  # gentle and firm
_EDIT_COST = 4.0
_LEFTOVER_COST = 0.15
_MISFIT_COST = 0.3
_USUAL_FIT = -3.0  # a new word costs only if its log-probability is lower


class Effort(NamedTuple):
    """How long the editor searches.

    Attributes:
        rounds: The most times that a sentence is masked and unmasked.
        samples: The most drafts of a sentence in one round.
    """

    rounds: int = 5
    samples: int = 4


@dataclass
class _Sentence:
    """The state of the search for one sentence.

    Attributes:
        original: The sentence before any edit.
        source: The index of its class.
        target: The index of the class to reach.
        goal: The margin at which the search stops.
        best: The draft with the highest score so far.
        margin: That draft's margin.
        score: Its margin, capped at `ceiling`, minus its cost.
        tried: The masked drafts that were already filled, each with its guidance.
    """

    original: Draft
    source: int
    target: int
    goal: float
    best: Draft
    margin: float = -np.inf
    score: float = -np.inf
    tried: set[tuple[tuple[str, ...], float]] = field(default_factory=set)

    @property
    def ceiling(self) -> float:
        """The margin beyond which more confidence adds nothing to a draft's score."""
        return self.goal + 1


class MaskedEditor:
    """Masks the words that carry a label, fills them toward another, and keeps the best draft.

    Args:
        model: The masked language model that proposes words.
        critic: The classifier that weighs words and judges drafts.
        adapter: The model's fine-tuning to the user's corpus, if any.
        effort: How long to search. By default, `Effort()`.
    """

    name = "masked"

    def __init__(
        self,
        model: MaskedModel,
        critic: Critic,
        adapter: Adapter | None = None,
        effort: Effort | None = None,
    ) -> None:
        self.critic, self.effort = critic, effort or Effort()
        self.faults = Counter[str]()
        self.usage = adapter.usage if adapter else {}
        self.unmask = Unmasker(
            model,
            lambda words: torch.from_numpy(critic.word_weights(words)).float(),
            critic.prompts,
            adapter and adapter.to(model.device).eval(),
        )

    def draft(self, examples: Sequence[Example], targets: Sequence[int]) -> list[Flip]:
        """Each example's best revision, if the critic gives it the target class."""
        if not (texts := [joined(example.text) for example in examples]):
            return []
        revised = self.edit(texts, [example.label for example in examples], targets)
        probabilities = softmax(self.critic.logits(revised))
        return [
            Flip(new if new != old and row.argmax() == goal else "", goal, float(row[goal]))
            for old, new, goal, row in zip(texts, revised, targets, probabilities, strict=True)
        ]

    def likeliest_targets(self, examples: Sequence[Example]) -> list[int]:
        """For each example, the class other than its own that the critic finds likeliest."""
        if len(self.critic.prompts) == 2 or not examples:
            return [1 - example.label for example in examples]
        return likeliest_others(
            self.critic.logits([joined(one.text) for one in examples]), examples
        )

    def edit(
        self, texts: Sequence[str], sources: Sequence[int], targets: Sequence[int]
    ) -> list[str]:
        """The best revision found for each text, whether or not it reaches the target.

        Only words change: all else stays byte for byte. The editor writes English only, so a text
        that is mostly in another script comes back unchanged.

        Args:
            texts: The originals.
            sources: The index of each one's class.
            targets: The index of the class to revise each toward.
        """
        rows = []
        for text, source, target in zip(texts, sources, targets, strict=True):
            if mostly_latin(text):
                drafts = list(map(Draft.of, split_sentences(text)))
            else:
                drafts = [Draft((), text)]  # with no cells, there is nothing to mask
            goal = _TEXT_GOAL if len(drafts) == 1 else _SENTENCE_GOAL
            rows.append([_Sentence(draft, source, target, goal, draft) for draft in drafts])
        long_texts = [row for row in rows if len(row) > 1]
        parts = list(chain.from_iterable(long_texts))
        for part, margin in zip(
            parts, self._margins(parts, [p.best.text for p in parts]), strict=True
        ):
            part.margin = margin

        # In a long text, edit the sentences that clearly carry the label first. Edit the others
        # only if the whole text has not flipped by then.
        maskings = self.maskings([p.original for p in parts], [(p.source, p.target) for p in parts])
        carrying = [
            part
            for part, masking in zip(parts, maskings, strict=True)
            if part.margin < 0 and (masking.carriers or masking.negators)
        ]
        self._search([row[0] for row in rows if len(row) == 1] + carrying)
        margins = self._margins([row[0] for row in long_texts], list(map(_joined, long_texts)))
        unsure = (
            row for row, margin in zip(long_texts, margins, strict=True) if margin < _SENTENCE_GOAL
        )
        self._search([part for row in unsure for part in row if part.margin < 0 and not part.tried])
        return list(map(_joined, rows))

    def maskings(self, drafts: Sequence[Draft], moves: Sequence[tuple[int, int]]) -> list[Masking]:
        """Weigh the words of the `drafts`, each for its (source, target) classes in `moves`."""
        words = list({plain(cell.old): None for draft in drafts for cell in draft.cells})
        weights = dict(zip(words, self.critic.word_weights(words), strict=True)) if words else {}
        for word in weights.keys() & self.usage.keys():
            weights[word] = weights[word] + self.usage[word]
        maskings = []
        for draft, (source, target) in zip(drafts, moves, strict=True):
            by_cell = (weights[plain(cell.old)] for cell in draft.cells)
            maskings.append(Masking(draft, [row[source] - row[target] for row in by_cell]))
        return maskings

    def _search(self, sentences: list[_Sentence]) -> None:
        """Mask, unmask and judge in rounds, until each sentence reaches its goal."""
        for round_number in range(self.effort.rounds):
            moves = [(sentence.source, sentence.target) for sentence in sentences]
            maskings = self.maskings([sentence.best for sentence in sentences], moves)
            owners, jobs = [], []
            for sentence, masking in zip(sentences, maskings, strict=True):
                for job in islice(self._jobs(sentence, masking, round_number), self.effort.samples):
                    owners.append(sentence)
                    jobs.append(job)
            drafts = self.unmask(jobs)
            results = self.maskings(drafts, [(owner.source, owner.target) for owner in owners])
            edited = [pair for pair in zip(owners, results, strict=True) if pair[1].draft.edits]
            self._judge([(owner, result.draft, _cost(result)) for owner, result in edited])
            sentences = [sentence for sentence in sentences if sentence.margin < sentence.goal]

    def _judge(self, drafts: list[tuple[_Sentence, Draft, float]]) -> None:
        """Keep each sentence's highest-scoring draft, given (sentence, draft, cost) entries.

        The critic is slow, so it reads the cheapest draft first, and then only those whose cost
        still lets them win.
        """
        waiting = sorted(drafts, key=lambda entry: entry[2])
        while waiting := [
            entry for entry in waiting if entry[0].ceiling - entry[2] > entry[0].score
        ]:
            cheapest = {id(entry[0]): entry for entry in reversed(waiting)}
            owners, chosen, _ = zip(*cheapest.values(), strict=True)
            margins = self._margins(owners, [draft.text for draft in chosen])
            for (sentence, draft, cost), margin in zip(cheapest.values(), margins, strict=True):
                if (score := min(margin, sentence.ceiling) - cost) > sentence.score:
                    sentence.best, sentence.margin, sentence.score = draft, margin, score
            waiting = [entry for entry in waiting if entry is not cheapest[id(entry[0])]]

    def _jobs(self, sentence: _Sentence, masking: Masking, round_number: int) -> Iterator[Job]:
        """The ways to mask the sentence that are still untried. Later rounds guide more firmly."""
        gentle, firm = _GUIDANCE
        if round_number == 0:
            first, *others = masking.first()
            options = [(first, gentle), (first, firm), *((draft, gentle) for draft in others)]
        else:
            options = [(masking.again(), firm), *((draft, firm) for draft in masking.further())]
        for draft, guidance in options:
            if (key := (draft.gapped, guidance * bool(draft.masks))) not in sentence.tried:
                sentence.tried.add(key)
                yield Job(draft, sentence.source, sentence.target, guidance)

    def _margins(self, owners: Sequence[_Sentence], texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        logits, rows = self.critic.logits(texts), np.arange(len(texts))
        targets = [sentence.target for sentence in owners]
        wanted = logits[rows, targets]
        logits[rows, targets] = -np.inf
        return (wanted - logits.max(axis=1)).tolist()


def _cost(result: Masking) -> float:
    """The penalty for words that still carry the old label, for edits, and for unlikely words."""
    draft, leftover = result.draft, sum(result.weights[place] for place in result.carriers)
    misfit = sum(max(0, _USUAL_FIT - cell.fit) for cell in draft.cells)
    edits = draft.edits / max(len(draft.cells), 8)
    return _LEFTOVER_COST * leftover + _EDIT_COST * edits + _MISFIT_COST * misfit


def _joined(sentences: Sequence[_Sentence]) -> str:
    return "".join(sentence.best.text for sentence in sentences)
