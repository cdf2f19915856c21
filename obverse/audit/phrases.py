"""The audit of phrases and patterns: find those that go with a label, measure them, judge them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from obverse.audit.candidates import find_candidates
from obverse.audit.cues import Candidate, candidate_of, has_words, matches, search
from obverse.audit.effects import Effect, Measurer
from obverse.audit.meanings import Meanings
from obverse.audit.patterns import with_patterns
from obverse.audit.production import ProductionAudit
from obverse.audit.relatedness import relatedness
from obverse.audit.sample import Sample
from obverse.audit.verdicts import Evidence, Verdict, needed_by_pairs, production_lacks
from obverse.evaluation.failure import Failure
from obverse.language.cleaning import Cue
from obverse.model.trained import Model
from obverse.records import Pair, fields_of

_MOST_CANDIDATES = 400
_MOST_DETACHED, _MOST_OTHERS, _OF_A_LABEL = 50, 60, 2


@dataclass(frozen=True)
class Finding:
    """A phrase or a pattern that goes with a label, and what the audit found out about it.

    Attributes:
        label: The label that it goes with. With many labels a row, that may be `NO_LABEL`.
        evidence: What is known of it apart from the classifier.
        effect: What it does to the classifier.
        examples: Texts whose prediction changes when it is added or removed.
    """

    label: Any
    evidence: Evidence
    effect: Effect
    examples: list[Failure]

    @property
    def candidate(self) -> Candidate:
        """The cue, its class, and how often it occurs."""
        return self.evidence.candidate

    @property
    def phrase(self) -> str:
        """The phrase as the file spells it, or an example of the pattern."""
        return self.candidate.phrase

    @property
    def reliance(self) -> float:
        """How much of its class's lead in log-odds the classifier owes to it, from 0 to 1."""
        return self.effect.strength * self.candidate.share

    @property
    def basis(self) -> str:
        """What the verdict rests on: `pairs`, `production` or `meaning`."""
        return self.evidence.basis(self.effect.strength)

    @property
    def verdict(self) -> Verdict:
        """Whether it is a shortcut, and if not, why not."""
        return self.evidence.verdict(self.effect.strength)

    @property
    def shortcut(self) -> bool:
        """Whether the audit calls it a shortcut."""
        return self.verdict == "shortcut"

    @property
    def is_suspect(self) -> bool:
        """Whether it is a shortcut, or looks like one where the labels' meanings are unknown."""
        return self.evidence.is_suspect(self.effect.strength)


def audit_phrases(
    measurer: Measurer,
    meanings: Meanings,
    pairs: Sequence[Pair] = (),
    *,
    terms: Sequence[str] = (),
    production: ProductionAudit | None = None,
    patterns: bool = True,
    quick: bool = False,
) -> list[Finding]:
    """The cues that go with a label, from the one that the classifier relies on most.

    Args:
        measurer: The classifier and the rows.
        meanings: What the labels mean.
        pairs: Pairs of either kind.
        terms: Phrases to measure and list in any case, even if no text holds them.
        production: The rows from production, if any were given.
        patterns: Whether to gather phrases into patterns.
        quick: Whether to measure only the cues that could turn out to be shortcuts.
    """
    sample, targets, keys = measurer.sample, measurer.targets, set(map(_key, terms))
    asked = [asked_term(term, measurer) for term in dict.fromkeys(terms)]
    found = find_candidates(sample.texts, sample.marks, _MOST_CANDIDATES)
    found = [
        one
        for one in (with_patterns(found, sample) if patterns else found)
        if one.is_pattern or (has_words(one.phrase) and _key(one.phrase) not in keys)
    ]
    room = _OF_A_LABEL * len(measurer.scorer.labels)
    chosen = asked + [one for one in found if one.detached][: max(_MOST_DETACHED, room)]
    chosen += [one for one in found if not one.detached][: max(_MOST_OTHERS, room)]
    evidence = []
    for candidate, related in zip(chosen, relatedness(chosen, meanings, sample), strict=True):
        share, lacking = _in_production(candidate, production)
        by_pairs = needed_by_pairs(candidate, pairs, targets)
        evidence.append(Evidence(candidate, related, by_pairs, share, lacking, candidate in asked))
    evidence = [one for one in evidence if not quick or one.is_suspect(strength=1.0)]
    effects = measurer.effects([one.candidate for one in evidence])
    findings = []
    for one, effect in zip(evidence, effects, strict=True):
        search = one.asked or one.is_suspect(effect.strength)
        examples = measurer.examples(one.candidate, search)
        findings.append(Finding(targets.names[one.candidate.label], one, effect, examples))
    return sorted(findings, key=lambda one: (-one.reliance, -one.effect.pull))


def suspect_cues(model: Model, sample: Sample, pairs: Sequence[Pair] = ()) -> list[Finding]:
    """The `quick` form of `audit_phrases`, for one of Obverse's models."""
    return audit_phrases(Measurer(model, sample), Meanings.of(model, sample), pairs, quick=True)


def _key(phrase: str) -> str:
    return "".join(phrase.casefold().split())


def _in_production(
    candidate: Candidate, production: ProductionAudit | None
) -> tuple[float | None, bool]:
    """The share of production that holds a cue, and whether production lacks it."""
    if not production:
        return None, False
    texts, shares = production.texts, production.shares(candidate.label)
    holding = sum(bool(matches(candidate.cue, text)) for text in texts)
    return holding / len(texts), production_lacks(candidate, holding, len(texts), *shares)


def asked_cue(cue: Cue, measurer: Measurer) -> Candidate | None:
    """Any `cue` that the user asks a `measurer` about. None for a pattern that no row holds."""
    if cue.choice == "ignore":
        return asked_term(cue.value, measurer)
    sample, kind = measurer.sample, cue.value if cue.choice == "strip" else "pattern"
    held = candidate_of(search(cue, sample.texts), sample.texts, sample.marks)
    return held and held._replace(kind=kind, fixed=())


def asked_term(term: str, measurer: Measurer) -> Candidate:
    """A `term` that the user asks a `measurer` about. Several words that no row has stand apart."""
    sample, cue = measurer.sample, Cue("ignore", " ".join(term.split()))
    label = measurer.favoured_class(term)
    found = search(cue, sample.texts)
    if held := candidate_of(found, sample.texts, sample.marks, label):
        return held._replace(phrase=term, fixed=[cue.value])
    elsewhere = len(found) / max(1, int((~sample.marks[:, label]).sum()))
    apart, last = " " in cue.value, len(fields_of(sample.texts[0])) - 1
    return Candidate(term, label, 0, elsewhere, 0, [], last, False, apart, cue, "phrase", [term])
