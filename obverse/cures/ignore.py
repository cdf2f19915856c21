"""`--ignore`: phrases that should not matter."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from statistics import mode

import numpy as np

from obverse.cures.cure import (
    PENALTY,
    ROWS_EDITED,
    Case,
    Copy,
    Cure,
    Edits,
    HeldOutScore,
    Rng,
    changed_cases,
    draw,
)
from obverse.errors import ObverseError
from obverse.io.messages import Problem, some_of
from obverse.language.phrases import Habit, Phrases, add_phrase, nearest_phrase
from obverse.language.segments import count_words
from obverse.records import Record, fields_of, in_each_field

MOST_PHRASES = 1000
# Rows with a phrase taken out, and as many with it put in. Fewer when the phrases are many.
_ROWS_PER_PHRASE, _FEWEST_PER_PHRASE, _ROWS_FOR_ALL_PHRASES = 24, 4, 1000
_PHRASES_NAMED = 5
_LONG_TEXT_WORDS = 200  # the end of a longer text may lie past the encoder's limit


class Ignore(Cure):
    """Takes each phrase out of texts that hold it, and puts it into others."""

    name, given_as, removes_a_cue = "ignore", "--ignore", True
    score = HeldOutScore("held-out rows with the phrases moved", "ignore_accuracy", False, True)

    def is_asked_for(self) -> bool:
        if len(self._phrases) > MOST_PHRASES:
            raise ObverseError(f"The phrases to ignore pass the limit of {MOST_PHRASES:,}.")
        return bool(self._every.phrases)

    def problems(self) -> Iterator[Problem]:
        if absent := [phrase for phrase, rows in self._holding.items() if not rows]:
            near = filter(
                None, (nearest_phrase(one, self.texts) for one in absent[:_PHRASES_NAMED])
            )
            meant = " or ".join(map(repr, near))
            message = f"a phrase to ignore never occurs: {some_of(list(map(repr, absent)))}. " + (
                f"Did you mean {meant}?"
                if meant
                else "Check the spelling; phrases match whole words, in any letter case"
            )
            yield Problem("absent_phrase", self.inputs.training.name, message)

    def edits(self, rng: Rng) -> Iterator[Edits]:
        """For each phrase, random rows with it taken out, and other random rows with it put in."""
        texts, many = self.texts, len(self._phrases)
        count = min(_ROWS_PER_PHRASE, max(_FEWEST_PER_PHRASE, _ROWS_FOR_ALL_PHRASES // many))
        for phrase, holding in self._holding.items():
            one = Phrases([phrase])
            revised = {row: one.remove_from(texts[row]) for row in draw(holding, count, rng)}
            # The phrase goes where the data has it: at the start or at the end.
            fields = (field for row in revised for field in fields_of(texts[row]))
            uses = [(field, *use[:2]) for field in fields for use in one.find(field)[:1]]
            leads = [start < len(text) / 4 for text, start, _ in uses] or [False]
            # An encoder may mind letter case, so it is also spelled as the data spells it.
            spelled = mode([text[start:end] for text, start, end in uses] or [phrase])
            for row in draw(np.setdiff1d(np.arange(len(texts)), holding).tolist(), count, rng):
                at_start = bool(rng.choice(leads)) or count_words(texts[row]) > _LONG_TEXT_WORDS
                revised[row] = add_phrase(texts[row], spelled, at_start, self._habits[phrase].field)
            # Edits also carry some of the texts' meaning, so many phrases must not add up in full.
            yield Edits(self.row_edits(revised.items()), PENALTY / many**0.5)

    def probes(self, rng: Rng) -> Iterator[Edits]:
        """Random rows, with their own phrases replaced by another one or by none.

        Adding a phrase is too weak a test: a model that leans on the row's own still passes it.
        """
        revised = {}
        for row in draw(range(len(self.texts)), ROWS_EDITED, rng):
            own = self._every.held_by(self.texts[row])
            others = [phrase for phrase in self._phrases if phrase not in own] or [""]
            if bare := self._every.remove_from(self.texts[row]):
                other, is_long = (
                    others[rng.integers(len(others))],
                    count_words(bare) > _LONG_TEXT_WORDS,
                )
                field = self._habits[other].field if other else None
                revised[row] = in_each_field(str.strip, add_phrase(bare, other, is_long, field))
        yield Edits(self.row_edits(revised.items()), penalty=0.0, scored=True)

    def copies(self, text: Record, label: int, most: int, rng: Rng) -> Iterator[Copy]:
        """The text with no phrase, and with each: every phrase is then as common in each class."""
        if not (bare := self._every.remove_from(text)):
            return
        yield Copy(bare)
        held = self._every.held_by(text)
        for index in np.sort(rng.permutation(len(self._phrases))[:most]):
            if held != {phrase := self._phrases[index]}:  # or else the original is that copy
                yield Copy(self._habits[phrase].add_to(bare, rng))

    def moved(self, text: Record, rng: Rng) -> Record:
        """The text with any one of the phrases, or with none, in place of its own."""
        bare, drawn = self._every.remove_from(text), rng.integers(len(self._phrases) + 1)
        if not bare:
            return text
        return self._habits[self._phrases[drawn - 1]].add_to(bare, rng) if drawn else bare

    def bare(self, text: Record) -> Record:
        return self._every.remove_from(text) or text

    def tests(self, texts: list[Record], most: int, seed: int) -> dict[str, list[Case]]:
        def cases(phrase: str) -> list[Case]:
            one, rng = Phrases([phrase]), np.random.default_rng(seed)
            lacking = (text for text in texts if not one.occur_in(text))
            added = changed_cases(lacking, partial(Habit(phrase, texts).add_to, rng=rng), "added")
            removed = changed_cases(texts, one.remove_from, "removed")
            return [*islice(removed, most), *islice(added, most)]

        return {f"ignore: {phrase}": cases(phrase) for phrase in self._phrases}

    @cached_property
    def _phrases(self) -> list[str]:
        return list(dict.fromkeys(self.spec.ignore))

    @cached_property
    def _every(self) -> Phrases:
        return Phrases(self._phrases)

    @cached_property
    def _holding(self) -> dict[str, list[int]]:
        """The rows that hold each phrase."""
        rows = [row for row, text in enumerate(self.texts) if self._every.occur_in(text)]
        finders = {phrase: Phrases([phrase]) for phrase in self._phrases}
        return {p: [r for r in rows if one.occur_in(self.texts[r])] for p, one in finders.items()}

    @cached_property
    def _habits(self) -> dict[str, Habit]:
        return {phrase: Habit(phrase, self.texts) for phrase in self._phrases}
