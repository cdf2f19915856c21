"""Splitting a text into sentences, without losing a byte."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from obverse.language.segments import SENTENCE_END, count_words, word_spans

# An ASCII mark needs a space after it, since it may be part of a number or an address.
_SENTENCE_END = regex.compile(
    rf"(?<!{SENTENCE_END}){SENTENCE_END}+(?:[\"')\]]*\s+|(?<![.!?])[\p{{Pe}}\p{{Pf}}]*\s*)"
    r"|(?:\n|<br\s*/?>)+\s*"
)
_MOST_WORDS_KEPT_WHOLE = 45
_MOST_WORDS_IN_A_PIECE = 60


def split_sentences(text: str) -> list[str]:
    """Split `text` into pieces that join back to it exactly.

    A short text stays whole. A longer one is split into sentences, and a very long sentence into
    equal parts.
    """
    if count_words(text) <= _MOST_WORDS_KEPT_WHOLE:
        return [text]
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    sentences = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for sentence in sentences for piece in _split_if_long(sentence)]


def _split_if_long(sentence: str) -> Iterator[str]:
    starts = [start for start, _ in word_spans(sentence)]
    pieces = -(-len(starts) // _MOST_WORDS_IN_A_PIECE)
    cuts = [0, *(starts[i * len(starts) // pieces] for i in range(1, pieces)), len(sentence)]
    for start, end in pairwise(cuts):
        if end > start:
            yield sentence[start:end]
