"""What a cue does to a classifier, measured by adding it to texts and by removing it."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.audit.cues import Candidate, cleaning_of, matches
from obverse.audit.sample import Sample, opening, surroundings
from obverse.audit.targets import Targets
from obverse.evaluation.failure import Failure
from obverse.evaluation.marks import Marks
from obverse.evaluation.predictions import predict_all
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.language.phrases import add_phrase
from obverse.records import Record, joined

_ADDITIONS, _REMOVALS = 16, 8
_TEXTS_OF_A_CLASS = 16
_CLOSE_CALLS = 6
_EXAMPLES = 3
_LEAST_GAP = 1.0

Edits = list[tuple[Record, Record]]
"""Texts, each with its edited version."""


class Effect(NamedTuple):
    """What a cue does to the log-odds of its class.

    Attributes:
        pull: Their mean rise when it is added to texts of other classes.
        drop: Their mean fall when it is removed from texts of its own. None if there are none.
        strength: The pull, as a share of the gap between the class's texts and the others. A cue
            that only works beside other words has little pull, so half the drop stands in for less.
    """

    pull: float
    drop: float | None
    strength: float


class Measurer:
    """Measures cues on one classifier, in short passages, and scores no text twice.

    Args:
        scorer: The classifier.
        sample: The rows.
    """

    def __init__(self, scorer: Scorer, sample: Sample) -> None:
        self.scorer, self.sample, self.targets = scorer, sample, Targets(questions_of(scorer))
        self._known: dict[Record, NDArray[np.float64]] = {}

    def effects(self, candidates: Sequence[Candidate]) -> list[Effect]:
        """The effect of each of the `candidates`."""
        edits = [(self._additions(one), self._removals(one)) for one in candidates]
        sides = {label: self._sides(label) for label in {one.label for one in candidates}}
        every = [*(pair for both in edits for some in both for pair in some)]
        self.score([text for some in (*every, *sum(sides.values(), ())) for text in some])
        gaps = {y: self._odds(own, y) - self._odds(rest, y) for y, (own, rest) in sides.items()}
        effects = []
        for one, (added, removed) in zip(candidates, edits, strict=True):
            pull, drop = self._rise(added, one.label), -self._rise(removed, one.label)
            moves = max(pull, drop / 2)
            strength = moves / max(gaps[one.label], moves, _LEAST_GAP)
            effects.append(Effect(pull, drop if removed else None, strength))
        return effects

    def favoured_class(self, phrase: str) -> int:
        """The class whose log-odds rise most when the `phrase` is added to texts."""
        added = [(text, add_phrase(text, phrase)) for text, _ in self.sample.probes[:_ADDITIONS]]
        return max(range(len(self.targets.names)), key=lambda label: self._rise(added, label))

    def examples(self, candidate: Candidate, search: bool) -> list[Failure]:
        """A few edits that change the prediction, to the cue's class or away from it.

        Args:
            candidate: The cue.
            search: Whether to also try the texts that are nearest to getting its class.
        """
        tried, label = self._additions(candidate) + self._removals(candidate), candidate.label
        if search:
            probes = self.sample.probes
            scores = self.score([text for text, _ in probes])
            nearest = np.argsort(-self.targets.log_odds(scores, label))
            others = [probes[i] for i in nearest[~self.targets.given(scores)[nearest, label]]]
            tried += _additions(candidate, others, _CLOSE_CALLS)
        tried = sorted(dict.fromkeys(tried), key=lambda pair: len(joined(pair[0])))
        scores = self.score([text for pair in tried for text in pair])
        given, said = (
            self.targets.given(scores)[:, label],
            self.targets.questions.predictions(scores),
        )
        return [
            Failure(text, changed, *said[2 * at : 2 * at + 2])
            for at, ((text, changed), (old, new)) in enumerate(
                zip(tried, given.reshape(-1, 2), strict=True)
            )
            if old != new and new == (len(joined(changed)) > len(joined(text)))
        ][:_EXAMPLES]

    def score(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """The classifier's scores of the `texts`, one row each."""
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, predict_all(self.scorer, new), strict=True))
        return np.array([self._known[text] for text in texts]).reshape(-1, len(self.scorer.labels))

    def _additions(self, candidate: Candidate) -> Edits:
        return _additions(candidate, self.sample.probes, _ADDITIONS)

    def _removals(self, candidate: Candidate) -> Edits:
        texts, remove = self.sample.texts, cleaning_of(candidate.cue)
        some = candidate.occurrences[:_REMOVALS]
        passages = (surroundings(texts[row], start, end) for row, start, end, _ in some)
        return [(text, rest) for text in passages if (rest := remove(text)) and rest != text]

    def _sides(self, label: int) -> tuple[list[Record], list[Record]]:
        """The openings of some texts of a class, and of some others."""
        texts, is_own = self.sample.texts, self.sample.marks[:, label]
        own, rest = (np.flatnonzero(rows)[:_TEXTS_OF_A_CLASS] for rows in (is_own, ~is_own))
        return [opening(texts[row]) for row in own], [opening(texts[row]) for row in rest]

    def _odds(self, texts: Sequence[Record], label: int) -> float:
        return float(self.targets.log_odds(self.score(texts), label).mean()) if texts else 0.0

    def _rise(self, edits: Edits, label: int) -> float:
        before, after = ([edit[side] for edit in edits] for side in (0, 1))
        return self._odds(after, label) - self._odds(before, label)


def _additions(candidate: Candidate, probes: Sequence[tuple[Record, Marks]], count: int) -> Edits:
    """The cue in texts of other classes. A pattern replaces what they have of it, if anything."""
    cue, at_start, field = candidate.cue, candidate.at_start, candidate.field
    others = (text for text, marks in probes if not marks[candidate.label])
    if not candidate.is_pattern:
        lacking = islice((text for text in others if not matches(cue, text)), count)
        return [(text, add_phrase(text, candidate.phrase, at_start, field)) for text in lacking]
    # A header or a quote is one only on lines of its own.
    forms = [f"{one.text}\n\n" if at_start else f"\n\n{one.text}" for one in candidate.occurrences]
    bare = ((text, rest) for text in others if (rest := cleaning_of(cue)(text)))
    return [
        (text, add_phrase(rest, form, at_start, field))
        for (text, rest), form in zip(islice(bare, count), cycle(forms))
    ]
