"""What a phrase does to a classifier, measured by adding it to texts and by removing it."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.audit.candidates import Candidate
from obverse.audit.sample import Sample, surroundings
from obverse.evaluation.failure import Failure
from obverse.evaluation.predictions import predict_all
from obverse.evaluation.scorer import Scorer, log_odds_of
from obverse.language.phrases import Phrases, add_phrase
from obverse.records import Record, joined

_ADDITIONS, _REMOVALS = 16, 12
_CLOSE_CALLS = 6
_EXAMPLES = 3
_LEAST_MARGIN = 1.0


class PhraseEdits(NamedTuple):
    """Texts with and without a phrase. Each entry is a text and its edited version.

    Attributes:
        added: Texts of other classes, to which the phrase is added.
        removed: Texts of the phrase's class, from which it is removed.
    """

    added: list[tuple[Record, Record]]
    removed: list[tuple[Record, Record]]


class Effect(NamedTuple):
    """What a phrase does to the log-odds of its class.

    Attributes:
        pull: Their mean rise when it is added to texts of other classes.
        drop: Their mean fall when it is removed from texts of its own. None if there are none.
        strength: The pull, as a share of the gap between those two kinds of text.
    """

    pull: float
    drop: float | None
    strength: float


def edits_of(candidate: Candidate, sample: Sample) -> PhraseEdits:
    """The edits that measure a `candidate`, made from short passages of the `sample`."""
    finder, removed = Phrases([candidate.phrase]), []
    for text in (sample.texts[row] for row in candidate.rows[:_REMOVALS]):
        for start, end, _ in finder.find(text)[:1]:
            passage = surroundings(text, start, end)
            if without := finder.remove_from(passage):
                removed.append((passage, without))
    return PhraseEdits(_additions(candidate, sample.probes, _ADDITIONS), removed)


def _additions(
    candidate: Candidate, probes: Sequence[tuple[Record, int]], count: int
) -> list[tuple[Record, Record]]:
    finder = Phrases([candidate.phrase])
    texts = (t for t, label in probes if label != candidate.label and not finder.occur_in(t))
    return [(t, add_phrase(t, candidate.phrase, candidate.at_start)) for t in islice(texts, count)]


class Measurer:
    """Measures phrases on one classifier, and scores no text twice.

    Args:
        scorer: The classifier.
        sample: The rows.
    """

    def __init__(self, scorer: Scorer, sample: Sample) -> None:
        self._scorer, self._sample = scorer, sample
        self._known: dict[Record, NDArray[np.float64]] = {}

    def effects(self, labels: Sequence[int], edits: Sequence[PhraseEdits]) -> list[Effect]:
        """The effect of each phrase, given its class in `labels` and its `edits`."""
        self._score([text for one in edits for pair in one.added + one.removed for text in pair])
        return list(map(self._effect, labels, edits))

    def favoured_class(self, phrase: str) -> int:
        """The class whose log-odds rise most when the `phrase` is added to texts."""
        texts = [text for text, _ in self._sample.probes[:_ADDITIONS]]
        before, after = self._score(texts), self._score([add_phrase(t, phrase) for t in texts])
        rises = [log_odds_of(after, y) - log_odds_of(before, y) for y in range(before.shape[1])]
        return int(np.mean(rises, axis=1).argmax())

    def examples(self, candidate: Candidate, edits: PhraseEdits, search: bool) -> list[Failure]:
        """A few edits that change the prediction, to the phrase's class or away from it.

        Args:
            candidate: The phrase.
            edits: Its edits.
            search: Whether to also try the texts that are nearest to getting its class.
        """
        tried, label = edits.added + edits.removed, candidate.label
        if search:
            probes = self._sample.probes
            scores = self._score([text for text, _ in probes])
            nearest = np.argsort(-scores[:, label])
            others = [probes[i] for i in nearest if scores[i].argmax() != label]
            tried += _additions(candidate, others, _CLOSE_CALLS)
        tried = sorted(dict.fromkeys(tried), key=lambda pair: len(joined(pair[0])))
        predicted = self._score([text for pair in tried for text in pair]).argmax(axis=1)
        names = self._scorer.labels
        return [
            Failure(text, changed, names[old], names[new])
            for (text, changed), (old, new) in zip(tried, predicted.reshape(-1, 2), strict=True)
            if old != new and label == (new if len(joined(changed)) > len(joined(text)) else old)
        ][:_EXAMPLES]

    def _effect(self, label: int, edits: PhraseEdits) -> Effect:
        def mean_odds(pairs: list[tuple[Record, Record]]) -> list[float]:
            sides = zip(*pairs, strict=True)
            return [float(log_odds_of(self._score(side), label).mean()) for side in sides]

        others, with_phrase = mean_odds(edits.added) or (0.0, 0.0)
        if edits.removed:
            own, without = mean_odds(edits.removed)
        else:
            texts = [text for text, y in self._sample.probes if y == label][:_REMOVALS]
            [own, _] = mean_odds([(text, text) for text in texts]) or (others, others)
        pull = with_phrase - others
        strength = pull / max(own - others, pull, _LEAST_MARGIN)
        return Effect(pull, own - without if edits.removed else None, strength)

    def _score(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, predict_all(self._scorer, new), strict=True))
        return np.array([self._known[text] for text in texts]).reshape(-1, len(self._scorer.labels))
