"""Splits a text that is too long for an encoder into windows, and pools their vectors.

An export holds a copy of this file, so it imports nothing of Obverse.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Fits = Callable[[str], bool]
"""Whether the encoder reads all of a text at once."""

_SENTENCE_END = r"""(?:[.!?…؟।]["'”’)\]]*\s|[。！？\n]|\Z)"""
_PASSAGE = re.compile(rf"(?s).{{40,400}}?{_SENTENCE_END}|.{{1,400}}(?:\s|\Z)|.{{1,400}}")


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

    def split(self, text: str, fits: Fits) -> list[str]:
        """The windows of a `text`, each of which `fits`. A text that fits is its own window."""
        if fits(read := text[: self.most_characters]):
            return [text]
        return [one for passage in _PASSAGE.findall(read) for one in _halved(passage, fits)] or [""]

    def pool(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """One unit vector for the `vectors` of a text's windows."""
        if len(vectors) == 1:
            return vectors[0]
        pooled = vectors.mean(axis=0)
        return pooled / np.linalg.norm(pooled).clip(1e-12)


def _halved(text: str, fits: Fits) -> Iterator[str]:
    """The `text`, or if it does not fit, its halves. They part at a space if there is one."""
    if len(text := text.strip()) > 1 and not fits(text):
        middle = len(text) // 2
        middle = max(text.rfind(" ", middle // 2, middle + 1), 0) or middle
        yield from _halved(text[:middle], fits)
        yield from _halved(text[middle:], fits)
    elif text:
        yield text
