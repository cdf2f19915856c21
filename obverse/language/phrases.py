"""Finding a phrase as people type it, taking it out of a text, and putting it in."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import dropwhile, pairwise
from statistics import fmean, mode

import numpy as np
import regex
from rapidfuzz import fuzz, process

from obverse.errors import ObverseError
from obverse.language.segments import LETTER, is_closing, join_words
from obverse.records import AnyRecord, Record, fields_of, in_each_field, joined, record_of

_PIECE = regex.compile(rf"{LETTER}+|\S", regex.V1)
_WORD = regex.compile(LETTER, regex.V1)
_TEXTS_SEARCHED = 2000
_LEAST_LIKENESS = 80  # out of 100
_LOOKALIKES = ("'’‘`´", '"“”„', "-‐‑–—")


def _piece_pattern(piece: str) -> str:
    for marks in _LOOKALIKES:
        if piece in marks:
            return f"[{regex.escape(marks)}]"
    return regex.escape(piece)


def _pattern(phrase: str) -> str:
    pieces = _PIECE.findall(unicodedata.normalize("NFC", phrase))
    if not pieces:
        raise ObverseError("A phrase or term cannot be empty.")
    parts = [rf"(?<!{LETTER})" if _WORD.match(pieces[0]) else "", _piece_pattern(pieces[0])]
    for before, piece in pairwise(pieces):
        parts += [r"\s+" if _WORD.match(before) and _WORD.match(piece) else r"\s*"]
        parts += [_piece_pattern(piece)]
    return "".join([*parts, rf"(?!{LETTER})" if _WORD.match(pieces[-1]) else ""])


class Phrases:
    """Matches any of some phrases: in any letter case and spacing, and only as whole words.

    Straight and curly quotes match each other, and so do hyphens and dashes. Where two phrases
    start at one place, the longer is taken.

    Args:
        phrases: The phrases. They are plain text, not patterns.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = sorted(dict.fromkeys(phrases), key=len, reverse=True)
        options = "|".join(f"({_pattern(phrase)})" for phrase in self.phrases)
        self._pattern = regex.compile(options or "(?!)", regex.V1 | regex.IGNORECASE)

    def occur_in(self, text: Record) -> bool:
        """Whether the text holds any of the phrases."""
        return self._pattern.search(joined(text)) is not None

    def held_by(self, text: Record) -> set[str]:
        """The phrases that the text holds, as they were given."""
        return {phrase for *_, phrase in self.find(text)}

    def find(self, text: Record) -> list[tuple[int, int, str]]:
        """The start and the end of each match in `joined(text)`, and the phrase as it was given."""
        matches = self._pattern.finditer(joined(text))
        return [
            (match.start(), match.end(), self.phrases[(match.lastindex or 1) - 1])
            for match in matches
        ]

    def remove_from(self, text: AnyRecord) -> AnyRecord:
        """The text without the phrases, and without the spaces and commas that they leave over."""
        return in_each_field(self._removed, text)

    def _removed(self, text: str) -> str:
        for start, end, _ in reversed(self.find(text)):
            before, after = text[:start].rstrip(), text[end:].lstrip()
            if not before or is_closing(before[-1]):
                after = "".join(dropwhile(is_closing, after)).lstrip()
            spaced = len(before) < start or len(after) < len(text) - end
            gap = " " if before and after and spaced and not is_closing(after[0]) else ""
            text = before + gap + after
        return text

    def carry_over(self, source: Record, text: Record) -> Record:
        """The `text` with those of the phrases that `source` has and it lacks, as they are spelled.

        Each goes to the start or to the end, whichever it is nearer to in `source`.
        """
        held, line = self.held_by(text), joined(source)
        first, last = list[str](), list[str]()
        for start, end, phrase in self.find(source):
            if phrase not in held:
                held.add(phrase)
                before, after = map(self._removed, (line[:start], line[end:]))
                (first if len(before) < len(after) else last).append(line[start:end])
        text = add_phrase(text, reduce(join_words, first), at_start=True) if first else text
        return reduce(add_phrase, last, text)


def add_phrase(
    text: AnyRecord, phrase: str, at_start: bool = False, field: int | None = None
) -> AnyRecord:
    """The `text` with a `phrase` after it, as a signature is, or `at_start`, as a greeting is.

    Of two fields, it goes into that with the index `field`: by default, the nearer one.
    """
    if isinstance(text, str):
        return join_words(phrase, text) if at_start else join_words(text, phrase)
    fields, at = list(text), int(not at_start) if field is None else field
    fields[at] = add_phrase(fields[at], phrase, at_start)
    return record_of(fields)


class Habit:
    """Where some texts have a phrase, so that it can be added to others in the same place.

    Args:
        phrase: The phrase.
        texts: The texts. Many are sampled evenly.

    Attributes:
        field: The index of the field that holds it most often, or None if no text holds it.
        at_start: The share of its uses there that are nearer the start than the end, or a half.
    """

    def __init__(self, phrase: str, texts: Sequence[Record]) -> None:
        finder, self._phrase = Phrases([phrase]), phrase
        uses = [
            (at, start < len(one) - end)
            for text in texts[:: 1 + len(texts) // _TEXTS_SEARCHED]
            for at, one in enumerate(fields_of(text))
            for start, end, _ in finder.find(one)
        ]
        self.field = mode(at for at, _ in uses) if uses else None
        self.at_start = fmean([early for at, early in uses if at == self.field] or [0.5])

    def add_to(self, text: Record, rng: np.random.Generator) -> Record:
        """The `text` with the phrase in such a place, as `rng` draws it."""
        at_start, field = rng.random() < self.at_start, self.field
        if field is None and isinstance(text, tuple):
            field = int(rng.integers(len(text)))
        return add_phrase(text, self._phrase, at_start, field)


def nearest_phrase(phrase: str, texts: Sequence[Record]) -> str | None:
    """The words in the `texts` that a `phrase` may be a misspelling of, if there are any."""
    lines = [joined(text) for text in texts[:: 1 + len(texts) // _TEXTS_SEARCHED]]
    wanted, size = " ".join(phrase.casefold().split()), len(phrase.split())
    likely = process.extract(wanted, lines, scorer=fuzz.partial_ratio, processor=str.casefold)
    runs = [
        " ".join(words[start : start + length])
        for words in (line.split() for line, *_ in likely)
        for length in range(max(1, size - 1), size + 2)
        for start in range(len(words))
    ]
    best = process.extractOne(
        wanted, runs, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=_LEAST_LIKENESS
    )
    return best[0] if best else None
