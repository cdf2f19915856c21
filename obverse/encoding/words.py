"""Word counts: TF-IDF of words, pairs of words and runs of letters, in any language.

This file imports nothing of Obverse's, so that an exported model can hold a copy of it.
"""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from typing import Self

import numpy as np
import regex
import scipy  # which loads `sparse` at its first use, so that other models start sooner
from numpy.typing import NDArray

MOST_TERMS = 50_000
"""Of each kind, the most that a vocabulary keeps: those that are in the most rows."""

# Chinese and Japanese have no spaces, so each character is a word. So is an emoji or a mark.
_WORD = regex.compile(r"[[\w\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S", regex.V1)
_UNKNOWN = ""
_RUN_LENGTHS = (3, 4)  # on Banking77, shorter and longer ones add time and no accuracy
_CHARACTERS_AT_ONCE = 500_000

Places = Callable[[Iterable[str]], Iterable[int]]


def words_of(text: str) -> list[str]:
    """The words of a `text`, in lower case."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


class Vocabulary:
    """Turns texts into sparse vectors. Words and runs of letters have equal shares of each.

    The first term of each kind is empty, and stands for all unknown ones.

    Args:
        words: The words, and the pairs of words with a space between them.
        runs: The runs of letters within a word, whose ends are marked by spaces.
        idf: The weight of each of `words`, and then of each of `runs`.
    """

    def __init__(self, words: Sequence[str], runs: Sequence[str], idf: NDArray[np.float32]) -> None:
        self.words, self.runs, self.idf = words, runs, idf
        self._places = [_looking_up(terms) for terms in (words, runs)]

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        """The vocabulary of these `texts`, in alphabetical order."""
        seen = [{_UNKNOWN: 0}, {_UNKNOWN: 0}]
        rows_with = [np.zeros(1, np.int64) for _ in seen]
        for batch in _batches(texts):
            for kind, counts in enumerate(_counts(batch, *map(_numbering, seen))):
                before = rows_with[kind]
                rows_with[kind] = np.bincount(counts.indices, minlength=len(seen[kind]))
                rows_with[kind][: len(before)] += before
        kept, weights = [], []
        for terms, rows in zip(map(list, seen), rows_with, strict=True):
            # In the order in which they were seen, the terms would spell the rows out, and the
            # limit would favour the first class of a sorted file.
            mixed = 1 + np.random.default_rng(0).permutation(len(terms) - 1)
            commonest = mixed[np.argsort(-rows[mixed], kind="stable")[:MOST_TERMS]]
            places = [0, *sorted(commonest.tolist(), key=terms.__getitem__)]
            kept.append([terms[at] for at in places])
            weights.append(1 + np.log((1 + len(texts)) / (1 + rows[places].clip(1))))
        return cls(kept[0], kept[1], np.concatenate(weights, dtype=np.float32))

    def as_json(self) -> bytes:
        """Its `words` and `runs`, with every letter as it is, so that a search finds a name."""
        return json.dumps({"words": self.words, "runs": self.runs}, ensure_ascii=False).encode()

    def encode(self, texts: Sequence[str]) -> scipy.sparse.csr_array:
        """A row for each of the `texts`, of length 1 with its unknown terms."""
        weights = np.split(self.idf, [len(self.words)])
        rows = [scipy.sparse.csr_array((0, len(self.idf)), dtype=np.float32)]
        for batch in _batches(texts):
            kinds = zip(_counts(batch, *self._places), weights, strict=True)
            rows.append(scipy.sparse.hstack([_weighted(*kind) for kind in kinds], format="csr"))
        return scipy.sparse.vstack(rows, format="csr")


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    batches = np.cumsum([len(text) + 1 for text in texts]) // _CHARACTERS_AT_ONCE
    starts = np.flatnonzero(np.diff(batches, prepend=-1)).tolist()
    return (texts[start:end] for start, end in pairwise([*starts, len(texts)]))


def _looking_up(known: Sequence[str]) -> Places:
    places = {term: at for at, term in enumerate(known)}
    return lambda terms: map(places.get, terms, repeat(0))


def _numbering(seen: dict[str, int]) -> Places:
    return lambda terms: (seen.setdefault(term, len(seen)) for term in terms)


def _counts(
    texts: Sequence[str], words: Places, runs: Places
) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array]:
    """How often each text has each word or pair, and each run. A word is cut into runs once."""
    split, distinct = list(map(words_of, texts)), dict[str, int]()
    with_pairs = ([*text, *map(" ".join, pairwise(text))] for text in split)
    by_word = _tally(split, _numbering(distinct))[:, : len(distinct)]
    return _tally(with_pairs, words), by_word @ _tally(map(_runs_of, distinct), runs)


def _runs_of(word: str) -> list[str]:
    word = f" {word} "
    return [word[at : at + n] for n in _RUN_LENGTHS for at in range(len(word) - n + 1)]


def _tally(rows: Iterable[list[str]], places: Places) -> scipy.sparse.csr_array:
    """A row of counts for each of the `rows` of terms."""
    found, ends = list[int](), [0]
    for terms in rows:
        found += places(terms)
        ends.append(len(found))
    columns, ones = np.array(found, np.int32), np.ones(len(found), np.float32)
    shape = len(ends) - 1, int(columns.max(initial=0)) + 1
    counts = scipy.sparse.csr_array((ones, columns, np.array(ends, np.int32)), shape)
    counts.sum_duplicates()
    return counts


def _weighted(counts: scipy.sparse.csr_array, idf: NDArray[np.float32]) -> scipy.sparse.csr_array:
    """The logarithms of `counts`, times `idf`, in rows of the squared length 1/2.

    Unknown terms count in that length, as rare ones, and are then left out. So a new text looks
    to the head as a held-out one did, and the probabilities stay calibrated.
    """
    counts.resize(counts.shape[0], len(idf))
    known, times = counts.indices > 0, counts.data
    values = np.where(known, 1 + np.log(times), np.sqrt(times)) * idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    counts.data[:] = known * values / np.sqrt(2 * np.bincount(rows, values**2))[rows]
    counts.eliminate_zeros()
    return counts
