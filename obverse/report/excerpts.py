"""Users' texts, shortened to fit in a table or a message."""

from os.path import commonprefix
from typing import Any

from obverse.evaluation.marks import NO_LABEL
from obverse.records import Record, joined


def excerpt(text: Record, around: str = "", width: int = 70) -> str:
    """A piece of a text on one line, with `…` where it was cut.

    Args:
        text: The text.
        around: What the piece should show, in any letter case. By default, the start.
        width: The most characters to keep.
    """
    line = " ".join(joined(text).split())
    return _window(line, line.lower().find(around.lower()), width)


def differing_excerpts(text: str, changed: str, width: int = 160) -> tuple[str, str]:
    """Pieces of a `text` and its `changed` version, `width` long, around their first difference."""
    at = len(commonprefix([text, changed]))  # noqa: RUF071
    return _window(text, at, width), _window(changed, at, width)


def label_text(label: Any) -> str:
    """A row's `label` or `LabelSet` in words, also if that is empty, or None for an abstention."""
    return "no answer" if label is None else str(label) or NO_LABEL


def printable(text: str) -> str:
    """A `text` with each character that a terminal would act on written as an escape."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _window(text: str, at: int, width: int) -> str:
    start = max(0, min(at - width // 2, len(text) - width))
    return "…" * (start > 0) + text[start : start + width] + "…" * (start + width < len(text))
