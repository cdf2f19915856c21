"""The rows that an audit reads, and the short passages of them that it has scored."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import regex
from numpy.typing import NDArray

from obverse.language.segments import SENTENCE_END
from obverse.records import Record, in_each_field, joined

_MOST_ROWS, _MOST_CHARACTERS = 20_000, 2_000_000
_PASSAGE_CHARACTERS = 200
_PROBES = 200
_SENTENCE_END = regex.compile(rf"[.!?](?=\s)|(?![.!?])[{SENTENCE_END}\n]")


class Sample:
    """Distinct texts in random order. Of a large file, as many of each class as there is room for.

    Args:
        texts: All the texts.
        labels: The index of each text's class.
        seed: Seeds the order.

    Attributes:
        texts: The chosen texts.
        labels: Their classes.
        rows: Their places among all the texts.
    """

    def __init__(self, texts: Sequence[Record], labels: NDArray[np.int64], seed: int = 0) -> None:
        order = np.random.default_rng(seed).permutation(len(texts))
        rows = np.array(list({texts[row]: row for row in order}.values()), np.int64)
        turns = np.empty(len(rows), np.int64)
        for label in np.unique(labels):
            own = labels[rows] == label
            turns[own] = np.arange(own.sum())
        rows = rows[np.argsort(turns, kind="stable")][:_MOST_ROWS]
        rows = rows[: _affordable([texts[row] for row in rows], _MOST_CHARACTERS)]
        self.texts, self.labels, self.rows = [texts[row] for row in rows], labels[rows], rows

    def affordable(self, rows: int, characters: int) -> int:
        """How many of the first texts come to at most so many `rows` and `characters`, or a few."""
        return _affordable(self.texts[:rows], characters)

    @cached_property
    def probes(self) -> list[tuple[Record, int]]:
        """The openings of some texts, each with its class, to add phrases to."""
        rows = range(min(len(self.texts), _PROBES))
        return [(opening(self.texts[row]), int(self.labels[row])) for row in rows]


def _affordable(texts: Sequence[Record], characters: int) -> int:
    room = np.searchsorted(np.cumsum([len(joined(text)) for text in texts]), characters)
    return min(len(texts), max(int(room), _PROBES))


def opening(text: Record) -> Record:
    """The `text` if it is short, and else its first sentences or words: of each field."""
    return in_each_field(_opening, text)


def _opening(text: str) -> str:
    if len(text) <= _PASSAGE_CHARACTERS:
        return text
    start = text[:_PASSAGE_CHARACTERS]
    ends = [end.end() for end in _SENTENCE_END.finditer(start, _PASSAGE_CHARACTERS // 3)]
    return (start[: ends[-1]] if ends else start.rsplit(" ", 1)[0]).strip()


def surroundings(text: Record, start: int, end: int) -> Record:
    """The `text` if it is short, and else what lies from `start` to `end`, and words around it.

    Those are places in `joined(text)`. Of two fields, the other one gives its opening.
    """
    if isinstance(text, tuple):
        first, second = text
        if start < len(first):
            return _around(first, start, end), _opening(second)
        skipped = len(joined(text)) - len(second)
        return _opening(first), _around(second, start - skipped, end - skipped)
    return _around(text, start, end)


def _around(text: str, start: int, end: int) -> str:
    before, after = text[:start], text[end:]
    half = _PASSAGE_CHARACTERS // 2
    left, right = (max(half, _PASSAGE_CHARACTERS - len(other)) for other in (after, before))
    if len(before) > left:
        before = before[-left:].split(" ", 1)[-1]
    if len(after) > right:
        after = after[:right].rsplit(" ", 1)[0]
    return before + text[start:end] + after
