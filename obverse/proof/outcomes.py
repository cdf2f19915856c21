"""The results of behaviour tests."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.failure import Failure
from obverse.io.questions import Questions

Result = Literal["passed", "failed", "too little evidence"]

VARIED = "answers vary"
"""The name of the one test that every model faces. Passing it alone proves nothing."""


class Outcome(NamedTuple):
    """The result of one test.

    Attributes:
        name: The test's name.
        gates: Whether it is required, so that it can fail the build.
        result: How it ended.
        cases: The number of cases that count.
        failures: The number that failed. Of edits with many labels a row, those of the worst label.
        reason: Why it did not pass, as the rest of a sentence that starts with its name.
        cases_needed: How many cases it takes to pass.
        examples: A few failures, the shortest first.
        narrowly: Whether it failed, but would not have at twice the allowed rate.
        labels: With many labels a row, how many cases each fails, the most first.
    """

    name: str
    gates: bool
    result: Result
    cases: int
    failures: int
    reason: str = ""
    cases_needed: int = 0
    examples: Sequence[Failure] = ()
    narrowly: bool = False
    labels: Mapping[str, int] | None = None

    @property
    def passed(self) -> bool:
        """Whether it passed. One that is not required has only not to fail."""
        return self.result == "passed" if self.gates else self.result != "failed"

    @property
    def sentence(self) -> str:
        """Why it did not pass, without a full stop."""
        return f"{self.name!r} {self.reason}"


def failures_by_label(questions: Questions, wrong: NDArray[np.bool_]) -> dict[str, int] | None:
    """`Outcome.labels`, from whether each case is `wrong` in each of the `questions`."""
    if not questions.multi_label:
        return None
    counts = Counter(dict(zip(map(str, questions.labels), wrong.sum(axis=0).tolist(), strict=True)))
    return dict((+counts).most_common())


@dataclass(frozen=True)
class Outcomes:
    """The results of all the tests.

    Attributes:
        tests: Each test's result.
        max_failures: The share of each test's cases that was allowed to fail.
        notes: Doubts about what was asked for, such as a phrase that no text holds.
    """

    tests: list[Outcome]
    max_failures: float
    notes: Sequence[str] = ()

    @property
    def failed(self) -> list[Outcome]:
        """The required tests that failed."""
        return [test for test in self.tests if test.gates and test.result == "failed"]

    @property
    def result(self) -> Result:
        """The verdict. A failure outranks too little evidence, and nothing passes for nothing."""
        required = [test for test in self.tests if test.gates]
        if self.failed:
            return "failed"
        is_proof = any(test.name != VARIED for test in required)
        return "passed" if is_proof and all(t.passed for t in required) else "too little evidence"

    @property
    def passed(self) -> bool:
        """Whether the verdict is a pass."""
        return self.result == "passed"
