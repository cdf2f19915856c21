"""The labels in one cell, which may hold a list or an annotation tool's object."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from obverse.errors import ObverseError
from obverse.io.labels import as_flag, label_key, looks_joined
from obverse.io.raw_rows import as_text

# `[spam]` and `(none)` are labels. What starts like this is a list or an object, whole or not.
_STRUCTURE = re.compile(r"""[\[{(]\s*["'{\[]""")
# What R, Spark, Java and JavaScript print in place of a list or an object.
_PRINTED = re.compile(r"""(c|list|array)\(["'\[]|Row\(|\{[^:=>]*[:=>]|\[object Object\]""")
_NUMPY_NUMBERS = re.compile(r"\[[\d.\s]+\]")
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMPY_ARRAY = re.compile(r"array\((\[.*\])(?:,\s*dtype=[^,]+)?\)", re.DOTALL)
# A string, with any space after it in which NumPy leaves out a comma; or NumPy's name for a type.
_NUMPY_WAYS = re.compile(rf"""({_STRING})(\s+(?=["']))?|np\.\w+(?=\()""")
_TUPLE_OF_NUMBERS = re.compile(r"\((\d+,[\d, ]*)?\)")
_UNQUOTED_LIST = re.compile(r"\[[^][]*]|\{[^{}]*}")
_LONGEST_PYTHON = 10_000
_SPANS = (
    "marks spans and has no choices. Obverse needs a label for the whole text, such as Label "
    "Studio's <Choices> gives"
)
_NOT_UNDERSTOOD = "is neither a label nor a list of labels"


class CellLabels(NamedTuple):
    """What a cell says. Only its whole column can show which reading counts.

    Attributes:
        labels: Its distinct labels.
        vector: Its items, if it is a list of several 0s and 1s, which may be a one-hot vector.
        denied: The category of an object such as `{"spam": 0}`, which may be a yes-or-no question.
        is_text: Whether it is plain text, in which labels may be joined, and no list or object.
    """

    labels: tuple[str, ...]
    vector: tuple[bool | None, ...] = ()
    denied: str = ""
    is_text: bool = False


def read_cell(cell: str) -> CellLabels:
    """The labels in a `cell`. If it is not understood, an `ObverseError` ends a sentence on it."""
    try:
        return read_value(_parsed(cell.strip()))
    except RecursionError:
        raise ObverseError(_NOT_UNDERSTOOD) from None


def read_value(value: Any) -> CellLabels:
    """The labels in a cell's `value`, which is a text, a list or an object."""
    labels = distinct(_labels(value))
    if isinstance(value, list) and len(value) > 1:
        flags = tuple(as_flag(as_text(item)) for item in value)
        return CellLabels(labels, vector=() if None in flags else flags)
    if isinstance(value, dict) and len(value) == 1 and not labels and _are_flags(value):
        return CellLabels((), denied=as_text(*value))
    return CellLabels(labels, is_text=isinstance(value, str))


def unquoted_list(cell: str) -> list[str] | None:
    """The items of a `cell` such as `[a, b]` or `{a,"b c"}`, as Java and PostgreSQL print lists."""
    if not _UNQUOTED_LIST.fullmatch(cell):
        return None
    return [quoted or bare for quoted, bare in re.findall(r'\s?"([^"]*)"|([^,]+)', cell[1:-1])]


def as_value(labels: list[str]) -> str | list[str]:
    """A row's `labels` for its cell: the only one, or a list, whose items are never split."""
    return labels if len(labels) > 1 or any(map(looks_joined, labels)) else "".join(labels)


def distinct(labels: list[str]) -> tuple[str, ...]:
    """One spelling of each of the `labels` that is not blank."""
    return tuple({label_key(label): label.strip() for label in labels if label.strip()}.values())


def _parsed(cell: str) -> Any:
    """A list or an object as JSON, pandas, NumPy or Java write it, or else the cell itself."""
    if array := _NUMPY_ARRAY.fullmatch(cell):
        cell = array[1]
    if _TUPLE_OF_NUMBERS.fullmatch(cell):
        return re.findall(r"\d+", cell)
    if cell in ("set()", "character(0)"):  # Python's empty set and R's empty vector
        return []
    is_structure = _STRUCTURE.match(cell) or _PRINTED.match(cell)
    if not cell.startswith(("[", "{")) and not is_structure:
        return cell
    for parse in (json.loads, _python_literal):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, OverflowError):
            return parse(cell)
    if is_structure:
        raise ObverseError(_NOT_UNDERSTOOD)
    if _NUMPY_NUMBERS.fullmatch(cell):
        return cell[1:-1].split()
    return ("," in cell and unquoted_list(cell)) or cell


def _python_literal(text: str) -> Any:
    if len(text) > _LONGEST_PYTHON:
        raise ValueError(text)
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(_NUMPY_WAYS.sub(lambda m: (m[1] or "") + "," * bool(m[2]), text))


def _labels(value: Any) -> list[str]:
    match value:
        case [int(), int(), str()] | {"start": _, "end": _} | {"start_offset": _}:
            raise ObverseError(_SPANS)
        case list() | tuple() | set():
            return [label for item in value for label in _labels(item)]
        case {"choices": list(chosen)} | {"cats": dict(chosen)}:  # Label Studio, spaCy
            return _labels(chosen)
        case {"rating": chosen} if len(value) == 1:
            return _labels(chosen)
        case {"taxonomy": list(paths)} if all(isinstance(path, list) for path in paths):
            return ["/".join(map(as_text, path)) for path in paths]
        case {"label": str(name), "value": flag}:  # spaCy 2
            return _labels({name: flag})
        case {"label": chosen, "user": _}:  # doccano 1.0
            return _labels(chosen)
        case {"value": list(values), "status": list(statuses)}:  # Argilla, as columns
            pairs = zip(values, statuses, strict=False)
            return _labels([{"value": one, "status": status} for one, status in pairs])
        case {"value": chosen} if "status" in value or "user_id" in value:  # Argilla
            return _labels(chosen) if value.get("status") in (None, "submitted") else []
        case dict() if _are_flags(value):  # spaCy's categories
            return [as_text(name) for name, flag in value.items() if as_flag(as_text(flag))]
        case dict():
            raise ObverseError(_NOT_UNDERSTOOD)
    return [as_text(value)]


def _are_flags(value: dict[Any, Any]) -> bool:
    return all(flag is None or as_flag(as_text(flag)) is not None for flag in value.values())
