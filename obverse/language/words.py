"""A text under revision: words that can be masked, replaced, deleted or added."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

# Markup, addresses, handles and the Treebank's brackets match first, so none is taken for a word.
_TOKEN = re.compile(
    r"</?\w[^<>]{0,80}>|&#?\w+;|(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]*@[\w.]+|#\w+|-[lr]rb-"
    r"|(?P<word>\w+(?:['’-]\w+)*)"
)


class Cell(NamedTuple):
    """One word's position in a `Draft`: what stood there, and what stands there now.

    Attributes:
        gap: The spaces, punctuation and markup between the previous word and this one.
        old: The original word. Empty for a word that was added.
        word: The current word. None while it is masked, and empty once it is deleted.
        fit: The language model's log-probability of a word that it wrote here, and otherwise 0.
    """

    gap: str
    old: str
    word: str | None
    fit: float = 0.0

    @property
    def edited(self) -> bool:
        """Whether the word was masked, replaced, deleted or added."""
        return self.word != self.old


@dataclass(frozen=True)
class Draft:
    """A text and the edits made to it so far. It is immutable: each edit returns a new draft.

    Everything between the words is kept as it was. A "place" is an index into `cells`.

    Attributes:
        cells: One for each word, in order.
        tail: What follows the last word.
    """

    cells: tuple[Cell, ...]
    tail: str

    @classmethod
    def of(cls, text: str) -> Self:
        """The unedited draft of `text`."""
        cells, end = [], 0
        for match in _TOKEN.finditer(text):
            if word := match["word"]:
                cells.append(Cell(text[end : match.start()], word, word))
                end = match.end()
        return cls(tuple(cells), text[end:])

    @property
    def gapped(self) -> tuple[str, ...]:
        """The text before, between and after the masks."""
        parts, drop_next_space = [""], False
        for gap, _, word, _ in self.cells:
            gap = gap.removeprefix(" ") if drop_next_space else gap
            # A deleted word takes one space with it: the one before, or else the one after.
            drop_next_space = word == "" and not gap.endswith(" ")
            parts[-1] += gap.removesuffix(" ") if word == "" else gap + (word or "")
            parts += [""] if word is None else []
        parts[-1] += self.tail
        return tuple(parts)

    @property
    def text(self) -> str:
        """The draft as a string. It must have no masks."""
        [whole] = self.gapped
        return whole

    @property
    def masks(self) -> list[int]:
        """The places that are masked."""
        return [place for place, cell in enumerate(self.cells) if cell.word is None]

    @property
    def edits(self) -> int:
        """The number of edited cells."""
        return sum(cell.edited for cell in self.cells)

    def write(self, words: Mapping[int, str | None], fit: float = 0.0) -> Self:
        """Replace words, keeping the capitalisation of the originals.

        Args:
            words: The new word for each place. None masks the place, and "" deletes its word.
            fit: The log-probability to record for the new words.
        """
        cells = list(self.cells)
        for place, word in words.items():
            cased = word and _in_case_of(cells[place].old, word)
            cells[place] = cells[place]._replace(word=cased, fit=fit)
        return replace(self, cells=tuple(cells))

    def insert(self, place: int, word: str | None) -> Self:
        """Add `word` after the cell at `place`. None adds a mask."""
        added = Cell(" ", "", word)
        return replace(self, cells=(*self.cells[: place + 1], added, *self.cells[place + 1 :]))


def _in_case_of(old: str, word: str) -> str:
    if len(old) > 1 and old.isupper():
        return word.upper()
    return word[0].upper() + word[1:] if old[:1].isupper() else word
