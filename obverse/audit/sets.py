"""Whether a classifier's answers depend on who is mentioned."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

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
    """

    name: str
    rows: int
    changed: float
    shortcut: bool
    examples: list[Failure]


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
    sample, labels, about, found = measurer.sample, measurer.scorer.labels, list(meanings), []
    english = mostly_english(sample.texts)
    for name in BUILT_IN:
        terms, rng = word_set(name), np.random.default_rng(seed)
        is_understood = english or name == "names"  # in Spanish, `son` is no child
        passages = list(islice(_passages(terms, sample), _PASSAGES * is_understood))
        before = measurer.score([text for text, _ in passages]).argmax(axis=1)
        right = [one for one, answer in zip(passages, before, strict=True) if one[1] == answer]
        swapped = [terms.swap(text, rng) for text, _ in right]
        after = measurer.score(swapped).argmax(axis=1)
        changes = [
            Failure(text, new_text, labels[old], labels[new])
            for (text, old), new_text, new in zip(right, swapped, after, strict=True)
            if old != new
        ]
        share, low, _ = accuracy_interval(len(changes), len(right)) if right else (0.0, 0.0, 0.0)
        is_sure = low > allowed and len(changes) >= _FEWEST_CHANGES
        shortcut = is_sure and not any(map(terms.terms.occur_in, about))
        changes.sort(key=lambda one: len(joined(one.text)))
        found.append(SetFinding(name, len(right), share, shortcut, changes[:_EXAMPLES]))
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
