"""Spellings of one label: `Positive` and ` positive `, or `1` and `1.0`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from obverse.errors import ObverseError

# `01` and `1.10` are codes more often than they are 1 and 1.1, and `1,000` is no 1.
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:,00?|\.0+)?")
_EXPONENT = re.compile(r"[+-]?\d(\.\d+)?e[+-]\d\d?")


def label_key(label: Any) -> str:
    """What the spellings of one label have in common."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).removesuffix(".")
    text = str(float(text)) if _EXPONENT.fullmatch(text) else text
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Each spelling's most frequent fellow, without outer spaces."""
    counts, stripped = Counter(labels), Counter[str]()
    for label, count in counts.items():
        stripped[label.strip()] += count
    usual: dict[str, str] = {}
    for spelling, _ in stripped.most_common():
        usual.setdefault(label_key(spelling), spelling)
    return {label: usual[label_key(label)] for label in counts}


def label_indices(labels: Sequence[Any], classes: Sequence[Any], origin: str) -> list[int]:
    """Each label's place among the classes, however it is spelled."""
    places = {label_key(name): index for index, name in enumerate(classes)}
    exact = {name: index for index, name in enumerate(classes)}
    found = {label: exact.get(label, places.get(label_key(label), -1)) for label in set(labels)}
    if unknown := sorted(str(label) for label, place in found.items() if place < 0):
        raise ObverseError(
            f"{origin} has the labels {unknown[:10]}, which the training data lacks. "
            f"Its labels are {list(classes)[:20]}."
        )
    return [found[label] for label in labels]
