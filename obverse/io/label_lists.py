"""Several labels in one cell of plain text, such as `billing; delivery`."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from obverse.io.labels import SEPARATORS, joined_labels, label_key
from obverse.io.questions import LabelSet

# Of two that fit a column alike, the first is taken. A comma with no space after it may stand
# between labels that hold commas with one. A `#` is doccano's, and is not that of `C#` or `#1`.
_MARKS = {"|": r"\|", ";": ";", "\n": "\n", ",": ",", ",,": ",(?! )", "#": r"(?<=\w)#(?=\w)"}
_ANY_MARK = "|".join(map(re.escape, SEPARATORS))


class Splitting(NamedTuple):
    """How the cells of a column were split.

    Attributes:
        labels: The labels in each cell.
        separator: What the column was found to have between labels, if that had to be found.
        doubts: Each text that could be one label or several, with how many it was read as.
    """

    labels: dict[str, list[str]]
    separator: str = ""
    doubts: Mapping[str, int] = {}


def label_cell(label: Any, separator: str | None = None, marks: str = f"{SEPARATORS}[{{(") -> str:
    """A row's label or `LabelSet`, written so that it reads back the same.

    Args:
        label: What the row has. An empty `LabelSet` becomes `[]`.
        separator: What is to stand between two labels, if not a semicolon and a space.
        marks: Where a label holds one of these, or the separator, the cell is a list in JSON.
    """
    if not isinstance(label, LabelSet):
        return str(label)
    names, risky = list(map(str, label)), [*marks, separator or ";"]
    if not names or any(mark in name for name in names for mark in risky):
        return json.dumps(names, ensure_ascii=False)
    return (separator or "; ").join(names)


def prediction_cell(label: Any) -> Any:
    """A predicted `label` as a table has it. Many are joined by `; `, and none at all is ""."""
    if not isinstance(label, LabelSet):
        return label
    return label_cell(label, marks="") if label else ""


def pieces(cell: str, separator: str | None) -> list[str]:
    """The smallest parts that a `cell` could have, between usual marks and any `separator`."""
    return _between_marks(cell, separator)[::2]


def split_cells(
    cells: Counter[str], separator: str | None = None, known: Collection[str] = ()
) -> Splitting:
    """Find the labels in each cell of a column. A label may itself hold a comma or another mark.

    Args:
        cells: The rows that have each cell.
        separator: What stands between two labels. By default, the cells decide. Beside `known`
            labels, it is only the first mark to try.
        known: Labels that are known to be whole. They decide each cell that holds no others.
    """
    vocabulary = _Vocabulary(known, separator)
    spelled = {cell: labels for cell in cells if (labels := vocabulary.labels_in(cell))}
    if separator and not known:
        return Splitting({cell: cell.split(separator) for cell in cells})
    if len(spelled) == len(cells):
        return Splitting(spelled)
    # The training file's separator need not be that of the task's other files.
    own = {separator: re.escape(separator)} if separator else {}
    found = _inferred(cells, own | {mark: one for mark, one in _MARKS.items() if mark not in own})
    doubts = {} if known else found.doubts
    return found._replace(labels=found.labels | spelled, doubts=doubts)


def _between_marks(text: str, separator: str | None) -> list[str]:
    """The pieces of a `text`, with the mark between each two."""
    own = f"{re.escape(separator)}|" if separator else ""
    return re.split(f"({own}{_ANY_MARK})", text.strip())


class _Vocabulary:
    """Reads a cell as a run of known labels, the longest first."""

    def __init__(self, labels: Iterable[str], separator: str | None) -> None:
        self._separator = separator
        self._labels = {self._keys(label): label for label in labels}
        self._lengths = sorted(set(map(len, self._labels)), reverse=True)

    def labels_in(self, cell: str) -> list[str] | None:
        if not self._labels:
            return None
        keys, found, at = self._keys(cell), [], 0
        while at < len(keys):
            runs = (keys[at : at + length] for length in self._lengths)
            if run := next((run for run in runs if run in self._labels), None):
                found.append(self._labels[run])
            elif keys[at]:
                return None
            at += len(run or [""]) + 1
        return found

    def _keys(self, text: str) -> tuple[str, ...]:
        parts = _between_marks(text, self._separator)
        return tuple(part if at % 2 else label_key(part) for at, part in enumerate(parts))


def _inferred(cells: Counter[str], marks: Mapping[str, str]) -> Splitting:
    """Split by that of the `marks` whose pattern leaves the fewest distinct labels."""
    ways = {
        mark: {cell: _filled(re.split(pattern, cell)) for cell in cells}
        for mark, pattern in marks.items()
        if any(re.search(pattern, cell.strip()) for cell in cells)
    }
    if not ways:
        return Splitting({cell: [cell] for cell in cells})
    mark = min(ways, key=lambda mark: len(set(map(label_key, _every(ways[mark])))))
    labels, doubts, shown = ways[mark], {}, mark.replace(",,", ",")
    inseparable = _never_apart(labels, cells)
    for cell, parts in labels.items():
        whole = parts[:1]
        for before, after in pairwise(parts):
            times = inseparable.get((label_key(before), label_key(after)))
            if times and mark == "," and after.startswith(" "):  # as in `Food, drink`
                whole[-1] += f",{after}"
                doubts[f"{before},{after}".strip()] = 1
            else:
                whole.append(after)
                if times and times > 1:
                    doubts[f"{before}{shown}{after}".strip()] = 2
        labels[cell] = whole
    # People who label by hand do not keep to one mark.
    mixed = {one: _filled(pieces(one, None)) for one in joined_labels(_every(labels))}
    for cell, parts in labels.items():
        labels[cell] = [label for part in parts for label in mixed.get(part, [part])]
    doubts |= {one.strip(): len(mixed[one]) for one in sorted(mixed)}
    return Splitting(labels, shown * any(len(one) > 1 for one in labels.values()), doubts)


def _never_apart(labels: dict[str, list[str]], rows: Counter[str]) -> dict[tuple[str, str], int]:
    """The neighbours of which neither is ever seen without the other, with their rows."""
    alone, together = Counter[str](), defaultdict[tuple[str, str], int](int)
    for cell, parts in labels.items():
        keys = list(map(label_key, parts))
        alone.update(dict.fromkeys(keys, rows[cell]))
        for two in set(pairwise(keys)):
            together[two] += rows[cell]
    return {(a, b): n for (a, b), n in together.items() if a != b and alone[a] == n == alone[b]}


def _every(labels: dict[str, list[str]]) -> set[str]:
    return {label for parts in labels.values() for label in parts}


def _filled(parts: Iterable[str]) -> list[str]:
    return [part for part in parts if part.strip()]
