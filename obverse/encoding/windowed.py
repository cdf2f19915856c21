"""An encoder that reads long texts whole, in windows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, cycle, filterfalse, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.cache import Input
from obverse.encoding.catalogue import EncoderSpec
from obverse.encoding.encoder import Encoder, Inspection
from obverse.encoding.windows import Split, Windows

_PASSAGES_AT_ONCE = 50_000  # their vectors take ten times the memory of their texts
_MOST_MARKERS = 8  # the tokens that a tokenizer adds to a text
_MOST_BYTES_REMEMBERED = 20_000_000


class _LongInput(NamedTuple):
    """The windows of a text, or of a premise and a hypothesis, and the `split` that pools them."""

    start: Input
    passages: Sequence[Input]
    split: Split


class _Remembered:
    """The windows of recent texts, which take far longer to find than cached vectors to read.

    Attributes:
        windows: By text, with None for one that fits the encoder.
    """

    def __init__(self) -> None:
        self.windows, self._size = dict[Input, _LongInput | None](), 0

    def add(self, new: dict[Input, _LongInput | None]) -> None:
        if (size := sum(map(_bytes, new))) + self._size > _MOST_BYTES_REMEMBERED:
            self.windows, self._size = {}, 0
        if size <= _MOST_BYTES_REMEMBERED:
            self.windows.update(new)
            self._size += size


@lru_cache(maxsize=2)
def _remembered(spec: EncoderSpec, windows: Windows) -> _Remembered:
    """One for all the models of a `spec` and `windows`, as a study or a review trains many."""
    return _Remembered()


class WindowedEncoder:
    """Has the methods of an `Encoder` that `Features` uses. Each window is cached as a text.

    Args:
        encoder: The sentence encoder, or the reader's model.
        windows: How a long text is split.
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
        long = self._long(texts)
        starts = [long[text].start if text in long else text for text in texts]
        vectors = self._encoder.encode(starts, quiet)
        rows = [(row, long[t]) for row, t in enumerate(texts) if t in long and long[t].passages]
        for group in _groups(rows):
            passages = self._encoder.encode([p for _, one in group for p in one.passages], quiet)
            ends = np.cumsum([len(one.passages) for _, one in group])
            for (row, one), own in zip(group, np.split(passages, ends[:-1]), strict=True):
                vectors[row] = one.split.pool(vectors[row], own)
        return vectors

    def uncached(self, texts: Sequence[Input]) -> list[Input]:
        """The distinct ones among the `texts` of which `encode` would have to compute a window."""
        windows = dict(zip(texts, self._windows_of(texts), strict=True))
        due = set(self._encoder.uncached(list(chain.from_iterable(windows.values()))))
        return [text for text, own in windows.items() if due.intersection(own)]

    def tokenise(self, texts: Sequence[Input]) -> Iterator[list[int]]:
        """The token ids that the model sees in all the windows of each of the `texts`."""
        for windows in self._windows_of(texts):
            yield list(chain.from_iterable(self._encoder.tokenise(windows)))

    def inspect(self, texts: Sequence[Input]) -> Iterator[Inspection]:
        """What the model would miss of each of the `texts`."""
        for text, found in zip(texts, self._encoder.inspect(texts), strict=True):
            longest = len(text) if isinstance(text, str) else max(map(len, text))
            yield found._replace(cut=found.cut and longest > self._windows.most_characters)

    def _windows_of(self, texts: Sequence[Input]) -> Iterator[list[Input]]:
        long = self._long(texts)
        return ([long[t].start, *long[t].passages] if t in long else [t] for t in texts)

    def _long(self, texts: Sequence[Input]) -> dict[Input, _LongInput]:
        """The windows of each of the `texts` that reaches the token limit."""
        memory = _remembered(self.spec, self._windows)
        unsure, known = dict.fromkeys(filterfalse(self._surely_fits, texts)), memory.windows
        new = [text for text in unsure if text not in known]
        found = {
            text: self._split(text) if len(ids) >= self.max_tokens else None
            for text, ids in zip(new, self._encoder.tokenise(new), strict=True)
        }
        memory.add(found)
        return {text: long for text in unsure if (long := found.get(text) or known.get(text))}

    def _surely_fits(self, text: Input, tokens: int | None = None) -> bool:
        """No token is shorter than a byte, which spares most texts and passages the tokenizer."""
        added = _MOST_MARKERS + _bytes(self.spec.prompt or "")
        return _bytes(text) + added < (tokens or self.max_tokens)

    def _reach(self, text: str, tokens: int | None = None) -> int:
        return len(text) if self._surely_fits(text, tokens) else self._encoder.reach(text, tokens)

    def _split(self, text: Input) -> _LongInput:
        if isinstance(text, str):
            split = self._windows.split(text, self._reach)
            return _LongInput(split.start, split.passages, split)
        # The tokenizer truncates the longer side, so each gets half, or what the other leaves.
        taken = map(len, self._encoder.tokenise([("", text[1]), (text[0], "")]))
        rooms = (max(self.max_tokens // 2, self.max_tokens - count) for count in taken)
        first, second = sides = [
            self._windows.split(side, partial(self._reach, tokens=room))
            for side, room in zip(text, rooms, strict=True)
        ]
        longer = max(sides, key=lambda side: len(side.passages))
        # Two long sides are read in step. Every passage against every other would be quadratic.
        in_step = zip(*(cycle(side.passages or [side.start]) for side in sides), strict=True)
        passages = [(one, other) for one, other in islice(in_step, len(longer.passages))]
        return _LongInput((first.start, second.start), passages, longer)


def _bytes(text: Input) -> int:
    return len((text if isinstance(text, str) else "".join(text)).encode(errors="replace"))


def _groups(rows: list[tuple[int, _LongInput]]) -> Iterator[list[tuple[int, _LongInput]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(row[1].passages)
        if size >= _PASSAGES_AT_ONCE or row is rows[-1]:
            yield group
            group, size = [], 0
