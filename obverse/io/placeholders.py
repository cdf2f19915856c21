"""Labels that may stand for no label, as `NA` and `-1` do."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from obverse.io.labels import as_flag, is_placeholder, label_key
from obverse.io.questions import LabelSet

# A spreadsheet's errors, and the missing values of pandas, R and databases' exports.
_NEVER_A_LABEL = re.compile(
    r"#(n/a|(calc|div/0|null|num|ref|value|spill)!|name\?)|err:\d{3}|<na>|\\n|\[nan\]"
)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


class Placeholders(NamedTuple):
    """The placeholders in a column of labels. Any other is a class.

    Attributes:
        never: Those that are no label, whatever the user says.
        skipped: Those that were taken for no label.
        doubtful: Those that could be a class or no label, so that the user must say.
    """

    never: Collection[str] = ()
    skipped: Collection[str] = ()
    doubtful: Collection[str] = ()


def find_placeholders(labels: Collection[str], choice: str = "auto") -> Placeholders:
    """The placeholders among a column's distinct `labels`. `choice` is `--placeholder-labels`."""
    keys = {label: label_key(label) for label in sorted(labels)}
    never = [label for label, key in keys.items() if _NEVER_A_LABEL.fullmatch(key)]
    if choice == "keep":
        return Placeholders(never)
    known = {key for label, key in keys.items() if label not in never}
    skipped, doubtful = [], []
    for label, key in keys.items():
        if is_placeholder(key) and not (key == "-" and "+" in known):
            means_none = choice == "skip" or _means_none(key, known - {key})
        else:
            means_none = key == "none" and _are_coded(known - {key})
        if means_none is None:
            doubtful.append(label.strip())
        elif means_none:
            skipped.append(label)
    return Placeholders(never, skipped, doubtful)


def is_unlabelled(label: Any, classes: Collection[Any]) -> bool:
    """Whether a `label` is how programs write an empty cell, and is none of these `classes`."""
    if label is None or isinstance(label, LabelSet):
        return label is None
    key = label_key(label)
    is_missing = key == "none" or is_placeholder(key) or _NEVER_A_LABEL.fullmatch(key)
    return bool(is_missing) and not _NUMBER.fullmatch(key) and key not in map(label_key, classes)


def _means_none(key: str, others: set[str]) -> bool | None:
    """Whether a placeholder is no label, beside these `others`. None if it could be either."""
    numbers = set(filter(_NUMBER.fullmatch, others))
    if not _NUMBER.fullmatch(key):
        if key == "nan" or _are_coded(others):
            return True
        # Of two words, each is needed as a class. Of more, `NA` may still be North America.
        return False if len(others) == 1 and not numbers else None
    if not numbers:
        return not all(map(is_placeholder, others))
    is_scale = numbers <= {"0", key[1:]} or any(number.startswith("-") for number in numbers)
    return False if is_scale or len(numbers) == 1 else None


def _are_coded(keys: set[str]) -> bool:
    """Whether the classes with these `keys` are numbers, or true and false."""
    classes = [key for key in keys - {"none"} if _NUMBER.fullmatch(key) or not is_placeholder(key)]
    return len(classes) > 1 and all(
        _NUMBER.fullmatch(key) or as_flag(key) is not None for key in classes
    )
