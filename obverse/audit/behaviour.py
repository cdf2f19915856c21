"""Behaviour tests: does a classifier's prediction change when it should, and only then?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from obverse.audit.perturbations import BUILT_IN, perturbed
from obverse.cures.cure import Case, Cure, changed_cases
from obverse.errors import ObverseError
from obverse.evaluation.predictions import predict_all
from obverse.evaluation.scorer import Scorer
from obverse.records import Record, joined

_EXAMPLES = 5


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

    text: Record
    changed: Record
    prediction: Any
    changed_prediction: Any
    expected: list[Any] | None = None

    def as_facts(self) -> dict[str, Any]:
        """The failure for JSON, with each side on one line."""
        return self._asdict() | {"text": joined(self.text), "changed": joined(self.changed)}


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
        """Whether every test that can fail the build has passed."""
        return all(test.passed for test in self.tests if test.gates)


def cure_tests(
    cures: Sequence[Cure], texts: Sequence[Record], rows: int, seed: int = 0
) -> list[BehaviourTest]:
    """The tests that prove the `cures`, on up to `rows` of the `texts`, as `seed` draws them."""
    texts = _shuffled(texts, seed)
    every = (cure.tests(texts, rows, seed) for cure in cures)
    return [BehaviourTest(name, True, cases) for own in every for name, cases in own.items()]


def built_in_tests(
    texts: Sequence[Record], gates: bool, rows: int, seed: int = 0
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
        BehaviourTest(name, gates, list(changed_cases(texts, partial(perturbed, change, rng))))
        for name, change in BUILT_IN.items()
    ]


def _shuffled(texts: Sequence[Record], seed: int) -> list[Record]:
    distinct = list(dict.fromkeys(text for text in texts if joined(text).strip()))
    return [distinct[row] for row in np.random.default_rng(seed).permutation(len(distinct))]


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
        examples = sorted(failures, key=lambda failure: len(joined(failure.text)))[:_EXAMPLES]
        outcomes.append(Outcome(name, gates, passed, len(cases), len(failures), examples))
    return Outcomes(outcomes, max_failures)
