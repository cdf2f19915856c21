"""The results of behaviour tests: as text, as JSON and for JUnit."""

from typing import Any

from obverse.evaluation.failure import Failure
from obverse.io.messages import counted
from obverse.proof.outcomes import VARIED, Outcome, Outcomes
from obverse.records import joined
from obverse.report.excerpts import differing_excerpts, label_text, printable
from obverse.report.grid import Grid, percent
from obverse.report.junit import JunitCase

_EXAMPLES_PRINTED = 3
_NOTHING_TO_PROVE = (
    "Too little evidence: nothing was asked of the model. Give a file with labels, or --ignore, "
    "--swap, --pairs or --strict."
)


def outcome_facts(outcomes: Outcomes) -> dict[str, Any]:
    """What `test --json` prints of the `outcomes`."""
    tests = [
        test._asdict() | {"passed": test.passed, "examples": [e.as_facts() for e in test.examples]}
        for test in outcomes.tests
    ]
    verdict = {"passed": outcomes.passed, "result": outcomes.result, "notes": outcomes.notes}
    return verdict | {"max_failures": outcomes.max_failures, "tests": tests}


def result_cell(test: Outcome) -> str:
    """How a `test` ended, for a table."""
    return {"failed": "FAILED", "too little evidence": "too few cases"}.get(test.result, "passed")


def outcome_grid(outcomes: Outcomes) -> Grid:
    """A table of the `outcomes`, one row a test."""
    rows = [
        [
            test.name,
            "yes" if test.gates else "no",
            result_cell(test),
            f"{test.cases:,}",
            f"{test.failures:,}",
            percent(test.failures / max(1, test.cases)),
        ]
        for test in outcomes.tests
    ]
    note = (
        f"At most {100 * outcomes.max_failures:g}% of a test's edits may fail, also in each "
        "direction and class. A required test that does not pass fails the build."
    )
    if any(test.labels is not None for test in outcomes.tests):
        note += " Edits count for their worst label, and `accuracy` counts rows with any wrong."
    header = ["test", "required", "result", "cases", "failed", "%"]
    return Grid("Behaviour tests", header, rows, 3, note)


def example_lines(failure: Failure) -> list[str]:
    """Two lines that show a `failure`: each side's prediction and text."""
    texts = differing_excerpts(joined(failure.text), joined(failure.changed))
    predictions = [failure.prediction, failure.changed_prediction]
    return [
        printable(
            f"{text!r} -> {label_text(said)}"
            + f" (should be {label_text(right)})" * (said != right)
        )
        for text, said, right in zip(
            texts, predictions, failure.expected or predictions, strict=True
        )
    ]


def failure_lines(outcomes: Outcomes) -> list[str]:
    """Why each of the `outcomes` did not pass, with examples, and then the verdict."""
    lines = []
    for test in (test for test in outcomes.tests if not test.passed):
        lines.append(f"{test.sentence}." + " For example:" * bool(test.examples))
        for first, second in map(example_lines, test.examples[:_EXAMPLES_PRINTED]):
            lines += [f"  - {first}", f"    {second}"]
        lines.append("")
    if _proves_nothing(outcomes):
        return [*lines, _NOTHING_TO_PROVE]
    required = [test.passed for test in outcomes.tests if test.gates]
    count = f"{sum(required)} of {counted(len(required), 'required test')}"
    return [*lines, f"{outcomes.result.capitalize()}: {count} passed."]


def junit_cases(outcomes: Outcomes, thin_is_error: bool = True) -> list[JunitCase]:
    """The `outcomes` for JUnit. A required test with too few cases is an error if `thin_is_error`.

    Any other test that did not pass and cannot fail the build shows as skipped.
    """
    cases = []
    for test in outcomes.tests:
        details = "\n\n".join("\n".join(example_lines(one)) for one in test.examples)
        case = JunitCase(test.name, "skipped", test.sentence, details)
        if test.result == "passed":
            message = f"{test.failures:,} of {counted(test.cases, 'case')} failed."
            case = case._replace(tag="system-out" if test.failures else None, message=message)
        elif test.gates and test.result == "failed":
            case = case._replace(tag="failure")
        elif test.gates and thin_is_error:
            case = case._replace(tag="error")
        cases.append(case)
    if thin_is_error and _proves_nothing(outcomes):
        cases.append(JunitCase("evidence", "error", _NOTHING_TO_PROVE))
    return cases


def _proves_nothing(outcomes: Outcomes) -> bool:
    return not outcomes.failed and all(t.name == VARIED for t in outcomes.tests if t.gates)
