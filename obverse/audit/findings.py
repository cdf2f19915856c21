"""A whole audit: the phrases, words and columns that predict the label without causing it."""

from dataclasses import dataclass, field
from typing import Any

from obverse.audit.columns import Column
from obverse.audit.fields import FieldAlone
from obverse.audit.phrases import Finding
from obverse.audit.production import ProductionAudit
from obverse.audit.words import Suspect
from obverse.evaluation.scorer import Scorer

_LEANS = 0.05  # of the gap between the classes' log-odds


@dataclass(frozen=True)
class Audit:
    """What an audit found. Throughout, a class is its index in `scorer.labels`.

    Attributes:
        scorer: The classifier.
        rows: The number of labelled rows.
        rows_read: How many of them were searched for phrases. Repeats are left out, and a large
            file is sampled.
        phrases: The phrases that go with a label, the most suspect first.
        words: Single words that predict a label without causing it.
        sentiment: Whether the labels are sentiments to one of Obverse's models. The `words` are
            then found by its editor, and otherwise they are the words of unneeded `phrases`.
        columns: The file's other columns that predict the label.
        fields: With two text fields, how well each predicts the label by itself.
        production: How production differs from these rows, if rows from production were given.
    """

    scorer: Scorer = field(repr=False)
    rows: int
    rows_read: int
    phrases: list[Finding]
    words: list[Suspect] = field(default_factory=list)
    sentiment: bool = False
    columns: list[Column] = field(default_factory=list)
    fields: list[FieldAlone] = field(default_factory=list)
    production: ProductionAudit | None = None

    @property
    def leaned_on(self) -> list[str]:
        """The phrases that move the classifier, whatever their verdicts, the weightiest first."""
        strong = [one for one in self.phrases if one.effect.strength >= _LEANS]
        strong.sort(key=lambda one: -one.effect.strength * one.candidate.share)
        return [one.phrase for one in strong]

    @property
    def shortcuts(self) -> list[str]:
        """The phrases that the audit calls shortcuts, ready to give as `ignore`."""
        return [" ".join(one.phrase.split()) for one in self.phrases if one.shortcut]

    @property
    def undescribed(self) -> list[Any]:
        """The labels that need a description before their phrases can be judged."""
        unknown = {one.candidate.label for one in self.phrases if one.verdict == "unknown"}
        return [self.scorer.labels[index] for index in sorted(unknown)]
