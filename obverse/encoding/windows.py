"""Splits a text that is too long for an encoder into windows, and pools their vectors.

The first window is the text's start, as far as the encoder reads. The others are all its passages,
of about a sentence each, since one sentence is lost in the vector of a full window.

Saved models rely on every rule here, so a change to one needs a new field in `Windows`. An export
holds a copy of this file, so it imports nothing of Obverse.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Reach = Callable[[str], int]
"""How many characters of a text the encoder reads at once."""

# 40 to 400 characters that end a sentence or a line, or else that end a word, or else any 400.
_PASSAGE = re.compile(
    r""".{40,400}?(?:[.!?…؟।]["'”’)\]]*\s|[。\uff01\uff1f\n]|\Z)|.{1,400}(?:\s|\Z)|.{1,400}""",
    re.DOTALL,
)
_NEIGHBOURS = 2  # so that a statement of two passages still stands out
_SHARPNESS = 12
_LAST_SHARE = 1 / 3
_STEP = 0.45  # a longer one finds more sentences, and costs accuracy where the start decides
_ROUNDING = 1e-3  # the distance of a passage to its own copies, which rounding must not decide


class Split(NamedTuple):
    """The windows of one text.

    Attributes:
        start: The text, of which the encoder reads the start.
        passages: Its passages, or none if the start is all of it.
        in_start: How many of them lie in the start.
        rest: The length of the rest of the text, as a share of the start's, and at most 1.
    """

    start: str
    passages: tuple[str, ...] = ()
    in_start: int = 0
    rest: float = 0.0

    def pool(
        self, start: NDArray[np.float32], passages: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """The text's unit vector, from that of its `start` and those of its `passages`.

        The start's vector moves along the difference between the telling passages and the start's
        own. Those are the last one, and the ones that are least like any others.
        """
        likeness = passages @ passages.T
        np.fill_diagonal(likeness, -1)
        nearest = np.sort(likeness)[:, 1:][:, -_NEIGHBOURS:].mean(axis=1)
        distance = 1 - nearest + _ROUNDING
        unusual = np.average(passages, axis=0, weights=(distance / distance.max()) ** _SHARPNESS)
        telling = _LAST_SHARE * passages[-1] + (1 - _LAST_SHARE) * unusual
        pooled = start + _STEP * self.rest * (telling - passages[: self.in_start].mean(axis=0))
        return pooled / np.linalg.norm(pooled)


@dataclass(frozen=True)
class Windows:
    """How a model reads a text that is too long for its encoder.

    Attributes:
        most_characters: Such a text is truncated after this many.
    """

    most_characters: int = 100_000

    def __post_init__(self) -> None:
        if self.most_characters < 1:
            raise ValueError("most_characters must be positive")

    def split(self, text: str, reach: Reach) -> Split:
        """The windows of a `text`, for an encoder of this `reach`."""
        read = text[: self.most_characters]
        if (start := max(1, reach(read))) >= len(read.rstrip()):
            return Split(text)
        found = [
            (passage, match.start())
            for match in _PASSAGE.finditer(read)
            for passage in _fitting(match[0], reach)
        ]
        if len(found) < 2:
            return Split(found[0][0] if found else text)
        passages, places = zip(*found, strict=True)
        in_start = max(1, sum(place < start for place in places))
        return Split(read, passages, in_start, min(1.0, len(read) / start - 1))


def characters_in(tokens: int, text: str, tokenizer: "Tokenizer") -> int:
    """How many characters a `tokenizer` puts in the first `tokens` of a `text`, markers and all."""
    if len(offsets := tokenizer.encode(text).offsets) < tokens:
        return len(text)
    spans = [(start, end) for start, end in offsets[:tokens] if start < end]
    # A tokenizer that truncates on the left gives the last tokens.
    return spans[-1][1] - spans[0][0] if spans else 0


def _fitting(text: str, reach: Reach) -> Iterator[str]:
    """The `text`, or if it is out of `reach`, its halves. They part at a space if there is one."""
    if len(text := text.strip()) > 1 and reach(text) < len(text):
        middle = len(text) // 2
        middle = max(text.rfind(" ", middle // 2, middle + 1), 0) or middle
        yield from _fitting(text[:middle], reach)
        yield from _fitting(text[middle:], reach)
    elif text:
        yield text
