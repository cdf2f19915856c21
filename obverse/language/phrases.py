"""Finding a phrase as people type it, taking it out of a text, and putting it in."""

from collections.abc import Iterable, Sequence
from functools import reduce
from statistics import fmean, mode

import numpy as np
from rapidfuzz import fuzz, process

from obverse.language.cleaning import Cleaning
from obverse.language.segments import join_words
from obverse.records import AnyRecord, Record, fields_of, joined, record_of

_TEXTS_SEARCHED = 2000
_LEAST_LIKENESS = 80  # out of 100


class Phrases:
    """Matches any of some phrases, as `Cleaning` does. Of two that overlap, it takes the first.

    Where two start at one place, that is the longer.

    Args:
        phrases: The phrases. They are plain text, not patterns.
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = sorted(dict.fromkeys(phrases), key=len, reverse=True)
        self._cleaning = Cleaning(self.phrases)

    def occur_in(self, text: Record) -> bool:
        """Whether the text holds any of the phrases."""
        return bool(self.find(text))

    def held_by(self, text: Record) -> set[str]:
        """The phrases that the text holds, as they were given."""
        return {phrase for *_, phrase in self.find(text)}

    def find(self, text: Record) -> list[tuple[int, int, str]]:
        """The start and the end of each match in `joined(text)`, and the phrase as it was given."""
        found: list[tuple[int, int, str]] = []
        for start, end, cue in self._cleaning.find(joined(text)):
            if not found or start >= found[-1][1]:
                found.append((start, end, cue.value))
        return found

    def remove_from(self, text: AnyRecord) -> AnyRecord:
        """The text without the phrases, and without the spaces and commas that they leave over."""
        return self._cleaning(text)

    def carry_over(self, source: Record, text: Record) -> Record:
        """The `text` with those of the phrases that `source` has and it lacks, as they are spelled.

        Each goes to the start or to the end, whichever it is nearer to in `source`.
        """
        held, line = self.held_by(text), joined(source)
        first, last = list[str](), list[str]()
        for start, end, phrase in self.find(source):
            if phrase not in held:
                held.add(phrase)
                before, after = map(self._cleaning, (line[:start], line[end:]))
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
