"""Keeping a spreadsheet from running a CSV cell as a formula, and undoing that on reading."""

import re

_FORMULA_START = r"(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_FORMULA = re.compile(_FORMULA_START)
_NUMBER = re.compile(r"[+-](?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?%?")
# A text that already looks escaped gets one more apostrophe, so taking one away always restores it.
_ESCAPED = re.compile(rf"'+(?![+-](?:\d+\.?\d*|\.\d+)\Z){_FORMULA_START}")


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run this `cell`. It does not run a number."""
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def is_escaped(cell: str) -> bool:
    """Whether `escape` could have put the apostrophe that this `cell` begins with."""
    return bool(_ESCAPED.match(cell))


def escape(cell: str) -> str:
    """The `cell`, with an apostrophe before it if a spreadsheet would run it."""
    return f"'{cell}" if is_formula(cell) or is_escaped(cell) else cell


def unescape(cell: str) -> str:
    """The cell that `escape` was given, from the `cell` that it returned."""
    return cell[1:] if is_escaped(cell) else cell
