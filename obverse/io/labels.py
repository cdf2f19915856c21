"""The spellings of one label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from obverse.errors import ObverseError
from obverse.io.messages import quoted

SEPARATORS = "#;,|\n"
"""What may stand between two labels in one cell."""

# `01` and `1.10` are codes more often than they are 1 and 1.1, and `1,000` is no 1.
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:,00?|\.0+)?")
_EXPONENT = re.compile(r"[+-]?\d(\.\d+)?e[+-]\d\d?")
_FLAGS = {"1": True, "true": True, "0": False, "false": False}
_PLACEHOLDER = re.compile(r"n/?a|nan|null|\?|-|-(1|9+|100)|")  # a lone full stop has an empty key


def label_key(label: Any) -> str:
    """What the spellings of a `label` share, as `Positive` and ` positive `, or `1` and `1.0`."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).removesuffix(".")
    text = str(float(text)) if _EXPONENT.fullmatch(text) else text
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text


def as_flag(cell: str) -> bool | None:
    """True for a `cell` that is 1 or true, False for 0 or false, and None for any other."""
    return _FLAGS.get(label_key(cell))


def is_placeholder(label: str) -> bool:
    """Whether programs write this `label` for a missing one, as they do `NA` and `-1`."""
    return bool(_PLACEHOLDER.fullmatch(label_key(label)))


def unlabelled_hint(unknown: Iterable[str]) -> str:
    """A sentence that names `--placeholder-labels`, if that would skip an `unknown` label."""
    hint = " If such rows are unlabelled, add --placeholder-labels skip."
    return hint * any(map(is_placeholder, unknown))


def looks_joined(label: Any) -> bool:
    """Whether a `label` has one of the `SEPARATORS` inside it, and so could be several."""
    return not set(SEPARATORS).isdisjoint(str(label).strip(f"{SEPARATORS} "))


def several_hint(labels: Iterable[Any], multi_label: bool) -> str:
    """A sentence that names the flag which would split the `labels`, if any is left to give.

    Args:
        labels: Some that may each be several.
        multi_label: Whether they were read with `--multi-label`.
    """
    if multi_label:
        hint = " If a cell holds several, say what stands between them with --label-separator."
        return hint * any(re.search(r"\w\W+\w", str(label)) for label in labels)
    return " If a cell holds several labels, add --multi-label." * any(map(looks_joined, labels))


def _keys(labels: Iterable[Any]) -> dict[Any, object]:
    """Each label's key. Where there is no other label, True is also 1, and False is 0."""
    keys = {label: label_key(label) for label in labels}
    are_flags = _FLAGS.keys() >= set(keys.values()) - {""}
    return {label: _FLAGS.get(key, key) if are_flags else key for label, key in keys.items()}


def usual_spellings(labels: Iterable[str] | Counter[str]) -> dict[str, str]:
    """For each spelling among the rows' `labels`, the label's most frequent one, without spaces."""
    counts, stripped = Counter(labels), Counter[str]()
    for label, count in counts.items():
        stripped[label.strip()] += count
    keys = _keys(stripped)
    usual: dict[object, str] = {}
    for spelling, _ in stripped.most_common():
        usual.setdefault(keys[spelling], spelling)
    return {label: usual[keys[label.strip()]] for label in counts}


def joined_labels(labels: Collection[str]) -> set[str]:
    """Those of a column's distinct `labels` that are several of the others, as `good;bad` is."""
    found = set()
    for mark in set(SEPARATORS) & set("".join(labels)):
        alone = {label_key(label) for label in labels if mark not in label}
        for label in labels:
            if mark in label and len(parts := set(map(label_key, label.split(mark)))) > 1:
                found |= {label} if parts <= alone else set()
    return found


def label_indices(labels: Sequence[Any], classes: Sequence[Any], origin: str) -> list[int]:
    """Each label's place among the classes, however it is spelled.

    Args:
        labels: The labels to look up. An unknown one raises `ObverseError`.
        classes: The labels of the training data.
        origin: Where `labels` come from, for the error.
    """
    given = set(labels)
    keys = _keys([*map(str, classes), *map(str, given)])
    places = {keys[str(name)]: index for index, name in enumerate(classes)}
    exact = {name: index for index, name in enumerate(classes)}
    found = {label: exact.get(label, places.get(keys[str(label)], -1)) for label in given}
    if unknown := sorted(str(label) for label, place in found.items() if place < 0):
        raise ObverseError(
            f"{origin} has the label{'s' * (len(unknown) > 1)} {quoted(unknown)}, which the "
            f"training data lacks. Its labels are {quoted(classes, 20)}."
            f"{unlabelled_hint(unknown)}"
        )
    return [found[label] for label in labels]
