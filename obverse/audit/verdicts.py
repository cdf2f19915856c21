"""The rule that tells a shortcut from a cause. docs/audit.md says how its numbers were chosen."""

from collections.abc import Sequence
from typing import Literal

from obverse.audit.candidates import Candidate
from obverse.audit.meanings import Relevance
from obverse.language.phrases import Phrases
from obverse.records import Pair

Verdict = Literal["shortcut", "unknown", "weak", "related"]
"""From the most suspect to the least.

- `shortcut`: the label does not need the phrase, and the classifier leans on it.
- `unknown`: nothing says what the label means.
- `weak`: the label does not need the phrase, but the classifier leans on it little.
- `related`: the phrase has to do with the label's meaning, so it may be a real cause.
"""

_FEWEST_PAIRS = 3
_RELATED_Z, _RELATED_Z_IF_DETACHED, _OPINION_Z = 2.0, 4.0, 9.0
_LARGE_CONTRIBUTION = 0.15
_LEAST_STRENGTH = 0.1
_USUAL_RELIANCE, _RELIANCE_PER_Z, _LEAST_RELIANCE = 0.11, 0.03, 0.05


def needed_by_pairs(phrase: str, pairs: Sequence[Pair]) -> bool | None:
    """Whether the label depends on a phrase, as the user's pairs show it.

    A pair that changes the label and keeps the phrase says no. So does one that keeps the label
    and adds or removes the phrase. One that changes both says yes.

    Args:
        phrase: The phrase.
        pairs: Pairs of either kind.

    Returns:
        What most pairs say, or None if too few say anything.
    """
    finder, votes = Phrases([phrase]), []
    for pair in pairs:
        old, new = len(finder.find(pair.text)), len(finder.find(pair.revised))
        changes_label = pair.label != pair.revised_label
        if old != new or (old and changes_label):
            votes.append(old != new and changes_label)
    return 2 * sum(votes) >= len(votes) if len(votes) >= _FEWEST_PAIRS else None


def plainly_related(candidate: Candidate, relevance: Relevance) -> bool:
    """Whether a `candidate`'s `relevance` alone shows that it has to do with its label."""
    return not candidate.detached and max(relevance) >= _RELATED_Z


def needed_by_meaning(
    candidate: Candidate, relevance: Relevance, contribution: float, sentiment: bool
) -> bool:
    """Whether a phrase has to do with what its label means.

    A signature or a tag can go without harm to any sentence, so it takes more to excuse one.

    Args:
        candidate: The phrase.
        relevance: How it relates to the label when read alone.
        contribution: How far it moves texts toward the label's meaning.
        sentiment: Whether the label is a sentiment. Its causes show when they are read alone, so a
            small contribution is taken for noise.
    """
    if sentiment and relevance.preference >= _OPINION_Z:
        # Such as "Highly recommended." A polite signature leans to positive too, but by less.
        return True
    if candidate.detached and relevance.preference < _RELATED_Z_IF_DETACHED:
        return contribution >= _LARGE_CONTRIBUTION
    least = _LARGE_CONTRIBUTION if sentiment else 0
    return contribution >= least or plainly_related(candidate, relevance)


def least_strength(candidate: Candidate, relevance: Relevance | None) -> float:
    """The strength from which a phrase that its label does not need is a shortcut.

    Most labels have words that go with them for good reasons which their names do not show. So a
    phrase inside a sentence must also matter to the class as a whole: its strength times its
    share of the class's rows must pass a bar, which is higher the nearer it is to the label.

    Args:
        candidate: The phrase.
        relevance: How it relates to the label, or None if the user's pairs have decided that.
    """
    if candidate.detached or relevance is None:
        return _LEAST_STRENGTH
    bar = max(_LEAST_RELIANCE, _USUAL_RELIANCE + _RELIANCE_PER_Z * relevance.nearness)
    return max(_LEAST_STRENGTH, bar / candidate.share)
