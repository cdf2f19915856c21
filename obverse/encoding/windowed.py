"""An encoder that reads long texts whole, in windows."""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.cache import Input
from obverse.encoding.encoder import Encoder, Inspection
from obverse.encoding.windows import Windows


class WindowedEncoder:
    """Has the methods of an `Encoder` that `Features` uses. Each window is cached as a text.

    Args:
        encoder: The sentence encoder, or the reader's model.
        windows: How a long text is split, and its windows' vectors are pooled.
    """

    def __init__(self, encoder: Encoder, windows: Windows) -> None:
        self._encoder, self._windows = encoder, windows
        self.spec, self.precision = encoder.spec, encoder.precision

    @property
    def max_tokens(self) -> int:
        """The token limit of one window."""
        return self._encoder.max_tokens

    def encode(self, texts: Sequence[Input], quiet: bool = False) -> NDArray[np.float32]:
        """One unit vector for each of the `texts`, with a progress bar unless `quiet`."""
        split = list(map(self._split, texts))
        vectors = self._encoder.encode(list(chain.from_iterable(split)), quiet)
        if len(vectors) == len(texts):
            return vectors
        ends = np.cumsum(list(map(len, split)))
        return np.stack(list(map(self._windows.pool, np.split(vectors, ends[:-1]))))

    def uncached(self, texts: Sequence[Input]) -> list[Input]:
        """The distinct windows of the `texts` that `encode` would have to compute."""
        return self._encoder.uncached([one for text in texts for one in self._split(text)])

    def tokenise(self, texts: Sequence[Input]) -> Iterator[list[int]]:
        """The token ids that the model sees in all the windows of each of the `texts`."""
        for text in texts:
            yield list(chain.from_iterable(self._encoder.tokenise(self._split(text))))

    def inspect(self, texts: Sequence[Input]) -> Iterator[Inspection]:
        """What the model would miss of each of the `texts`."""
        for text, found in zip(texts, self._encoder.inspect(texts), strict=True):
            longest = len(text) if isinstance(text, str) else max(map(len, text))
            yield found._replace(cut=found.cut and longest > self._windows.most_characters)

    def _split(self, text: Input) -> Sequence[Input]:
        if isinstance(text, str):
            return self._windows.split(text, self._fits)
        if self._fits(text):
            return [text]
        # Each side may fill half a reading. Every window against every other would be quadratic.
        first, second = (self._windows.split(side, lambda x: self._fits((x, x))) for side in text)
        count = max(len(first), len(second))
        return list(islice(zip(cycle(first), cycle(second)), count))

    def _fits(self, text: Input) -> bool:
        # No token is shorter than a byte, which spares most texts the tokeniser.
        size = len(
            f"{self.spec.prompt or ''}{text if isinstance(text, str) else ''.join(text)}".encode(
                errors="replace"
            )
        )
        if 2 * size < self.max_tokens:
            return True
        return len(next(self._encoder.tokenise([text]))) < self.max_tokens
