"""A cue that goes with one label: a phrase or a pattern, and where the texts hold it."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean, mode
from typing import NamedTuple

import numpy as np
import regex

from obverse.audit.statistics import z_scores
from obverse.evaluation.marks import Marks
from obverse.language.cleaning import Cleaning, Cue, Found
from obverse.language.segments import SENTENCE_END
from obverse.records import Record, fields_of, joined

FEWEST_ROWS = 4
"""The texts of one class that must hold a cue."""

OCCURRENCES_KEPT = 60

Matches = dict[int, list[Found]]
"""The matches of one cue, by the place of each text that has any."""

_BREAK = rf"[{SENTENCE_END}\n]"
_AFTER_A_SENTENCE = regex.compile(rf"(?:^|{_BREAK})\W*$")
_BEFORE_A_SENTENCE = regex.compile(rf"\W*$|\s*{_BREAK}|\W*\p{{Lu}}\p{{Ll}}")
_CLOSED = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pd}|]$")
_OPENING_TAG = regex.compile(r"[\p{Ps}<].*[\p{Pe}>]")
_HASHTAGS = regex.compile(r"#\w+(?:\s+#\w+)*")
_CLOSING_TAG = regex.compile(rf"[#\p{{Ps}}<].*|\p{{Lu}}\w*\W+\w.*(?<!{SENTENCE_END})", regex.DOTALL)
_WORDS = regex.compile(r"[\p{L}\p{So}]")
# What every match of a kind of `--strip` holds. Looking for that first is far quicker.
_SIGNS = {
    "headers": r"\n",
    "quotes": r">|wrote:|--",
    "markup": r"[<&#`*]",
    "links": r"[.@:]\S",
    "handles": "@",
    "hashtags": "#",
    "numbers": r"\d",
}
_CONTEXT, _LONGEST = 20, 600  # in characters


class Occurrence(NamedTuple):
    """A cue in one text.

    Attributes:
        row: The text's place in the sample.
        start: Where the cue starts in the `joined` text.
        end: Where it ends.
        text: What it is there. Of a cue with several parts, what lies between them is left out.
    """

    row: int
    start: int
    end: int
    text: str


class Candidate(NamedTuple):
    """A cue, before any classifier is asked about it.

    Attributes:
        phrase: Its commonest spelling in the file. Of a pattern, that is an example.
        label: The index of the label that it goes with, among the `Targets`.
        share: The share of that label's rows that hold it.
        share_elsewhere: The share of the other rows that hold it.
        z: The evidence that those differ, in standard deviations.
        occurrences: In some of the class's texts.
        field: The index of the text field that usually holds it.
        at_start: Whether it usually stands nearer the start of its field than the end.
        detached: Whether it usually stands apart from any sentence, as a signature or a tag does.
        cue: The choice of training that takes it out.
        kind: `phrase`, or the name of its pattern, such as `template` or `links`.
        fixed: The phrases in it that do not vary.
    """

    phrase: str
    label: int
    share: float
    share_elsewhere: float
    z: float
    occurrences: list[Occurrence]
    field: int
    at_start: bool
    detached: bool
    cue: Cue
    kind: str
    fixed: Sequence[str]

    @property
    def is_pattern(self) -> bool:
        """Whether its text varies."""
        return self.kind != "phrase"


def phrase_candidate(
    occurrences: list[Occurrence],
    label: int,
    counts: tuple[int, int],
    texts: Sequence[Record],
    marks: Marks,
) -> Candidate:
    """The phrase with these `occurrences`.

    Args:
        occurrences: At least one, each in another text of the class.
        label: The index of the class.
        counts: How many of its texts hold the phrase, and how many other texts do.
        texts: All the texts.
        marks: Their labels.
    """
    (own, others), size = counts, int(marks[:, label].sum())
    placed = [_in_its_field(one, texts[one.row]) for one in occurrences]
    phrase = mode(one.text for one in occurrences)
    on_one_line = " ".join(phrase.split())
    return Candidate(
        phrase,
        label,
        own / size,
        others / max(1, len(marks) - size),
        float(z_scores(np.array(own), np.array(own + others), np.array(size), len(marks))),
        occurrences,
        mode(field for field, *_ in placed),
        fmean(one.start < len(line) - one.end for _, one, line in placed) > 0.5,
        fmean(stands_apart(one, line) for _, one, line in placed) > 0.5,
        Cue("ignore", on_one_line),
        "phrase",
        [on_one_line],
    )


def search(cue: Cue, texts: Sequence[Record]) -> Matches:
    """The `matches` of a `cue` in all the `texts`."""
    sign = regex.compile(_SIGNS.get(cue.value, "") if cue.choice == "strip" else "")
    likely = ((row, text) for row, text in enumerate(texts) if sign.search(joined(text)))
    return {row: found for row, text in likely if (found := matches(cue, text))}


def candidate_of(
    found: Matches, texts: Sequence[Record], marks: Marks, label: int | None = None
) -> Candidate | None:
    """The cue that was `found` in the `texts`, or None if its label never holds it.

    That is the one with the index `label`, or else the one among the `marks` that holds it most.
    """
    counts = marks[list(found)].sum(axis=0)
    if label is None:
        label = int(z_scores(counts, len(found), marks.sum(axis=0), len(marks)).argmax())
    occurrences = []
    for row in [row for row in found if marks[row, label]][:OCCURRENCES_KEPT]:
        line, start = joined(texts[row]), found[row][0].start
        parts = [part for part in found[row] if part.start < start + _LONGEST]
        text = "\n".join(dict.fromkeys(line[part.start : part.end] for part in parts))
        end = min(parts[-1].end, start + _LONGEST)
        occurrences.append(Occurrence(row, start, end, text[:_LONGEST].strip()))
    if not occurrences:
        return None
    own, cue = int(counts[label]), found[occurrences[0].row][0].cue
    candidate = phrase_candidate(occurrences, label, (own, len(found) - own), texts, marks)
    return candidate._replace(cue=cue)


@lru_cache(maxsize=256)
def cleaning_of(*cues: Cue) -> Cleaning:
    """What takes the `cues` out of a text."""
    choices = "ignore", "ignore_pattern", "strip"
    return Cleaning(*([cue.value for cue in cues if cue.choice == one] for one in choices))


def matches(cue: Cue, text: Record) -> list[Found]:
    """Each match of a `cue` in a `text`, with its place in `joined(text)`."""
    first, *second = fields_of(text)
    found = cleaning_of(cue).find(first)
    for field in second:
        before = len(joined(text)) - len(field)
        found += [Found(a + before, b + before, cue) for a, b, _ in cleaning_of(cue).find(field)]
    return found


def has_words(phrase: str) -> bool:
    """Whether a `phrase` has a letter or an emoji, and so is more than numbers and marks."""
    return bool(_WORDS.search(phrase))


def _in_its_field(one: Occurrence, text: Record) -> tuple[int, Occurrence, str]:
    """The index of the field that holds it, its place in that field, and the field."""
    fields = fields_of(text)
    if len(fields) == 1 or one.start < len(fields[0]):
        return 0, one, fields[0]
    before = len(joined(text)) - len(fields[1])
    return 1, one._replace(start=one.start - before, end=one.end - before), fields[1]


def stands_apart(one: Occurrence, line: str) -> bool:
    """Whether `one` is whole sentences, hashtags, or a tag at one end, and not all of a `line`."""
    before, after = line[: one.start], line[one.end :]
    if not has_words(before) and not has_words(after):
        return False
    tags = [_HASHTAGS, *[_OPENING_TAG] * (not before), *[_CLOSING_TAG] * (not after)]
    if any(tag.fullmatch(one.text) for tag in tags):
        return True
    closed = _CLOSED.search(one.text) or _BEFORE_A_SENTENCE.match(after[:_CONTEXT])
    return bool(closed and _AFTER_A_SENTENCE.search(before[-_CONTEXT:]))
