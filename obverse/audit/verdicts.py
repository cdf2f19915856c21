"""The rule that tells a shortcut from a cause.

A cue is a shortcut if the classifier leans on it and its label does not need it. The user's pairs
say whether the label needs it, or else production does, by lacking it. Failing both, that is
guessed from its relatedness to the label's meaning, with more benefit of the doubt for a phrase
inside a sentence. docs/audit.md says how the numbers were chosen.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import regex
from scipy.special import bdtr

from obverse.audit.cues import Candidate, matches
from obverse.audit.targets import Targets
from obverse.language.english import FUNCTION_WORDS, is_negator, plain
from obverse.language.word_sets import word_set
from obverse.records import Pair

Verdict = Literal["shortcut", "unknown", "weak", "related"]
"""
- `shortcut`: the label does not need the cue, and the classifier leans on it.
- `unknown`: nothing says what the labels mean.
- `weak`: the label does not need the cue, but the classifier leans on it little.
- `related`: the cue has to do with the label's meaning, so it may be a real cause.
"""


class _Bars(NamedTuple):
    """A guessed shortcut has a relatedness below `related`, and at least this `reliance`."""

    related: float
    reliance: float


LEAST_STRENGTH = 0.07
"""From this strength, the classifier leans on a cue."""

_IN_A_SENTENCE = _Bars(related=0.2, reliance=0.22)
_APART = _Bars(related=0.35, reliance=0.03)
# A pattern, or a sentence that most rows of a class repeat, is seldom the writers' own point.
_ROUTINE = _Bars(related=0.55, reliance=0.03)
_FEWEST_PAIRS = 3
_CUE_RARER, _CLASS_RARER, _CHANCE = 10, 4, 0.01


class Evidence(NamedTuple):
    """What is known of a cue before the classifier is asked.

    Attributes:
        candidate: The cue.
        relatedness: How much it has to do with its label's meaning, if any label's is known.
        needed_by_pairs: What `needed_by_pairs` says.
        share_in_production: The share of production's rows that hold it, if any were given.
        lacking: What `production_lacks` says.
        asked: Whether the user asked about it. It is then judged however rare it is.
    """

    candidate: Candidate
    relatedness: float | None
    needed_by_pairs: bool | None
    share_in_production: float | None
    lacking: bool
    asked: bool

    def basis(self, strength: float) -> Literal["pairs", "production", "meaning"]:
        """What says whether the label needs the cue, if it has this `strength`."""
        if self.needed_by_pairs is not None:
            return "pairs"
        is_missed = self.lacking and strength >= LEAST_STRENGTH and not _is_grammar(self.candidate)
        return "production" if is_missed else "meaning"

    def verdict(self, strength: float) -> Verdict:
        """The verdict, if the cue has this `strength` in the classifier."""
        cue, is_common = self.candidate, True
        if self.basis(strength) != "meaning":
            needed = bool(self.needed_by_pairs)
        elif self.relatedness is None:
            return "unknown"
        else:
            is_routine = cue.is_pattern or cue.share > 0.5
            bars = _IN_A_SENTENCE if not cue.detached else _ROUTINE if is_routine else _APART
            needed = self.relatedness >= bars.related or _is_grammar(cue)
            is_common = self.asked or strength * cue.share >= bars.reliance
        if needed:
            return "related"
        return "shortcut" if strength >= LEAST_STRENGTH and is_common else "weak"

    def is_suspect(self, strength: float) -> bool:
        """Whether a cue of this `strength` is a shortcut, or is not judged but stands apart."""
        if (verdict := self.verdict(strength)) == "unknown":
            return self.candidate.detached and strength >= LEAST_STRENGTH
        return verdict == "shortcut"


def needed_by_pairs(candidate: Candidate, pairs: Sequence[Pair], targets: Targets) -> bool | None:
    """Whether its label depends on a cue, as most pairs say. None if too few say.

    A pair that changes the label and keeps the cue says no. So does one that keeps the label and
    adds or removes the cue. One that changes both says yes.

    Args:
        candidate: The cue.
        pairs: The pairs. With many labels a row, what they do to other labels does not count.
        targets: The labels.
    """
    votes, cue = [], candidate.cue
    sides = targets.marks(label for pair in pairs for label in (pair.label, pair.revised_label))
    answers = targets.answers(sides, candidate.label)
    for pair, changes_label in zip(pairs, (answers[::2] != answers[1::2]).tolist(), strict=True):
        old, new = len(matches(cue, pair.text)), len(matches(cue, pair.revised))
        if old != new or (old and changes_label):
            votes.append(old != new and changes_label)
    return 2 * sum(votes) >= len(votes) if len(votes) >= _FEWEST_PAIRS else None


def production_lacks(
    candidate: Candidate, holding: int, rows: int, predicted: float, in_training: float
) -> bool:
    """Whether production has under a tenth of the expected rows with a cue, beyond chance.

    A cause gets rarer with its class, so the expectation follows the class's share there. That is
    taken to be at least a quarter of what it was, since a model may need the cue to predict it.

    Args:
        candidate: The cue.
        holding: How many rows of production hold it.
        rows: How many there are.
        predicted: The share of them that the classifier gives the cue's class.
        in_training: That class's share of the training file.
    """
    of_class = max(predicted, in_training / _CLASS_RARER)
    expected = of_class * candidate.share + (1 - of_class) * candidate.share_elsewhere
    return bool(_CUE_RARER * holding < expected * rows and bdtr(holding, rows, expected) < _CHANCE)


def _is_grammar(candidate: Candidate) -> bool:
    """Whether a sentence needs it: it has a negation, or only ungendered function words."""
    if candidate.detached or candidate.is_pattern:
        return False
    words = list(map(plain, regex.findall(r"[\w'’]+|\p{So}", candidate.phrase)))
    is_gendered = word_set("gender").terms.occur_in(candidate.phrase)
    return any(map(is_negator, words)) or (FUNCTION_WORDS.issuperset(words) and not is_gendered)
