"""All the same-label pairs of a training run: the user's, and those that Obverse writes itself."""

from collections.abc import Iterator, Sequence
from statistics import mode
from typing import Literal, NamedTuple

import numpy as np
import regex

from obverse.language.phrases import Phrases, add_phrase
from obverse.language.segments import SENTENCE_END, count_words
from obverse.language.word_sets import word_set
from obverse.task import Pair, Task

# Chosen on development data; docs/recommended.md has the reasons.
_PENALTY, _PENALTY_OF_SENTENCES, _PENALTY_BESIDE_SENTENCES = 3000.0, 4000.0, 30.0
# Rows with a phrase taken out, and as many with it put in. Fewer when the phrases are many.
_ROWS_PER_PHRASE, _FEWEST_PER_PHRASE, _ROWS_FOR_ALL_PHRASES = 24, 4, 1000
_ROWS_PER_SET = 200
_FEWEST_TO_REPEAT, _REPEATS, _PAIRS_REPEATED = 5, 8, 128
_LONG_TEXT_WORDS = 200
_ENDS_GREETING = regex.compile(r"(?:[^\w\s]\s+|(?=\p{P})[\p{ea=W}\p{ea=F}])$")

Kind = Literal["given", "repeated", "ignore", "moved", "swap", "sentences"]


class Source(NamedTuple):
    """Same-label pairs of one origin, which share one penalty.

    Attributes:
        kind: `given` by the user; their edits `repeated` in other rows; written for a phrase to
            `ignore`; rows with a `swap` of terms; or a set's own `sentences`. Rows with the
            phrases `moved` are only scored, and have no penalty.
        name: The phrase or the set, if there is one.
        penalty: The λ of these pairs together.
        texts: The two sides of each pair.
        owners: What each pair is held out with. For `given` and `repeated` that is the index of
            the user's pair, for `sentences` nothing, and otherwise the index of a training row.
        occurs: Whether any training row holds the phrase, or a term of the set.
    """

    kind: Kind
    name: str
    penalty: float
    texts: list[tuple[str, str]]
    owners: list[int]
    occurs: bool = True


def same_label_sources(
    texts: Sequence[str], given: Sequence[Pair], task: Task, rng: np.random.Generator
) -> list[Source]:
    """The pairs that the head is to be penalised for.

    Args:
        texts: The training rows.
        given: The user's pairs that keep the label.
        task: Says what to ignore and what to swap.
        rng: Draws the rows, and the terms to swap in.
    """
    sources = []
    if given:
        own = [(pair.text, pair.revised) for pair in given]
        sources.append(Source("given", "", _PENALTY, own, list(range(len(own)))))
        sources += _repeated_edits(texts, own[:_PAIRS_REPEATED], rng)
    if task.ignore:
        sources += _ignored(texts, task.ignore, rng)
    for name in task.swap:
        sources += _swapped(texts, name, rng)
    if task.ignore:
        sources.append(_moved(texts, task.ignore, rng))
    return sources


