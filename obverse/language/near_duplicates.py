"""Finding texts that are nearly the same, in a time that grows only with their number."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from obverse.language.segments import LETTER
from obverse.records import Record, joined

Link = tuple[int, int]
Bigrams = NDArray[np.uint32]

_WORD = regex.compile(rf"{LETTER}+|\w", regex.V1)  # without spaces, each letter is a word
_WORDS_READ, _MOST_WORDS_ADDED = 400, 8
_LEAST_SHARED = 0.8
_BANDS, _HASHES_A_BAND = 8, 3


def near_duplicates(texts: Sequence[Record]) -> list[Link]:
    """Pairs of places in `texts` whose texts are nearly the same, the surest first.

    Case and punctuation aside, one is the other with a short start or ending, or they share four
    fifths of their word bigrams.
    """
    return _near_duplicates(tuple(map(joined, texts)))


@lru_cache(maxsize=2)  # the review page asks again after every change
def _near_duplicates(texts: tuple[str, ...]) -> list[Link]:
    every = {at: one for at, text in enumerate(texts) if len(one := _bigrams(text))}
    return list(dict.fromkeys([*_extended(every), *_overlapping(every)])) if every else []


def _bigrams(text: str) -> Bigrams:
    words = [match[0] for match in islice(_WORD.finditer(text.casefold()), _WORDS_READ)]
    runs = [f"{a} {b}" for a, b in pairwise(words)] or words
    return np.array([crc32(run.encode(errors="replace")) for run in runs], np.uint32)


def _extended(every: dict[int, Bigrams]) -> Iterator[Link]:
    """Texts of which one is the other with up to half as many words again, at one end."""
    first = {bigrams.tobytes(): at for at, bigrams in reversed(every.items())}
    for at, bigrams in every.items():
        for added in range(min(_MOST_WORDS_ADDED, len(bigrams) // 3) + 1):
            for part in (bigrams[added:], bigrams[: len(bigrams) - added]):
                if (other := first.get(part.tobytes(), at)) != at:
                    yield min(at, other), max(at, other)


def _overlapping(every: dict[int, Bigrams]) -> Iterator[Link]:
    """Texts that share most bigrams. MinHash (Broder 1997) proposes the pairs to check."""
    places = np.array(sorted(every, key=lambda at: every[at].tobytes()))
    hashes = np.concatenate([every[at] for at in places]).astype(np.uint64)
    starts = np.cumsum([0, *(len(every[at]) for at in places[:-1])])
    factors = np.random.default_rng(0).integers(
        2**63, size=(_BANDS, _HASHES_A_BAND), dtype=np.uint64
    )
    proposed: set[Link] = set()
    for band in 2 * factors + 1:
        keys = np.sum([np.minimum.reduceat(hashes * factor, starts) for factor in band], axis=0)
        # Only neighbours in a bucket are checked, and those start most alike.
        order = np.argsort(keys, kind="stable")
        alike = np.flatnonzero(keys[order[:-1]] == keys[order[1:]])
        sides = np.sort([places[order[alike]], places[order[alike + 1]]], axis=0)
        proposed.update(zip(*sides.tolist(), strict=True))
    for at, other in sorted(proposed):
        a, b = set(every[at].tolist()), set(every[other].tolist())
        if len(a & b) >= _LEAST_SHARED * max(len(a), len(b)):
            yield at, other
