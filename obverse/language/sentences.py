"""Splitting a text into sentences, without losing a byte."""

import re
from collections.abc import Iterator
from itertools import pairwise

_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]+[\"')\]]*\s+|(?:\n|<br\s*/?>)+\s*")
_READ_WHOLE = 45


def split_sentences(text: str) -> list[str]:
    """Pieces that join to the text: itself if it is short, and else sentences of bounded length."""
    if len(text.split()) <= _READ_WHOLE:
        return [text]
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    sentences = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for sentence in sentences for piece in _bounded(sentence)]


def _bounded(sentence: str) -> Iterator[str]:
    starts = [match.start() for match in re.finditer(r"\S+", sentence)]
    pieces = -(-len(starts) // (_READ_WHOLE + 15))
    cuts = [0, *(starts[i * len(starts) // pieces] for i in range(1, pieces)), len(sentence)]
    for start, end in pairwise(cuts):
        if end > start:
            yield sentence[start:end]
