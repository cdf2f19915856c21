"""The rows that an audit reads, and the short passages of them that it has scored."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import regex

from obverse.audit.targets import Targets
from obverse.evaluation.marks import Classes, Marks, as_classes, turns
from obverse.io.questions import Questions
from obverse.language.segments import SENTENCE_END
from obverse.records import Record, in_each_field, joined

_MOST_ROWS, _MOST_CHARACTERS = 20_000, 2_000_000
_PASSAGE_CHARACTERS = 200
_PROBES = 200
_SENTENCE_END = regex.compile(rf"[.!?](?=\s)|(?![.!?])[{SENTENCE_END}\n]")


class Sample:
    """Distinct texts in random order. Of a large file, as many of each label as there is room for.

    Args:
        texts: All the texts.
        labels: The index of each text's class.
        seed: Seeds the order.
        questions: Those that the classes answer. By default, each class is one label.

    Attributes:
        texts: The chosen texts.
        labels: Their classes.
        targets: What a cue may go with.
        marks: Which of those each text has.
        rows: Their places among all the texts.
    """

    def __init__(
        self,
        texts: Sequence[Record],
        labels: Sequence[int] | Classes,
        seed: int = 0,
        questions: Questions | None = None,
    ) -> None:
        questions = questions or Questions(range(max(labels) + 1))
        self.targets, labels = Targets(questions), as_classes(questions, labels)
        order = np.random.default_rng(seed).permutation(len(texts))
        rows = np.array(list({texts[row]: row for row in order}.values()), np.int64)
        rows = rows[turns(self.targets.marks(labels[rows]))][:_MOST_ROWS]
        rows = rows[: _affordable([texts[row] for row in rows], _MOST_CHARACTERS)]
        self.texts, self.labels, self.rows = [texts[row] for row in rows], labels[rows], rows
        self.marks = self.targets.marks(self.labels)

    def affordable(self, rows: int, characters: int) -> int:
        """How many of the first texts come to at most so many `rows` and `characters`, or a few."""
        return _affordable(self.texts[:rows], characters)

    @cached_property
    def probes(self) -> list[tuple[Record, Marks]]:
        """The openings of some texts, each with its marks, to add phrases to."""
        return list(zip(map(opening, self.texts[:_PROBES]), self.marks, strict=False))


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
