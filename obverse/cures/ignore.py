"""`--ignore`, `--ignore-pattern` and `--strip`: parts of the texts that should not matter."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from statistics import mode
from typing import NamedTuple

import numpy as np

from obverse.cures.cure import (
    ROWS_EDITED,
    Case,
    Copy,
    Cure,
    Edits,
    HeldOutScore,
    Rng,
    draw,
)
from obverse.errors import ObverseError
from obverse.io.inputs import Inputs
from obverse.io.messages import Problem, some_of
from obverse.language.cleaning import Cleaning, Cue, Found, cut
from obverse.language.phrases import nearest_phrase
from obverse.language.segments import count_words, join_words
from obverse.records import Record, fields_of, joined, record_of
from obverse.spec import TrainSpec, flag_of

MOST_PHRASES = 1000
_PENALTY = 500.0  # only near variants are left to it. docs/recommended.md says how it was chosen.
# Rows with a cue taken out, and as many with it put in. Of many cues, only the commonest get any.
_ROWS_PER_CUE, _FEWEST_PER_CUE, _ROWS_FOR_ALL_CUES = 24, 4, 240
# Beyond so many cues, their tests share the rows, down to enough for the default rate of failures.
_CUES_TESTED_IN_FULL, _FEWEST_CASES = 10, 64
_PHRASES_NAMED, _TEXTS_REMEMBERED = 5, 1024
_LONG_TEXT_WORDS = 200  # the end of a longer text may lie past the encoder's limit
_FEWEST_LETTERS_LEFT, _LEAST_SHARE_LEFT, _NEARLY_EVERY = 12, 0.2, 0.9
_EXAMPLES = {
    "headers": "From: sam@example.com\nDate: Mon, 4 May 2020 09:12:00",
    "quotes": "> Thank you for your message.",
    "markup": '<br class="clear">',
    "links": "https://example.com/page",
    "handles": "@sam_lee",
    "hashtags": "#monday",
    "numbers": "2048",
}


class Use(NamedTuple):
    """How a text has a cue, so that it can be put into another in the same way.

    Attributes:
        spelled: What the cue matched.
        field: The index of the field that holds it.
        at_start: Whether it is nearer to that field's start than to its end.
    """

    spelled: str
    field: int
    at_start: bool


class Ignore(Cure):
    """Takes each cue out of the texts, and puts it into others to test a model or to train one."""

    name, removes_a_cue = "ignore", True
    score = HeldOutScore("held-out rows with the phrases moved", "ignore_accuracy", False, True)

    def __init__(self, spec: TrainSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        if len(set(spec.ignore)) > MOST_PHRASES:
            raise ObverseError(f"The phrases to ignore pass the limit of {MOST_PHRASES:,}.")
        self.cleaning = Cleaning(spec.ignore, spec.ignore_pattern, spec.strip)
        self._cues = self.cleaning.cues
        self._cleaned = lru_cache(_TEXTS_REMEMBERED)(self.cleaning)  # each is edited many times
        self.given_as = " and ".join(dict.fromkeys(flag_of(cue.choice) for cue in self._cues))

    def is_asked_for(self) -> bool:
        return bool(self.cleaning)

    def problems(self) -> Iterator[Problem]:
        rows, absent = self.inputs.training, [cue for cue in self._cues if not self._uses[cue]]
        if phrases := [value for choice, value in absent if choice == "ignore"]:
            near = (nearest_phrase(one, self.texts) for one in phrases[:_PHRASES_NAMED])
            meant = " or ".join(map(repr, filter(None, near)))
            message = f"a phrase to ignore never occurs: {some_of(list(map(repr, phrases)))}. " + (
                f"Did you mean {meant}?"
                if meant
                else "Check the spelling; phrases match whole words, in any letter case"
            )
            yield Problem("absent_phrase", rows.name, message)
        for choice, value in absent[len(phrases) :]:
            message = f"{flag_of(choice)} '{value}' matches nothing"
            if choice == "ignore_pattern":
                message += ". A pattern minds letter case, unless it starts with (?i)"
            yield Problem("absent_phrase", rows.name, message)
        for pattern in self.cleaning.patterns:
            if _takes_nearly_all(Cleaning(patterns=[pattern]), self.texts):
                raise ObverseError(
                    f"--ignore-pattern '{pattern}' takes out nearly all of every text of "
                    f"{rows.name}. Narrow it, as with .{{0,80}} in place of .*"
                )

    def edits(self, rng: Rng) -> Iterator[Edits]:
        """For each cue, random rows with it taken out, and other random rows with it put in.

        The model never reads the cue itself. These keep it from leaning on a near variant.
        """
        texts, uses = self.texts, self._uses
        cues = sorted(self._cues, key=lambda cue: -len(uses[cue]))
        cues = cues[: _ROWS_FOR_ALL_CUES // _FEWEST_PER_CUE]
        count = min(_ROWS_PER_CUE, _ROWS_FOR_ALL_CUES // len(cues))
        for cue in cues:
            holding = list(uses[cue])
            revised = {row: self._without(texts[row], cue) for row in draw(holding, count, rng)}
            for row in draw(np.setdiff1d(np.arange(len(texts)), holding).tolist(), count, rng):
                revised[row] = self._with(texts[row], cue, rng, for_encoder=True)
            # Edits also carry some of the texts' meaning, so many cues must not add up in full.
            yield Edits(
                self.row_edits(revised.items()), _PENALTY / len(cues) ** 0.5, uncleaned=True
            )

    def probes(self, rng: Rng) -> Iterator[Edits]:
        """Random rows, with their own cues replaced by another one or by none.

        Adding a cue is too weak a test: a model that leans on the row's own still passes it.
        """
        revised = {}
        for row in draw(range(len(self.texts)), ROWS_EDITED, rng):
            if bare := self.cleaning(self.texts[row]):
                own = self._held_by(self.texts[row])
                drawn = draw(range(len(self._cues)), len(own) + 1, rng)
                other = next((self._cues[at] for at in drawn if self._cues[at] not in own), None)
                revised[row] = (other and self._with(bare, other, rng, for_encoder=True)) or bare
        yield Edits(self.row_edits(revised.items()), penalty=0.0, scored=True)

    def copies(self, text: Record, label: int, most: int, rng: Rng) -> Iterator[Copy]:
        """The text with no cue, and with each: every cue is then as common in each class."""
        if not (bare := self.cleaning(text)):
            return
        yield Copy(bare)
        held = self._held_by(text)
        for cue in (self._cues[at] for at in sorted(draw(range(len(self._cues)), most, rng))):
            # If it is the text's only cue, the original is that copy.
            if held != {cue} and (copy := self._with(bare, cue, rng)):
                yield Copy(copy)

    def moved(self, text: Record, rng: Rng) -> Record:
        """The text with any one of the cues, or with none, in place of its own."""
        bare, drawn = self.cleaning(text), rng.integers(len(self._cues) + 1)
        if not bare:
            return text
        return (self._with(bare, self._cues[drawn - 1], rng) or bare) if drawn else bare

    def bare(self, text: Record) -> Record:
        return self.cleaning(text) or text

    def tests(self, texts: list[Record], most: int, seed: int) -> dict[str, list[Case]]:
        shared = most * _CUES_TESTED_IN_FULL // len(self._cues)
        count, places = min(most, max(shared, _FEWEST_CASES)), {t: at for at, t in enumerate(texts)}

        def cases(cue: Cue) -> list[Case]:
            rng, holding = np.random.default_rng(seed), {self.texts[r] for r in self._uses[cue]}
            ordered = sorted(holding & places.keys(), key=places.__getitem__)
            lacking = (text for text in texts if text not in holding and self._forms[cue])
            removed = (Case(text, self._without(text, cue), None, "removed") for text in ordered)
            added = (Case(text, self._with(text, cue, rng), None, "added") for text in lacking)
            return [
                *islice((case for case in removed if case.changed), most),
                *islice((case for case in added if case.changed), count),
            ]

        return {f"{cue.choice}: {cue.value}": cases(cue) for cue in self._cues}

    def _without(self, text: Record, cue: Cue) -> Record:
        """The `text` without a `cue` and whatever overlaps it, or "" if that changes its rest."""
        fields = [cut(one, _around(cue, self.cleaning.find(one))) for one in fields_of(text)]
        return new if self.cleaning(new := record_of(fields)) == self._cleaned(text) else ""

    def _with(self, text: Record, cue: Cue, rng: Rng, for_encoder: bool = False) -> Record:
        """The `text` with a `cue` where the data has it, or else wherever it is a cue by itself.

        A header is one only on a line of its own, and `Sent from .*` only at the end. If there is
        no such place, the result is "".

        Args:
            text: The text.
            cue: The cue.
            rng: Draws the use to copy.
            for_encoder: Whether to spell a phrase as the data does, since an encoder may mind
                letter case, and to put it before a text whose end may be truncated.
        """
        if not (forms := self._forms[cue]):
            return ""
        spelled, at, at_start = forms[rng.integers(len(forms))]
        if cue.choice == "ignore":
            spelled = mode(one.spelled for one in forms[:99]) if for_encoder else cue.value
        at_start = at_start or (for_encoder and count_words(text) > _LONG_TEXT_WORDS)
        fields, wanted = list(fields_of(text)), self._cleaned(text)
        old = fields[at := min(at, len(fields) - 1)]
        for sides in [(spelled, old), (old, spelled)][:: 1 if at_start else -1]:
            for fields[at] in (
                join_words(*sides),
                *(gap.join(sides) for gap in (" ", "\n", "\n\n")),
            ):
                if self.cleaning(new := record_of([one.strip() for one in fields])) == wanted:
                    return new
        return ""

    def _held_by(self, text: Record) -> set[Cue]:
        return {one.cue for field in fields_of(text) for one in self.cleaning.find(field)}

    @cached_property
    def _uses(self) -> dict[Cue, dict[int, list[Use]]]:
        """For each cue, its uses in each row that holds it."""
        uses: dict[Cue, dict[int, list[Use]]] = {cue: defaultdict(list) for cue in self._cues}
        for row, text in enumerate(self.texts):
            for at, field in enumerate(fields_of(text)):
                for start, end, cue in self.cleaning.find(field):
                    use = Use(field[start:end].strip(), at, start < len(field) - end)
                    uses[cue][row].append(use)
        return uses

    @cached_property
    def _forms(self) -> dict[Cue, list[Use]]:
        """The uses to copy. A phrase or a kind that no row holds may go to any end of any field."""
        forms = {}
        for cue, rows in self._uses.items():
            forms[cue] = [use for uses in rows.values() for use in uses]
            if not rows and cue.choice != "ignore_pattern":
                spelled = cue.value if cue.choice == "ignore" else _EXAMPLES[cue.value]
                forms[cue] = [Use(spelled, at, first) for at in (0, 1) for first in (False, True)]
        return forms


def _around(cue: Cue, found: list[Found]) -> list[tuple[int, int]]:
    """Where a `cue` is among all that was `found`, with whatever overlaps it."""
    runs, end = list[list[Found]](), 0
    for one in found:
        runs += [[]] if one.start >= end else []
        runs[-1].append(one)
        end = max(end, one.end)
    return [one[:2] for run in runs if any(other.cue == cue for other in run) for one in run]


def _takes_nearly_all(cleaning: Cleaning, texts: list[Record]) -> bool:
    """A short text under a long disclaimer keeps a small share too, but more than a few letters."""
    some = texts[:: 1 + len(texts) // ROWS_EDITED]
    before, after = (
        np.array([sum(map(str.isalnum, joined(text))) for text in side])
        for side in (some, map(cleaning, some))
    )
    is_gone = after < np.minimum(_FEWEST_LETTERS_LEFT, _LEAST_SHARE_LEFT * before)
    return bool(is_gone.sum() > _NEARLY_EVERY * len(some))
