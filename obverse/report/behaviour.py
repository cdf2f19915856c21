"""The results of behaviour tests: as text, as JSON and as JUnit XML."""

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from obverse.audit.behaviour import Failure, Outcome, Outcomes
from obverse.io.messages import counted
from obverse.records import joined
from obverse.report.excerpts import differing_excerpts
from obverse.report.grid import Grid, percent

_EXAMPLES_PRINTED = 3
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def outcome_facts(outcomes: Outcomes) -> dict[str, Any]:
    """What `test --json` prints of the `outcomes`."""
    tests = [
        test._asdict() | {"examples": [one.as_facts() for one in test.examples]}
        for test in outcomes.tests
    ]
    return {"passed": outcomes.passed, "max_failures": outcomes.max_failures, "tests": tests}


def outcome_grid(outcomes: Outcomes) -> Grid:
    """A table of the `outcomes`, one row a test."""
    rows = [
        [
            test.name,
            "yes" if test.gates else "no",
            "no cases" if not test.cases else "passed" if test.passed else "FAILED",
            f"{test.cases:,}",
            f"{test.failures:,}",
            percent(test.failures / max(1, test.cases)),
        ]
        for test in outcomes.tests
    ]
    note = f"A test passes if at most {100 * outcomes.max_failures:g}% of its cases fail."
    note += " A required test that does not pass fails the build."
    return Grid(
        "Behaviour tests", ["test", "required", "result", "cases", "failed", "%"], rows, 3, note
    )


def example_lines(failure: Failure) -> list[str]:
    """Two lines that show a `failure`: each side's prediction and text."""
    texts = differing_excerpts(joined(failure.text), joined(failure.changed))
    predictions = [failure.prediction, failure.changed_prediction]
    return [
        f"{text!r} -> {prediction}" + ("" if prediction == right else f" (should be {right})")
        for text, prediction, right in zip(
            texts, predictions, failure.expected or predictions, strict=True
        )
    ]


def failure_lines(outcomes: Outcomes) -> list[str]:
    """Examples from each of the `outcomes` that failed, and then the verdict."""
    lines = []
    for test in outcomes.tests:
        if not test.passed:
            lines.append(f"{shortfall(test)}. For example:")
            for first, second in map(example_lines, test.examples[:_EXAMPLES_PRINTED]):
                lines += [f"  - {first}", f"    {second}"]
            lines.append("")
    gating = [test for test in outcomes.tests if test.gates]
    if not gating:
        return [
            *lines,
            "No test is required. Ask for one with --ignore, --swap, --pairs or --strict.",
        ]
    passing = sum(test.passed for test in gating)
    verdict = "Passed" if outcomes.passed else "Failed"
    return [*lines, f"{verdict}: {passing} of {counted(len(gating), 'required test')} passed."]


def shortfall(test: Outcome) -> str:
    """How many cases of a `test` failed, as the start of a sentence."""
    return f"{test.name!r} failed in {test.failures:,} of {counted(test.cases, 'case')}"


def junit_xml(outcomes: Outcomes) -> bytes:
    """The `outcomes` for a CI server. A test that fails but is not required shows as skipped."""
    root = Element("testsuites")
    suite = SubElement(
        root, "testsuite", name="obverse", tests=str(len(outcomes.tests)), errors="0"
    )
    for test in outcomes.tests:
        case = SubElement(suite, "testcase", classname="obverse", name=_for_xml(test.name))
        message = _for_xml(shortfall(test))
        examples = _for_xml("\n\n".join("\n".join(example_lines(one)) for one in test.examples))
        if not test.cases:
            SubElement(case, "skipped", message="No text gave this test a case.")
        elif not test.passed and test.gates:
            SubElement(case, "failure", message=message).text = examples
        elif not test.passed:
            SubElement(case, "skipped", message=f"{message}, but is not required.").text = examples
        elif test.failures:
            SubElement(case, "system-out").text = f"{message}.\n\n{examples}"
    for attribute, tag in (("failures", "failure"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _for_xml(text: str) -> str:
    """XML has no way to write control characters, so they are spelled out."""
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
