"""What a label cell means: the spellings of one label, and cells that hold several."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from obverse.errors import ObverseError
from obverse.io.raw_rows import as_text

# `01` and `1.10` are codes more often than they are 1 and 1.1, and `1,000` is no 1.
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:,00?|\.0+)?")
_EXPONENT = re.compile(r"[+-]?\d(\.\d+)?e[+-]\d\d?")
_LONGEST_LIST = 10_000


def label_key(label: Any) -> str:
    """What the spellings of a `label` share, as `Positive` and ` positive `, or `1` and `1.0`."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).removesuffix(".")
    text = str(float(text)) if _EXPONENT.fullmatch(text) else text
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """For each spelling among the rows' `labels`, the label's most frequent one, without spaces."""
    counts, stripped = Counter(labels), Counter[str]()
    for label, count in counts.items():
        stripped[label.strip()] += count
    usual: dict[str, str] = {}
    for spelling, _ in stripped.most_common():
        usual.setdefault(label_key(spelling), spelling)
    return {label: usual[label_key(label)] for label in counts}


def listed_labels(cell: str) -> list[str]:
    """The distinct labels in a cell: the cell itself, unless it holds a list.

    Args:
        cell: A list may be written as JSON, as Python or as Label Studio's `{"choices": […]}`.
    """
    if not cell.lstrip().startswith(("[", '{"choices"')) or len(cell) > _LONGEST_LIST:
        return [cell]
    for parse in (json.loads, _python_literal):
        with suppress(ValueError, SyntaxError, TypeError, KeyError, MemoryError, RecursionError):
            value = parse(cell.strip())
            if isinstance(value := value["choices"] if isinstance(value, dict) else value, list):
                items = map(as_text, value)
                return list({label_key(item): item for item in items if item.strip()}.values())
    return [cell]


def _python_literal(text: str) -> Any:
    """A list as pandas writes it. NumPy leaves out the commas between items."""
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(re.sub(r"'\s+'", "','", text))


def single_label(cell: str) -> str:
    """The label in a list of one, nothing for an empty list, and otherwise the `cell` itself."""
    labels = listed_labels(cell)
    return "".join(labels) if len(labels) < 2 else cell


def multiple_labels(cells: Collection[str]) -> set[str]:
    """Those distinct `cells` that hold several labels: in a list, or joined by `#` or `;`."""
    lists = {cell: listed_labels(cell) for cell in cells}
    known = {label_key(label) for labels in lists.values() for label in labels} - {""}

    def joined(cell: str, mark: str) -> bool:
        return mark in cell and all(label_key(part) in known for part in cell.split(mark))

    return {c for c in cells if len(lists[c]) > 1 or joined(c, "#") or joined(c, ";")}


def label_indices(labels: Sequence[Any], classes: Sequence[Any], origin: str) -> list[int]:
    """Each label's place among the classes, however it is spelled.

    Args:
        labels: The labels to look up. An unknown one raises `ObverseError`.
        classes: The labels of the training data.
        origin: Where `labels` come from, for the error.
    """
    places = {label_key(name): index for index, name in enumerate(classes)}
    exact = {name: index for index, name in enumerate(classes)}
    found = {label: exact.get(label, places.get(label_key(label), -1)) for label in set(labels)}
    if unknown := sorted(str(label) for label, place in found.items() if place < 0):
        raise ObverseError(
            f"{origin} has the labels {unknown[:10]}, which the training data lacks. "
            f"Its labels are {list(classes)[:20]}."
        )
    return [found[label] for label in labels]
