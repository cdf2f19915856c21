"""A whole audit: what predicts the label without causing it, and where the classifier fails."""

from dataclasses import dataclass, field
from typing import Any

from obverse.audit.columns import Column
from obverse.audit.fields import FieldAlone
from obverse.audit.options import TOP
from obverse.audit.phrases import Finding
from obverse.audit.production import ProductionAudit
from obverse.audit.properties import Property
from obverse.audit.sample import Sample
from obverse.audit.sets import SetFinding
from obverse.audit.slices import Slice
from obverse.audit.words import Suspect
from obverse.evaluation.scorer import Scorer
from obverse.language.cleaning import Cleaning
from obverse.language.phrases import Phrases
from obverse.language.word_sets import word_set


@dataclass(frozen=True)
class Audit:
    """What an audit found. Each finding has its `label`.

    Attributes:
        scorer: The classifier.
        rows: The number of labelled rows.
        sample: Those that were searched. Repeats are left out, and a large file is sampled.
        findings: Every phrase and pattern that was measured, from the one relied on most.
        top: How many phrases to show. It changes no verdict and no cure.
        sets: What swapping each built-in set of terms does.
        properties: The properties of whole texts that predict the label.
        slices: The groups of rows on which the classifier does badly.
        words: Single words that predict a label without causing it.
        sentiment: Whether the labels are sentiments to one of Obverse's models. The `words` are
            then found by its editor, and otherwise they are the words of unneeded `phrases`.
        columns: The file's other columns that predict the label.
        fields: With two text fields, how well each predicts the label by itself.
        production: How production differs from these rows, if rows from production were given.
        encoder: The sentence encoder that judged the cues, if not the model's own or the default.
        by_words: Whether there was none, since the model has word counts alone.
    """

    scorer: Scorer = field(repr=False)
    rows: int
    sample: Sample = field(repr=False)
    findings: list[Finding] = field(repr=False)
    top: int = TOP
    sets: list[SetFinding] = field(default_factory=list)
    properties: list[Property] = field(default_factory=list)
    slices: list[Slice] = field(default_factory=list)
    words: list[Suspect] = field(default_factory=list)
    sentiment: bool = False
    columns: list[Column] = field(default_factory=list)
    fields: list[FieldAlone] = field(default_factory=list)
    production: ProductionAudit | None = None
    encoder: str | None = None
    by_words: bool = False

    @property
    def rows_read(self) -> int:
        """The number of rows that were searched."""
        return len(self.sample.texts)

    @property
    def phrases(self) -> list[Finding]:
        """The `top` phrases, and the terms that the user asked about."""
        return first([one for one in self.findings if not one.candidate.is_pattern], self.top)

    @property
    def patterns(self) -> list[Finding]:
        """The findings whose text varies."""
        return [one for one in self.findings if one.candidate.is_pattern]

    @property
    def shortcuts(self) -> list[str]:
        """The phrases that are shortcuts or fixed parts of one, ready to give as `ignore`."""
        return [part for one in self.findings if one.shortcut for part in one.candidate.fixed]

    @property
    def cure(self) -> dict[str, list[str]]:
        """The choices of training that remove every shortcut, as keyword arguments."""
        swapped = [one.name for one in self.sets if one.shortcut]
        # A phrase needs no flag of its own if a set swaps it or a pattern takes it out. Inside a
        # sentence, one swapped term is enough: "and her" would only be cut out of good text.
        terms = [term for name in swapped for term in word_set(name).terms.phrases]
        found, swaps = (one.candidate for one in self.findings if one.shortcut), Phrases(terms)
        cues = [one.cue for one in found if one.detached or not swaps.occur_in(one.phrase)]
        covered = Cleaning(terms, kinds=[value for choice, value in cues if choice == "strip"])
        choices: dict[str, list[str]] = {"swap": swapped} if swapped else {}
        for choice, value in cues:
            if choice != "ignore" or covered(value):
                choices.setdefault(choice, []).append(value)
        return choices

    @property
    def undescribed(self) -> list[Any]:
        """The labels that need a description before their phrases can be judged."""
        unknown = {one.label for one in self.findings if one.verdict == "unknown"}
        return [label for label in self.scorer.labels if label in unknown]


def first(findings: list[Finding], count: int) -> list[Finding]:
    """The first `count` of the `findings`, and with them any that the user asked about."""
    others = [one for one in findings if not one.evidence.asked][:count]
    return [one for one in findings if one.evidence.asked or one in others]
