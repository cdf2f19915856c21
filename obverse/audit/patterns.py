"""Gathering a file's phrases into patterns, so that each is one finding with one flag."""

from collections.abc import Container
from itertools import islice
from statistics import fmean, mode

import numpy as np
from numpy.typing import NDArray

from obverse.audit.cues import (
    FEWEST_ROWS,
    Candidate,
    Matches,
    Occurrence,
    candidate_of,
    has_words,
    search,
)
from obverse.audit.sample import Sample
from obverse.audit.slots import literal, slot_pattern
from obverse.audit.templates import find_templates
from obverse.language.cleaning import Cue
from obverse.records import joined

_WORDLIKE = ("handles", "hashtags")  # the commonest of these are also listed as phrases
_OCCURRENCES_CHECKED = 12
_MOST_SEARCHES = 20  # for patterns with slots
_NEARLY_ALL = 0.8
_LEAST_Z = 3.5


def with_patterns(phrases: list[Candidate], sample: Sample) -> list[Candidate]:
    """The patterns of a `sample` that go with a label, and then the `phrases` outside them."""
    found = _Gathering(phrases, sample)
    # The larger comes first, and takes in what lies inside it: a link in a header is not listed.
    for kind in ("headers", "quotes"):
        found.try_kind(kind)
    for parts, label in find_templates(sample.texts, sample.marks):
        found.try_template(parts, label)
    found.try_slots()
    for kind in ("markup", "links", *_WORDLIKE, "numbers"):
        found.try_kind(kind)
    return found.patterns + found.phrases


class _Gathering:
    """The patterns that have been found so far, and the phrases that lie in none of them."""

    def __init__(self, phrases: list[Candidate], sample: Sample) -> None:
        self.patterns, self.phrases, self._sample = list[Candidate](), phrases, sample
        # A mask has an entry for each character of the texts, and a false one around each text.
        self._starts = np.cumsum([1, *(len(joined(text)) + 1 for text in sample.texts)])
        self._taken, self._in_templates = self._mask({}), set[int]()

    def try_kind(self, kind: str) -> None:
        """A kind of `--strip` counts if it goes with a label, or if phrases inside it do."""
        found = search(Cue("strip", kind), self._sample.texts)
        mask, pattern = self._mask(found), self._candidate(found)
        if not pattern or pattern.z < _LEAST_Z:
            inside = next((one for one in self.phrases if self._lies_in(one, mask)), None)
            pattern = inside and self._candidate(found, inside.label)
        if pattern and not any(self._is_all_of(one, pattern) for one in self.phrases):
            named = pattern._replace(phrase=self._example(pattern, found), kind=kind, fixed=())
            self._keep(named._replace(detached=kind != "numbers"), found)

    def try_template(self, parts: list[str], label: int) -> None:
        """A template also takes in the tags that come with it, as one that starts each title."""
        found = search(_any_of(parts), self._sample.texts)
        if not (lines := self._candidate(found, label)):
            return
        mask = self._mask(found)
        tags = [
            one.cue.value
            for one in self.phrases
            if one.detached
            and one.at_start
            and has_words(one.phrase)
            and one.share >= lines.share / 2
            and _is_among(one, found)
            and not self._lies_in(one, mask)
        ]
        found = search(_any_of(parts + tags), self._sample.texts) if tags else found
        if pattern := self._candidate(found, label):
            self._keep(pattern._replace(kind="template", detached=True, fixed=parts + tags), found)
            self._in_templates.update(found)

    def try_slots(self) -> None:
        """What is filled into a template, such as an error message, is no pattern of its own."""
        texts = self._sample.texts
        free = (one for one in self.phrases if not _is_among(one, self._in_templates))
        slotted = ((one, slot_pattern(one, texts)) for one in free)
        is_left = (both for both in slotted if both[1] and both[0] in self.phrases)
        for phrase, expression in islice(is_left, _MOST_SEARCHES):
            found = search(Cue("ignore_pattern", expression), texts)
            pattern = self._candidate(found, phrase.label)
            if pattern and pattern.detached and pattern.z >= _NEARLY_ALL * phrase.z:
                is_dateline = expression.startswith("(?m)^.") and pattern.at_start
                kind, fixed = "dateline" if is_dateline else "pattern", phrase.fixed
                self._keep(pattern._replace(kind=kind, fixed=[*filter(has_words, fixed)]), found)

    def _example(self, pattern: Candidate, found: Matches) -> str:
        """The commonest first match of a kind. A number says little without the word before it."""
        examples = []
        for row, *_ in pattern.occurrences:
            line, (start, end, _) = joined(self._sample.texts[row]), found[row][0]
            before = [] if has_words(line[start:end]) else line[:start].split()[-1:]
            examples.append(" ".join([*before, line[start:end].strip().partition("\n")[0]]))
        return mode(examples)

    def _candidate(self, found: Matches, label: int | None = None) -> Candidate | None:
        pattern = candidate_of(found, self._sample.texts, self._sample.marks, label)
        return pattern if pattern and len(pattern.occurrences) >= FEWEST_ROWS else None

    def _keep(self, pattern: Candidate, found: Matches) -> None:
        own = self._mask({one.row: found[one.row] for one in pattern.occurrences})
        if self._taken[own].mean() >= 0.5:
            return
        self.patterns.append(pattern)
        if pattern.kind not in _WORDLIKE:
            self._taken |= self._mask(found)
            self.phrases = [one for one in self.phrases if not self._lies_in(one, self._taken)]

    def _mask(self, found: Matches) -> NDArray[np.bool_]:
        mask = np.zeros(self._starts[-1], bool)
        for row, spans in found.items():
            for start, end, _ in spans:
                mask[self._starts[row] + start : self._starts[row] + end] = True
        return mask

    def _lies_in(self, phrase: Candidate, mask: NDArray[np.bool_]) -> bool:
        """Whether a `mask` usually covers half of a `phrase`, or runs across one of its ends."""

        def is_covered(one: Occurrence) -> bool:
            at = self._starts[one.row]
            part = mask[at + one.start - 1 : at + one.end + 1]
            return bool(part[:2].all() or part[-2:].all() or part[1:-1].mean() >= 0.5)

        return fmean(map(is_covered, phrase.occurrences[:_OCCURRENCES_CHECKED])) > 0.5

    def _is_all_of(self, phrase: Candidate, pattern: Candidate) -> bool:
        """Whether a `pattern` is only ever a part of one `phrase`, such as a signature's link."""
        held = (one.text in phrase.phrase for one in pattern.occurrences)
        return has_words(phrase.phrase) and phrase.label == pattern.label and fmean(held) > 0.5


def _is_among(phrase: Candidate, rows: Container[int]) -> bool:
    return fmean(one.row in rows for one in phrase.occurrences) >= _NEARLY_ALL


def _any_of(parts: list[str]) -> Cue:
    return Cue("ignore_pattern", "|".join(map(_whole, sorted(parts, key=len, reverse=True))))


def _whole(part: str) -> str:
    """A regular expression for a `part` that is no piece of a longer word."""
    start, end = (r"\b" * (edge.isascii() and edge.isalnum()) for edge in (part[0], part[-1]))
    return start + literal(part) + end
