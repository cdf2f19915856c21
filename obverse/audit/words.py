"""Single words that predict the label, although an edit that changes the label would keep them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from obverse.audit.statistics import Predictive, predictive_words
from obverse.audit.targets import Targets
from obverse.editing.critic import Critic
from obverse.evaluation.marks import Marks
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.language.english import FUNCTION_WORDS, is_negator, plain
from obverse.language.sentences import split_sentences
from obverse.language.words import Draft
from obverse.records import Pair, Record, joined

if TYPE_CHECKING:
    from obverse.editing.masked.editor import MaskedEditor

_CAUSAL_WEIGHT = 2.5  # in standard deviations of ordinary words' weights
_SENTENCES, _EDITED_SENTENCES = 6, 3
_ROWS_SEARCHED = 30
_IDEAL_WORDS = 16


@dataclass(frozen=True)
class Suspect:
    """A word that may be a shortcut.

    Attributes:
        found: The word, its class, and how strongly the two go together.
        sentences: A few sentences of that class that hold it.
    """

    found: Predictive
    sentences: list[str]


def _words(text: Record) -> Counter[str]:
    return Counter(plain(cell.old) for cell in Draft.of(joined(text)).cells)


def suspects(
    texts: Sequence[Record],
    labels: NDArray[np.int64],
    critic: Critic,
    pairs: Sequence[Pair] = (),
    editor: "MaskedEditor | None" = None,
    count: int = 20,
) -> list[Suspect]:
    """The words that predict a label best without causing it.

    A word is a cause if at least half of the pairs that hold it change it. Where fewer than three
    pairs hold it, it is a cause if the critic gives it a large weight.

    Args:
        texts: The texts.
        labels: The index of each text's class.
        critic: Weighs single words. It can be trusted only where the labels are sentiments.
        pairs: Pairs that change the label.
        editor: If given, a word is also a cause if the editor changes it in most of its sentences.
        count: How many words to return at most.
    """
    held, marks = [set(_words(text)) for text in texts], labels[:, None] == range(max(labels) + 1)
    found = _predictive_content(held, marks)[: 10 * count]
    weights = critic.word_weights([one.word for one in found]) if found else np.empty((0, 0))
    edits = [(_words(pair.text), _words(pair.revised)) for pair in pairs]
    kept: list[Suspect] = []
    for one, weight in zip(found, weights, strict=True):
        changes = [old[one.word] != new[one.word] for old, new in edits if one.word in old | new]
        is_cause = np.ptp(weight) >= _CAUSAL_WEIGHT
        if len(kept) < count + count // 2 and not (
            np.mean(changes) >= 0.5 if len(changes) > 2 else is_cause
        ):
            kept.append(_with_sentences(one, texts, held, marks))
    return (_unedited(kept, editor) if editor and kept else kept)[:count]


def words_of_phrases(
    texts: Sequence[Record], marks: Marks, phrases: Sequence[str], count: int
) -> list[Suspect]:
    """The predictive words that are part of some phrases, with the strongest evidence first.

    Args:
        texts: The texts.
        marks: Their labels.
        phrases: Phrases that are known not to cause their labels.
        count: How many words to return at most.
    """
    if not (wanted := {word for phrase in phrases for word in _words(phrase)}):
        return []
    held = [wanted.intersection(_words(text)) for text in texts]
    found = _predictive_content(held, marks)[:count]
    return [_with_sentences(one, texts, held, marks) for one in found]


def _predictive_content(held: list[set[str]], marks: Marks) -> list[Predictive]:
    return [
        one
        for one in predictive_words(held, marks)
        if one.word not in FUNCTION_WORDS and len(one.word) > 1 and not is_negator(one.word)
    ]


def _with_sentences(
    one: Predictive, texts: Sequence[Record], held: list[set[str]], marks: Marks
) -> Suspect:
    rows = (row for row in map(int, np.flatnonzero(marks[:, one.label])) if one.word in held[row])
    found = {
        sentence.strip(): None
        for row in islice(rows, _ROWS_SEARCHED)
        for sentence in split_sentences(joined(texts[row]))
        if one.word in _words(sentence)
    }
    return Suspect(
        one, sorted(found, key=lambda s: abs(len(s.split()) - _IDEAL_WORDS))[:_SENTENCES]
    )


def _unedited(kept: list[Suspect], editor: "MaskedEditor") -> list[Suspect]:
    """The words that the editor leaves alone when it gives their sentences another label.

    It always changes something. So it gets the sentences that state the label most clearly, in
    which there is a real cause for it to change.
    """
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
    """How much a word adds to its class's log-odds, on average over the word's sentences.

    Args:
        model: The classifier.
        suspect: The word and its sentences, which are scored with it and without it.
    """
    without = []
    for draft in map(Draft.of, suspect.sentences):
        places = (p for p, cell in enumerate(draft.cells) if plain(cell.old) == suspect.found.word)
        without.append(draft.write(dict.fromkeys(places, "")).text)
    if not without:
        return 0.0
    scores = model.scores([*suspect.sentences, *without])
    odds = Targets(questions_of(model)).log_odds(scores, suspect.found.label)
    return float(np.subtract(*np.split(odds, 2)).mean())
