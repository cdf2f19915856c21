"""How much a cue has to do with its label, guessed from the rows' words where there is no encoder.

People say a cause in their own sentences too, while the words of a signature go with a label only
in the signature. So a cue inside a sentence is always given the benefit of the doubt.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from obverse.audit.cues import Candidate, Occurrence, cleaning_of, has_words, stands_apart
from obverse.audit.sample import Sample
from obverse.encoding.words import words_of
from obverse.language.cleaning import Cleaning
from obverse.language.english import FUNCTION_WORDS
from obverse.records import joined

_ROWS, _CHARACTERS = 5000, 500_000


def word_relatedness(
    candidates: Sequence[Candidate], stated: Mapping[int, str], sample: Sample
) -> list[float | None]:
    """For each cue, the share of its words' link to its label that is left inside sentences.

    Args:
        candidates: The cues.
        stated: The description or the name of each label that has one. Its words count in full.
        sample: The rows.
    """
    count = sample.affordable(_ROWS, _CHARACTERS)
    lines, marks = list(map(joined, sample.texts[:count])), sample.marks[:count]
    tags = cleaning_of(*(one.cue for one in candidates if one.detached))
    whole = [set(words_of(line)) for line in lines]
    rest = [set(words_of(_without(line, tags))) for line in lines]

    def left(word: str, label: int) -> float:
        before, after = (
            _link(np.array([word in row for row in rows]), marks[:, label])
            for rows in (whole, rest)
        )
        return float(np.clip(after / before, 0, 1)) if before > 0 else 0.0

    def related(cue: Candidate) -> float:
        is_all = [
            not any(map(has_words, rest[one.row])) for one in cue.occurrences if one.row < count
        ]
        # Where texts are made of stock sentences, those are all that they say.
        if not cue.detached or fmean(is_all or [0]) > 0.5:
            return 1.0
        words = set(filter(has_words, words_of(cue.phrase))) - FUNCTION_WORDS
        if words & set(words_of(stated.get(cue.label, ""))):
            return 1.0
        return fmean([left(word, cue.label) for word in words] or [0])

    return list(map(related, candidates))


def _link(holds: NDArray[np.bool_], has: NDArray[np.bool_]) -> float:
    """How much more often the rows that have a label hold a word than the others do."""
    return float(holds[has].sum() / max(1, has.sum()) - holds[~has].sum() / max(1, (~has).sum()))


def _without(line: str, tags: Cleaning) -> str:
    """A `line` with blanks for each match of the `tags` that stands apart in it, or ends it."""
    rest = line
    for start, end, _ in tags.find(line):
        if end == len(line) or stands_apart(Occurrence(0, start, end, line[start:end]), line):
            rest = rest[:start] + " " * (end - start) + rest[end:]
    return rest
