"""Shortcuts: what predicts the label, although counterfactuals leave it alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from obverse.audit.statistics import Predictive, predictive_words
from obverse.editing.critic import Critic
from obverse.editing.masked.editor import MaskedEditor
from obverse.evaluation.scorer import Scorer, log_odds
from obverse.language.english import FUNCTION_WORDS, is_negator, plain
from obverse.language.sentences import split_sentences
from obverse.language.words import Draft
from obverse.task import Pair

_CARRIES = 2.5
_SENTENCES, _EDITED_SENTENCES = 6, 3
_ROWS_SEARCHED = 30
_IDEAL_WORDS = 16


@dataclass(frozen=True)
class Suspect:
    """A predictive word, with some sentences of its class that hold it."""

    found: Predictive
    sentences: list[str]


def _words(text: str) -> Counter[str]:
    return Counter(plain(cell.old) for cell in Draft.of(text).cells)


def suspects(
    texts: Sequence[str],
    labels: NDArray[np.int64],
    critic: Critic,
    pairs: Sequence[Pair] = (),
    editor: MaskedEditor | None = None,
    count: int = 20,
) -> list[Suspect]:
    """The most predictive words that neither the editor would mask nor the pairs change.

    With an `editor`, each is also tried: it goes if most drafts of its sentences change it.
    """
    held = [set(_words(text)) for text in texts]
    found = [
        one
        for one in predictive_words(held, labels)
        if one.word not in FUNCTION_WORDS and len(one.word) > 1 and not is_negator(one.word)
    ][: 10 * count]
    weights = critic.word_weights([one.word for one in found]) if found else np.empty((0, 0))
    edits = [(_words(pair.text), _words(pair.revised)) for pair in pairs]
    kept: list[Suspect] = []
    for one, weight in zip(found, weights, strict=True):
        changes = [old[one.word] != new[one.word] for old, new in edits if one.word in old | new]
        carries = np.ptp(weight) >= _CARRIES
        if len(kept) < count + count // 2 and not (
            np.mean(changes) >= 0.5 if len(changes) > 2 else carries
        ):
            rows = (
                t
                for t, w, y in zip(texts, held, labels, strict=True)
                if one.word in w and y == one.label
            )
            kept.append(Suspect(one, _sentences(one.word, rows)))
    return (_unedited(kept, editor) if editor and kept else kept)[:count]


def _sentences(word: str, texts: Iterator[str]) -> list[str]:
    found: dict[str, None] = {}
    for _, text in zip(range(_ROWS_SEARCHED), texts, strict=False):
        found |= {s.strip(): None for s in split_sentences(text) if word in _words(s)}
    return sorted(found, key=lambda s: abs(len(s.split()) - _IDEAL_WORDS))[:_SENTENCES]


def _unedited(kept: list[Suspect], editor: MaskedEditor) -> list[Suspect]:
    """The editor must change something, so it gets the sentences that most carry the label."""
    cases = []
    for one in kept:
        label, logits = one.found.label, editor.critic.logits(one.sentences or [one.found.word])
        clearest = np.argsort(logits.mean(axis=1) - logits[:, label])[:_EDITED_SENTENCES]
        logits[:, label] = -np.inf
        target = int(logits.mean(axis=0).argmax())
        cases += [
            (one.found.word, one.sentences[i], label, target) for i in clearest if one.sentences
        ]
    if not cases:
        return kept
    words, sentences, sources, targets = zip(*cases, strict=True)
    drafts = editor.edit(sentences, sources, targets)
    votes = Counter[str]()
    for word, sentence, draft in zip(words, sentences, drafts, strict=True):
        votes[word] += 1 if _words(draft)[word] < _words(sentence)[word] else -1
    return [one for one in kept if votes[one.found.word] <= 0]


def lean(model: Scorer, suspect: Suspect) -> float:
    """The log-odds that the word adds to its class: its sentences with it, less without it."""
    without = []
    for draft in map(Draft.of, suspect.sentences):
        places = (p for p, cell in enumerate(draft.cells) if plain(cell.old) == suspect.found.word)
        without.append(draft.write(dict.fromkeys(places, "")).text)
    odds = log_odds(model, [*suspect.sentences, *without], suspect.found.label)
    return float(np.subtract(*np.split(odds, 2)).mean()) if without else 0.0
