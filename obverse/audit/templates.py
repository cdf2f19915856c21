"""Templates: fixed lines that come together, with each writer's own text between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import regex

from obverse.audit.cues import FEWEST_ROWS, has_words
from obverse.audit.statistics import z_scores
from obverse.evaluation.marks import Marks
from obverse.language.segments import SENTENCE_END
from obverse.records import Record, fields_of

# A line, a sentence, or a heading up to its colon.
_BOUNDARY = regex.compile(rf"\n|(?<=[{SENTENCE_END}:])(?<!\d\.)[^\S\n]")
_LEAST_OVERLAP, _NEARLY_ALL = 0.5, 0.8
_LEAST_Z, _LEAST_SHARE = 3.0, 0.05
_LEAST_SECTION = 1 / 3  # of the texts of its template
_MOST_PARTS_COMPARED = 300


class Template(NamedTuple):
    """The fixed `parts` of a template, and the index of the `label` that it goes with."""

    parts: list[str]
    label: int


def find_templates(texts: Sequence[Record], marks: Marks) -> list[Template]:
    """The templates in the `texts` that go with a label of their `marks`, the commonest first.

    A template leaves at least two blanks, so a signature is none, with a greeting or without.
    Lines that come together only in the texts of a larger template are a section of that one, or
    if they are rare, something that was filled in.
    """
    split, holding = list(map(_parts, texts)), defaultdict[str, set[int]](set)
    for row, parts in enumerate(split):
        for part in parts:
            holding[part].add(row)
    sizes, found = marks.sum(axis=0), list[tuple[set[int], Template]]()
    for rows, group in _groups(holding):
        counts = marks[list(rows)].sum(axis=0)
        z = z_scores(counts, len(rows), sizes, len(marks))
        label = int(z.argmax())
        if z[label] < _LEAST_Z or counts[label] < _LEAST_SHARE * sizes[label]:
            continue
        parts = list(dict.fromkeys(p for row in sorted(rows) for p in split[row] if p in group))
        around = (one for one in found if len(rows & one[0]) >= _NEARLY_ALL * len(rows))
        if median(_blanks(split[row], group) for row in rows) < 2:
            continue
        if not (larger := next(around, None)):
            found.append((rows, Template(parts, label)))
        elif len(rows) >= _LEAST_SECTION * len(larger[0]):
            larger[1].parts.extend(parts)
    return [template for _, template in found]


def _groups(holding: dict[str, set[int]]) -> Iterator[tuple[set[int], set[str]]]:
    """Sets of parts that are in mostly the same rows, each after the rows of its commonest part."""
    recurring = (part for part, rows in holding.items() if len(rows) >= FEWEST_ROWS)
    left = sorted(recurring, key=lambda part: -len(holding[part]))[:_MOST_PARTS_COMPARED]
    while left:
        rows = holding[left[0]]
        group = {part for part in left if _overlap(holding[part], rows) >= _LEAST_OVERLAP}
        left = [part for part in left if part not in group]
        if len(group) > 1:
            yield rows, group


def _parts(text: Record) -> list[str]:
    pieces = (piece for field in fields_of(text) for piece in _BOUNDARY.split(field))
    return [" ".join(piece.split()) for piece in pieces if has_words(piece)]


def _overlap(rows: set[int], others: set[int]) -> float:
    both = len(rows & others)
    return both / (len(rows) + len(others) - both)


def _blanks(parts: list[str], fixed: set[str]) -> int:
    return sum(one in fixed and following not in fixed for one, following in pairwise(parts))
