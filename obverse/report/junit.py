"""JUnit XML, which CI servers show as test results."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class JunitCase(NamedTuple):
    """One entry.

    Attributes:
        name: What was tested.
        tag: How it went, unless it simply passed. `system-out` is a pass with something to say.
        message: One line on that.
        details: More lines.
    """

    name: str
    tag: Literal["failure", "error", "skipped", "system-out"] | None = None
    message: str = ""
    details: str = ""


def junit_xml(cases: Sequence[JunitCase]) -> bytes:
    """One suite of `cases`. They are not timed, but some servers need the attribute."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="obverse", tests=str(len(cases)), time="0")
    for name, tag, message, details in cases:
        case = SubElement(suite, "testcase", classname="obverse", name=_for_xml(name), time="0")
        if tag == "system-out":
            SubElement(case, tag).text = _for_xml(f"{message}\n\n{details}".strip())
        elif tag:
            SubElement(case, tag, message=_for_xml(message)).text = _for_xml(details)
    for attribute, kind in (("errors", "error"), ("failures", "failure"), ("skipped", "skipped")):
        suite.set(attribute, str(sum(one.tag == kind for one in cases)))
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _for_xml(text: str) -> str:
    """XML has no way to write control characters, so they are spelled out."""
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
