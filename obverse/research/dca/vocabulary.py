"""Words as indices, for the networks that read whole words."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

Sentence = Sequence[str]

PADDING, UNKNOWN, SEPARATOR = range(3)
FIRST_WORD = 3


class Vocabulary:
    """Numbers the distinct `words` in alphabetical order, after the special indices.

    The special indices have no spelling, so no word of a text can be mistaken for one.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.words = sorted(set(words))
        self._indices = {word: index for index, word in enumerate(self.words, FIRST_WORD)}

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def coverage(self, sentences: Iterable[Sentence]) -> float:
        """The share of the words in `sentences`, counting repeats, that the vocabulary has."""
        known = [word in self._indices for sentence in sentences for word in sentence]
        return sum(known) / max(1, len(known))

    def encode(self, sentences: Sequence[Sentence]) -> Tensor:
        """A padded row of word indices for each of `sentences`."""
        width = max(map(len, sentences))
        rows = [[self._indices.get(word, UNKNOWN) for word in sentence] for sentence in sentences]
        return torch.tensor([row + [PADDING] * (width - len(row)) for row in rows])

    def decode(self, indices: Sequence[int], source: Sentence) -> list[str]:
        """Spell out `indices`, a rewriting of `source`. Unknown words of the source are kept."""
        return [
            self.words[index - FIRST_WORD]
            if index >= FIRST_WORD and word in self._indices
            else word
            for index, word in zip(indices, source, strict=False)
        ]
