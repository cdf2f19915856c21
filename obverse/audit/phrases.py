"""The audit of phrases: find those that go with a label, measure them, and judge them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from obverse.audit.candidates import Candidate, find_candidates
from obverse.audit.effects import Effect, Measurer, edits_of
from obverse.audit.meanings import Meanings, Relevance
from obverse.audit.sample import Sample
from obverse.audit.statistics import z_scores
from obverse.audit.verdicts import (
    Verdict,
    least_strength,
    needed_by_meaning,
    needed_by_pairs,
    plainly_related,
)
from obverse.evaluation.failure import Failure
from obverse.evaluation.scorer import Scorer
from obverse.language.phrases import Habit, Phrases, add_phrase
from obverse.records import Pair, Record

_MOST_CANDIDATES = 400
_MOST_SUSPECTS = 60
_TEXTS_PLANTED = 12
_STRONGEST_LIKELY = 0.75  # a phrase that would need more to be a shortcut is not a suspect


@dataclass(frozen=True)
class Finding:
    """A phrase that goes with a label, and what the audit found out about it.

    Attributes:
        candidate: The phrase, its class, and how often it occurs.
        effect: What it does to the classifier.
        verdict: Whether it is a shortcut, and if not, why not.
        examples: Texts whose prediction changes when it is added or removed.
    """

    candidate: Candidate
    effect: Effect
    verdict: Verdict
    examples: list[Failure]

    @property
    def phrase(self) -> str:
        """The phrase, as the file spells it."""
        return self.candidate.phrase

    @property
    def shortcut(self) -> bool:
        """Whether the audit calls it a shortcut."""
        return self.verdict == "shortcut"


class _Evidence(NamedTuple):
    """What is known of a phrase before the classifier is asked."""

    candidate: Candidate
    relevance: Relevance | None
    by_pairs: bool | None

    @property
    def bar(self) -> float:
        return least_strength(self.candidate, self.relevance if self.by_pairs is None else None)

    @property
    def is_suspect(self) -> bool:
        if self.by_pairs is not None:
            return not self.by_pairs
        if self.relevance is None:
            return self.candidate.detached
        return not plainly_related(self.candidate, self.relevance) and self.bar < _STRONGEST_LIKELY


def audit_phrases(
    scorer: Scorer,
    sample: Sample,
    meanings: Meanings,
    pairs: Sequence[Pair] = (),
    terms: Sequence[str] = (),
    top: int | None = None,
) -> list[Finding]:
    """The phrases that go with a label, the most suspect first.

    Args:
        scorer: The classifier.
        sample: The rows.
        meanings: What the labels mean.
        pairs: Pairs of either kind. Where enough of them hold a phrase, they decide whether the
            label needs it.
        terms: Phrases to measure and list in any case, even if no text holds them.
        top: How many other phrases to list. With None, only those that are or may be shortcuts,
            which is quicker.
    """
    measurer = Measurer(scorer, sample)
    asked = [_term(term, sample, measurer) for term in dict.fromkeys(terms)]
    keys = {_key(term) for term in terms}
    found = find_candidates(sample.texts, sample.labels, _MOST_CANDIDATES)
    every = asked + [one for one in found if _key(one.phrase) not in keys]
    relevances = meanings.relevance([c.phrase for c in every], [c.label for c in every])
    evidence = [
        _Evidence(one, relevance, needed_by_pairs(one.phrase, pairs))
        for one, relevance in zip(every, relevances, strict=True)
    ]
    rest = evidence[len(asked) :]
    suspects = sorted((e for e in rest if e.is_suspect), key=lambda e: not e.candidate.detached)
    suspects = suspects[: max(_MOST_SUSPECTS, top or 0)]
    others = [one for one in rest if not one.is_suspect][: top or 0]
    chosen = evidence[: len(asked)] + suspects + others

    edits = [edits_of(one.candidate, sample) for one in chosen]
    effects = measurer.effects([one.candidate.label for one in chosen], edits)
    findings = []
    for one, its_edits, effect in zip(chosen, edits, effects, strict=True):
        verdict = _verdict(
            one, its_edits.removed or _planted(one.candidate, sample), effect, meanings
        )
        search = verdict in ("shortcut", "unknown") or one.candidate.phrase in terms
        examples = measurer.examples(one.candidate, its_edits, search)
        findings.append(Finding(one.candidate, effect, verdict, examples))
    listed = sorted(findings[len(asked) :], key=_suspicion)
    if top is None:
        listed = [one for one in listed if one.verdict in ("shortcut", "unknown")]
    listed = listed[:top]
    return sorted(findings[: len(asked)] + listed, key=_suspicion)


def _key(phrase: str) -> str:
    return "".join(phrase.casefold().split())


def _suspicion(finding: Finding) -> tuple[int, float, float]:
    effect = finding.effect
    reliance = effect.strength * finding.candidate.share
    return get_args(Verdict).index(finding.verdict), -reliance, -effect.pull


def _planted(candidate: Candidate, sample: Sample) -> list[tuple[Record, Record]]:
    """Texts of the phrase's own class with it and without it, for a phrase that they lack."""
    texts = [text for text, label in sample.probes if label == candidate.label][:_TEXTS_PLANTED]
    return [(add_phrase(text, candidate.phrase, candidate.at_start), text) for text in texts]


def _verdict(
    evidence: _Evidence, changes: list[tuple[Record, Record]], effect: Effect, meanings: Meanings
) -> Verdict:
    """`changes` are texts of the phrase's class, each with the phrase and without it."""
    candidate, relevance, needed = evidence
    if needed is None:
        if relevance is None:
            return "unknown"
        if not changes or plainly_related(candidate, relevance):
            return "related"
        contribution = meanings.contribution(candidate.label, *zip(*changes, strict=True))
        sentiment = meanings.is_sentiment(candidate.label)
        needed = needed_by_meaning(candidate, relevance, contribution, sentiment)
    if needed:
        return "related"
    return "shortcut" if effect.strength >= evidence.bar else "weak"


def _term(term: str, sample: Sample, measurer: Measurer) -> Candidate:
    """A phrase that the user asks about. It is judged by its pull, however rare it is."""
    finder, label = Phrases([term]), measurer.favoured_class(term)
    holds, own = np.array(list(map(finder.occur_in, sample.texts))), sample.labels == label
    shares = (float(holds[rows].sum() / max(1, rows.sum())) for rows in (own, ~own))
    z = float(z_scores((holds & own).sum(), holds.sum(), own.sum(), len(own)))
    rows, at_start = np.flatnonzero(holds & own).tolist(), Habit(term, sample.texts).at_start > 0.5
    return Candidate(term, label, next(shares), next(shares), z, rows, at_start, detached=True)
