"""Splitting a text into sentences, without losing a byte."""

import re
from collections.abc import Iterator
from itertools import pairwise

_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]+[\"')\]]*\s+|(?:\n|<br\s*/?>)+\s*")
_MOST_WORDS_KEPT_WHOLE = 45
_MOST_WORDS_IN_A_PIECE = 60


def split_sentences(text: str) -> list[str]:
    """Split `text` into pieces that join back to it exactly.

    A short text stays whole. A longer one is split into sentences, and a very long sentence into
    equal parts.
    """
    if len(text.split()) <= _MOST_WORDS_KEPT_WHOLE:
        return [text]
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    sentences = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for sentence in sentences for piece in _split_if_long(sentence)]


def _split_if_long(sentence: str) -> Iterator[str]:
    starts = [match.start() for match in re.finditer(r"\S+", sentence)]
    pieces = -(-len(starts) // _MOST_WORDS_IN_A_PIECE)
    cuts = [0, *(starts[i * len(starts) // pieces] for i in range(1, pieces)), len(sentence)]
    for start, end in pairwise(cuts):
        if end > start:
            yield sentence[start:end]
