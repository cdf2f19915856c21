"""A text as words that can be masked, replaced, deleted or added, and the bytes between them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

# Markup, addresses, handles and the Treebank's brackets are matched so that they hold no word.
_TOKEN = re.compile(
    r"</?\w[^<>]{0,80}>|&#?\w+;|(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]*@[\w.]+|#\w+|-[lr]rb-"
    r"|(?P<word>\w+(?:['’-]\w+)*)"
)


class Cell(NamedTuple):
    """`word` is None while masked, and empty once deleted. An added word has no `old`."""

    gap: str
    old: str
    word: str | None
    fit: float = 0.0

    @property
    def edited(self) -> bool:
        return self.word != self.old


@dataclass(frozen=True)
class Draft:
    """With no edit, `text` is the very string that it was made from."""

    cells: tuple[Cell, ...]
    tail: str

    @classmethod
    def of(cls, text: str) -> Self:
        cells, end = [], 0
        for match in _TOKEN.finditer(text):
            if word := match["word"]:
                cells.append(Cell(text[end : match.start()], word, word))
                end = match.end()
        return cls(tuple(cells), text[end:])

    @property
    def gapped(self) -> tuple[str, ...]:
        """The text before, between and after the masks."""
        parts, closing = [""], False
        for gap, _, word, _ in self.cells:
            gap = gap.removeprefix(" ") if closing else gap
            # A deleted word takes one space with it: the one before, or else the one after.
            closing = word == "" and not gap.endswith(" ")
            parts[-1] += gap.removesuffix(" ") if word == "" else gap + (word or "")
            parts += [""] if word is None else []
        parts[-1] += self.tail
        return tuple(parts)

    @property
    def text(self) -> str:
        [whole] = self.gapped
        return whole

    @property
    def masks(self) -> list[int]:
        return [place for place, cell in enumerate(self.cells) if cell.word is None]

    @property
    def edits(self) -> int:
        return sum(cell.edited for cell in self.cells)

    def write(self, words: Mapping[int, str | None], fit: float = 0.0) -> Self:
        """Put these in, each in the case of the word that it replaces."""
        cells = list(self.cells)
        for place, word in words.items():
            cased = word and _in_case_of(cells[place].old, word)
            cells[place] = cells[place]._replace(word=cased, fit=fit)
        return replace(self, cells=tuple(cells))

    def insert(self, place: int, word: str | None) -> Self:
        """Add a word, or a mask, after the cell at `place`."""
        added = Cell(" ", "", word)
        return replace(self, cells=(*self.cells[: place + 1], added, *self.cells[place + 1 :]))


def _in_case_of(old: str, word: str) -> str:
    if len(old) > 1 and old.isupper():
        return word.upper()
    return word[0].upper() + word[1:] if old[:1].isupper() else word