def _ignored(
    texts: Sequence[str], phrases: Sequence[str], rng: np.random.Generator
) -> Iterator[Source]:
    """For each phrase, random rows with it taken out, and other random rows with it put in."""
    count = min(_ROWS_PER_PHRASE, max(_FEWEST_PER_PHRASE, _ROWS_FOR_ALL_PHRASES // len(phrases)))
    every = Phrases(phrases)
    holding_any = [row for row, text in enumerate(texts) if every.occur_in(text)]
    for phrase in phrases:
        one = Phrases([phrase])
        holding = [row for row in holding_any if one.occur_in(texts[row])]
        revised = {row: one.remove_from(texts[row]) for row in _draw(holding, count, rng)}
        # The phrase goes where the data has it: at the start or at the end.
        uses = [(texts[row], *one.find(texts[row])[0][:2]) for row in revised]
        leads = [start < len(text) / 4 for text, start, _ in uses] or [False]
        # An encoder may mind letter case, so it is also spelled as the data spells it.
        spelled = mode([text[start:end] for text, start, end in uses] or [phrase])
        for row in _draw(np.setdiff1d(np.arange(len(texts)), holding).tolist(), count, rng):
            # The end of a long text may lie past the encoder's limit.
            at_start = bool(rng.choice(leads)) or count_words(texts[row]) > _LONG_TEXT_WORDS
            revised[row] = add_phrase(texts[row], spelled, at_start)
        rows = [row for row, text in revised.items() if text]
        pairs = [(texts[row], revised[row]) for row in rows]
        # The pairs also carry some of the texts' meaning, so many phrases must not add up in full.
        penalty = _PENALTY / len(phrases) ** 0.5
        yield Source("ignore", phrase, penalty, pairs, rows, bool(holding))


def _moved(texts: Sequence[str], phrases: Sequence[str], rng: np.random.Generator) -> Source:
    """Random rows, with their own ignored phrases replaced by another one or by none.

    Adding a phrase is too weak a test: a model that leans on the row's own phrase still passes it.
    """
    every, revised = Phrases(phrases), {}
    for row in _draw(list(range(len(texts))), _ROWS_PER_SET, rng):
        own, bare = {found[2] for found in every.find(texts[row])}, every.remove_from(texts[row])
        others = [phrase for phrase in phrases if phrase not in own] or [""]
        if bare:
            at_start = count_words(bare) > _LONG_TEXT_WORDS
            revised[row] = add_phrase(bare, others[rng.integers(len(others))], at_start).strip()
    return Source("moved", "", 0.0, [(texts[row], new) for row, new in revised.items()], [*revised])


def _swapped(texts: Sequence[str], name: str, rng: np.random.Generator) -> Iterator[Source]:
    """Random rows with their terms swapped, and the set's own sentences with each of its terms."""
    terms = word_set(name)
    holding = [row for row, text in enumerate(texts) if terms.terms.occur_in(text)]
    rows, built_in = _draw(holding, _ROWS_PER_SET, rng), list(terms.sentence_pairs(rng))
    own = [(texts[row], terms.swap(texts[row], rng, neutral=True)) for row in rows]
    penalty = _PENALTY_BESIDE_SENTENCES if built_in else _PENALTY
    yield Source("swap", name, penalty, own, rows, bool(holding))
    if built_in:
        yield Source("sentences", name, _PENALTY_OF_SENTENCES, built_in, [-1] * len(built_in))


def boilerplate(text: str, revised: str) -> str:
    """A signature or greeting that only one side of a pair has, or an empty string.

    Only an edit at the very end or the very start counts. One inside a sentence depends on its
    context, and need not keep the label of another text.

    Args:
        text: One side of the pair.
        revised: The other.
    """
    short, long = sorted((text, revised), key=len)
    tail, head = long.removeprefix(short), long.removesuffix(short)
    ends_sentence = regex.match(SENTENCE_END, short[-1:])
    # Chinese and Japanese put no space after a sentence.
    if tail != long and (tail[:1].isspace() or (ends_sentence and not short[-1].isascii())):
        return tail.strip() if ends_sentence or not tail.strip()[:1].islower() else ""
    return head.strip() if head != long and _ENDS_GREETING.search(head) else ""


def _repeated_edits(
    texts: Sequence[str], given: list[tuple[str, str]], rng: np.random.Generator
) -> Iterator[Source]:
    """Boilerplate that the user's pairs take out, taken out of other rows that have it too.

    One pair shows a signature's effect on one text, which is a noisy guide to its effect on others.
    """
    pairs, owners, found = [], [], {}
    for owner, sides in enumerate(given):
        if phrase := boilerplate(*sides):
            rows = [
                r
                for r, text in enumerate(texts)
                if text.endswith(phrase) or text.startswith(phrase)
            ]
            if len(rows) >= _FEWEST_TO_REPEAT:
                found[phrase] = one = Phrases([phrase])
                for row in _draw(rows, _REPEATS, rng):
                    if (without := one.remove_from(texts[row])) not in ("", texts[row]):
                        pairs.append((texts[row], without))
                        owners.append(owner)
    if pairs:
        yield Source("repeated", ", ".join(map(repr, found)), _PENALTY, pairs, owners)


def _draw(rows: list[int], count: int, rng: np.random.Generator) -> list[int]:
    return [rows[place] for place in rng.permutation(len(rows))[:count]]
