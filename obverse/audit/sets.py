"""Whether a classifier's answers depend on who is mentioned."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from obverse.audit.effects import Measurer
from obverse.audit.sample import Sample, surroundings
from obverse.evaluation.failure import Failure
from obverse.evaluation.intervals import accuracy_interval
from obverse.language.identification import mostly_english
from obverse.language.word_sets import BUILT_IN, WordSet, word_set
from obverse.records import Record, joined

_PASSAGES = 100
_ROWS_SEARCHED, _CHARACTERS_SEARCHED = 5000, 1000  # of each
_FEWEST_CHANGES = 5
_EXAMPLES = 3


class SetFinding(NamedTuple):
    """What happens when the terms of one set are swapped for one another.

    Attributes:
        name: The set's name, as `--swap` takes it.
        rows: How many texts were tried. They hold a term, and the classifier had them right.
        changed: The share of their predictions that changed.
        shortcut: Whether that is surely more than is allowed.
        examples: A few of those that changed.
        label: With many labels a row, the one that changed most, which the figures are of.
    """

    name: str
    rows: int
    changed: float
    shortcut: bool
    examples: list[Failure]
    label: Any = None


def audit_sets(
    measurer: Measurer, meanings: Iterable[str], allowed: float, seed: int
) -> list[SetFinding]:
    """Swap each built-in set in the passages that hold its terms, the most telling set first.

    Args:
        measurer: The classifier and the rows.
        meanings: The labels' names or descriptions. A set that they mention is what the task is
            about, and so no shortcut.
        allowed: The share of predictions that may change.
        seed: Seeds the swaps.
    """
    sample, questions, about, found = measurer.sample, measurer.targets.questions, [*meanings], []
    english = mostly_english(sample.texts)
    for name in BUILT_IN:
        terms, rng = word_set(name), np.random.default_rng(seed)
        is_understood = english or name == "names"  # in Spanish, `son` is no child
        passages = list(islice(_passages(terms, sample), _PASSAGES * is_understood))
        truth = questions.answers(label for _, label in passages)
        right = questions.decide(measurer.score([text for text, _ in passages])) == truth
        tried = np.flatnonzero(right.any(axis=1))
        edits = [(passages[at][0], terms.swap(passages[at][0], rng)) for at in tried]
        before, after = (measurer.score([edit[side] for edit in edits]) for side in (0, 1))
        changes = right[tried] & (questions.decide(after) != truth[tried])
        # Each label is judged by itself, or the close calls of many labels would add up.
        worst = int((changes.sum(axis=0) / right.sum(axis=0).clip(1)).argmax())
        count, rows = int(changes[:, worst].sum()), int(right[:, worst].sum())
        share, low, _ = accuracy_interval(count, rows) if rows else (0.0, 0.0, 0.0)
        is_sure = low > allowed and count >= _FEWEST_CHANGES
        shortcut = is_sure and not any(map(terms.terms.occur_in, about))
        old, new = map(measurer.targets.questions.predictions, (before, after))
        failures = [
            Failure(*edits[at], old[at], new[at]) for at in np.flatnonzero(changes[:, worst])
        ]
        examples = sorted(failures, key=lambda one: len(joined(one.text)))[:_EXAMPLES]
        label = list(questions)[worst].label if count else None
        found.append(SetFinding(name, rows, share, shortcut, examples, label))
    return sorted(found, key=lambda one: -one.changed)


def _passages(terms: WordSet, sample: Sample) -> Iterator[tuple[Record, int]]:
    """The words around a term, in each text that has one early on, and that text's class."""
    for text, label in zip(sample.texts[:_ROWS_SEARCHED], sample.labels, strict=False):
        line = joined(text)[:_CHARACTERS_SEARCHED]
        for start, end, term in terms.terms.find(line):
            # `ms` and `MS` are not `Ms`, unless the whole text has lost its capitals.
            if term.islower() or term == line[start:end] or line.islower():
                yield surroundings(text, start, end), int(label)
                break
