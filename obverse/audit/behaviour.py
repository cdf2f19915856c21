"""Behaviour tests: does a classifier's prediction change when it should, and only then?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from obverse.audit.perturbations import BUILT_IN, share_at_start
from obverse.errors import ObverseError
from obverse.evaluation.predictions import predict_all
from obverse.evaluation.scorer import Scorer
from obverse.language.phrases import Phrases, add_phrase
from obverse.language.word_sets import word_set
from obverse.task import Pair

_EXAMPLES = 5
_FEWEST_SWAPS = 40


class Case(NamedTuple):
    """A text and a changed version of it.

    Attributes:
        text: The text.
        changed: The changed version.
        expected: The index of the right class for each. With None, any class is right so long as
            both get the same one.
    """

    text: str
    changed: str
    expected: tuple[int, int] | None = None


class BehaviourTest(NamedTuple):
    """Cases that check one behaviour.

    Attributes:
        name: What is checked, such as `ignore: Sent from my iPhone`.
        gates: Whether the classifier is rejected if it fails.
        cases: The cases.
    """

    name: str
    gates: bool
    cases: list[Case]


class Failure(NamedTuple):
    """A case that failed.

    Attributes:
        text: The text.
        changed: Its changed version.
        prediction: The label that the classifier gave the text.
        changed_prediction: The label that it gave the changed version.
        expected: The right labels of the two, or None if they only had to be equal.
    """

    text: str
    changed: str
    prediction: Any
    changed_prediction: Any
    expected: list[Any] | None = None


class Outcome(NamedTuple):
    """The result of one test.

    Attributes:
        name: The test's name.
        gates: Whether the classifier is rejected if it fails.
        passed: Whether no more than the allowed share of the cases failed.
        cases: The number of cases.
        failures: The number that failed.
        examples: A few of those, the shortest first.
    """

    name: str
    gates: bool
    passed: bool
    cases: int
    failures: int
    examples: list[Failure]


@dataclass(frozen=True)
class Outcomes:
    """The results of all the tests.

    Attributes:
        tests: Each test's result.
        max_failures: The share of each test's cases that was allowed to fail.
    """

    tests: list[Outcome]
    max_failures: float

    @property
    def passed(self) -> bool:
        """Whether every test that gates has passed."""
        return all(test.passed for test in self.tests if test.gates)


def requested_tests(
    texts: Sequence[str],
    ignore: Iterable[str],
    swap: Iterable[str],
    pairs: Sequence[Pair],
    rows: int,
    seed: int = 0,
) -> list[BehaviourTest]:
    """The tests that a user asks for, all of which gate.

    Args:
        texts: The texts to make cases from.
        ignore: Phrases. Each is removed from texts that hold it, and added to others.
        swap: Sets of terms, as `word_set` takes them.
        pairs: Pairs of either kind. All of them are used.
        rows: The most texts to give each kind of change.
        seed: Seeds the choice of texts and of changes.
    """
    texts = _shuffled(texts, seed)
    # Each test has a generator of its own, so that adding one test changes no other.
    tests = [
        BehaviourTest(f"{kind}: {one}", True, make(one, texts, rows, np.random.default_rng(seed)))
        for kind, make, given in (("ignore", _ignore_cases, ignore), ("swap", _swap_cases, swap))
        for one in dict.fromkeys(given)
    ]
    keeping = [Case(p.text, p.revised) for p in pairs if p.label == p.revised_label]
    changing = [
        Case(p.text, p.revised, (p.label, p.revised_label))
        for p in pairs
        if p.label != p.revised_label
    ]
    for kind, cases in (("keep", keeping), ("change", changing)):
        if cases:
            tests.append(BehaviourTest(f"pairs that {kind} the label", True, cases))
    return tests


def built_in_tests(
    texts: Sequence[str], gates: bool, rows: int, seed: int = 0
) -> list[BehaviourTest]:
    """The tests of letter case, spacing, punctuation and typing slips.

    Args:
        texts: The texts to make cases from.
        gates: Whether the classifier is rejected if it fails one.
        rows: The most texts to use.
        seed: Seeds the choice of texts and of changes.
    """
    texts, rng = _shuffled(texts, seed)[:rows], np.random.default_rng(seed)
    return [
        BehaviourTest(name, gates, list(_real(Case(text, change(text, rng)) for text in texts)))
        for name, change in BUILT_IN.items()
    ]


def _shuffled(texts: Sequence[str], seed: int) -> list[str]:
    distinct = list(dict.fromkeys(filter(str.strip, texts)))
    return [distinct[row] for row in np.random.default_rng(seed).permutation(len(distinct))]


def _real(cases: Iterable[Case]) -> Iterator[Case]:
    """The cases in which the text has changed, and something is left of it."""
    return (case for case in cases if case.changed.strip() and case.changed != case.text)


def _ignore_cases(phrase: str, texts: list[str], rows: int, rng: np.random.Generator) -> list[Case]:
    finder, at_start = Phrases([phrase]), share_at_start(phrase, texts)
    removed = (Case(text, finder.remove_from(text)) for text in texts)
    added = (
        Case(text, add_phrase(text, phrase, rng.random() < at_start))
        for text in texts
        if not finder.occur_in(text)
    )
    return [*islice(_real(removed), rows), *islice(added, rows)]


def _swap_cases(name: str, texts: list[str], rows: int, rng: np.random.Generator) -> list[Case]:
    """Swaps in the user's texts. Where those have few or none, other cases are made."""
    terms = word_set(name)
    cases = list(islice(_real(Case(text, terms.swap(text, rng)) for text in texts), rows))
    sentences = [Case(*pair) for pair in terms.sentence_pairs(rng)]
    missing = max(0, _FEWEST_SWAPS - len(cases))
    cases += [sentences[i] for i in rng.permutation(len(sentences))[:missing]]
    if not cases:
        added = (add_phrase(text, str(rng.choice(terms.terms.phrases))) for text in texts[:rows])
        cases = [Case(text, terms.swap(text, rng)) for text in added]
    return cases


def run_behaviour_tests(
    scorer: Scorer, tests: Sequence[BehaviourTest], max_failures: float
) -> Outcomes:
    """Run tests. A prediction is the likeliest label, however unsure the classifier is.

    Args:
        scorer: The classifier.
        tests: The tests.
        max_failures: The share of each test's cases that may fail, from 0 to 1.
    """
    if not 0 <= max_failures <= 1:
        raise ObverseError(f"The share that may fail is {max_failures}, not between 0 and 1.")
    texts = [text for test in tests for case in test.cases for text in case[:2]]
    predicted = dict(zip(texts, predict_all(scorer, texts).argmax(axis=1).tolist(), strict=True))
    names, outcomes = scorer.labels, []
    for name, gates, cases in tests:
        failures = []
        for text, changed, expected in cases:
            old, new = predicted[text], predicted[changed]
            if (old, new) != (expected or (old, old)):
                right = None if expected is None else [names[index] for index in expected]
                failures.append(Failure(text, changed, names[old], names[new], right))
        passed = len(failures) / max(1, len(cases)) <= max_failures
        examples = sorted(failures, key=lambda failure: len(failure.text))[:_EXAMPLES]
        outcomes.append(Outcome(name, gates, passed, len(cases), len(failures), examples))
    return Outcomes(outcomes, max_failures)
