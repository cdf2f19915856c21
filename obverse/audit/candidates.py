"""Finding the phrases, of any length, that go with one label in a file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array

from obverse.audit.cues import (
    FEWEST_ROWS,
    OCCURRENCES_KEPT,
    Candidate,
    Occurrence,
    has_words,
    phrase_candidate,
)
from obverse.audit.statistics import chance_level, z_scores
from obverse.evaluation.marks import Marks
from obverse.language.english import FUNCTION_WORDS, plain
from obverse.language.segments import LETTER, is_closing
from obverse.records import FIELD_MARK, Record, joined

# A word, or any other character. In scripts with no spaces, each letter stands alone.
_TOKEN = regex.compile(rf"{LETTER}+(?:['’]{LETTER}+)*|\S\p{{M}}*", regex.V1)
# What nearly every message starts with, such as "I", joins the greeting before it.
_STRAY_WORDS = regex.compile(r"(?i)(?<=\w\s\w+[,:!])\s+(?:i|we|my|our|the|an?)$")
_CANNOT_END = frozenset("([{#@¿¡")
_MOST_TOKENS = 120
_NEARLY_ALL = 0.9


class _Run(NamedTuple):
    """A run of tokens under one label, and the places where it starts in that label's rows."""

    z: float
    length: int
    label: int
    rows: int
    rows_elsewhere: int
    starts: NDArray[np.int64]


class _Tokens:
    """All the texts' tokens, end to end, in arrays with one entry for each token."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        numbers: dict[str, int] = {}
        found = [
            (numbers.setdefault(_key(match[0], row), len(numbers)), row, *match.span())
            for row, text in enumerate(texts)
            for match in _TOKEN.finditer(text)
        ]
        self.ids, self.row, self.start, self.end = np.array(found, np.int64).reshape(-1, 4).T
        self.last = np.searchsorted(self.row, self.row, side="right") - 1
        kinds = [(_is_content(w), not _closes(w), w not in _CANNOT_END) for w in numbers]
        self.is_content, self.can_start, self.can_end = (
            np.array(kinds, bool).reshape(-1, 3)[self.ids].T
        )

    def occurrence(self, start: int, length: int) -> Occurrence:
        row, begins, ends = self.row[start], self.start[start], self.end[start + length - 1]
        return Occurrence(int(row), int(begins), int(ends), self.texts[row][begins:ends])


def _key(token: str, row: int) -> str:
    """What equal tokens share. The mark between two fields never recurs, so no run spans it."""
    return f"{token}{row}" if token == FIELD_MARK else plain(token)


def _closes(token: str) -> bool:
    return token in ("]", "}") or is_closing(token)


def _is_content(token: str) -> bool:
    return has_words(token) and token not in FUNCTION_WORDS


def find_candidates(texts: Sequence[Record], marks: Marks, most: int) -> list[Candidate]:
    """The phrases that go with a label, with the strongest evidence first.

    A phrase is listed whole and once: "Sent from my iPhone", and not also "my iPhone" or "card.
    Sent from". Numbers and marks count too, since a pattern may be built around them.

    Args:
        texts: The texts. They should be distinct.
        marks: Their labels.
        most: How many phrases to return at most.
    """
    tokens = _Tokens(list(map(joined, texts)))
    taken, found = np.zeros(len(tokens.ids), bool), list[Candidate]()
    for run in sorted(_whole_runs(tokens, marks), key=lambda run: (-run.z, -run.length)):
        places = run.starts[:, None] + np.arange(run.length)
        counted = tokens.is_content[places[0]]
        if taken[places[:, counted] if counted.any() else places].mean() >= 0.5:
            continue
        taken[places] = True
        firsts = np.unique(tokens.row[run.starts], return_index=True)[1][:OCCURRENCES_KEPT]
        some = [tokens.occurrence(start, run.length) for start in run.starts[firsts]]
        counts = run.rows, run.rows_elsewhere
        candidate = phrase_candidate(some, run.label, counts, texts, marks)
        if not candidate.detached and _STRAY_WORDS.search(candidate.phrase):
            shorter = phrase_candidate(list(map(_trimmed, some)), run.label, counts, texts, marks)
            candidate = shorter if shorter.detached else candidate
        found.append(candidate)
        if len(found) == most:
            break
    return found


def _trimmed(one: Occurrence) -> Occurrence:
    text = _STRAY_WORDS.sub("", one.text)
    return one._replace(end=one.start + len(text), text=text)


def _whole_runs(tokens: _Tokens, marks: Marks) -> Iterator[_Run]:
    """The predictive runs, except those that nearly always occur inside one longer run."""
    # For each place, the rows of the longest run so far that starts there, or that ends there.
    from_here, up_to_here = np.zeros((2, len(tokens.ids)), np.int64)
    for run in sorted(_predictive_runs(tokens, marks), key=lambda run: -run.length):
        ends = run.starts + run.length - 1
        longer = max(from_here[run.starts].max(), up_to_here[ends].max())
        if longer < _NEARLY_ALL * run.rows:
            yield run
        from_here[run.starts] = up_to_here[ends] = run.rows


def _predictive_runs(tokens: _Tokens, marks: Marks) -> Iterator[_Run]:
    """Grows runs a token at a time, for as long as they recur under some label."""
    if (marks == marks[:1]).all():
        return
    sizes, rows, labels = marks.sum(axis=0), len(marks), csr_array(marks).astype(np.int64)
    starts, runs, bar = np.arange(len(tokens.ids)), tokens.ids, 0.0
    for length in range(1, _MOST_TOKENS + 1):
        run_of_use, row_of_use = np.divmod(np.unique(runs * rows + tokens.row[starts]), rows)
        everywhere = np.bincount(run_of_use)
        uses = csr_array(
            (np.ones_like(row_of_use), (run_of_use, row_of_use)), (len(everywhere), rows)
        )
        counts = (uses @ labels).sorted_indices().tocoo()
        if not (recurs := counts.data >= FEWEST_ROWS).any():
            return
        run, label, own = counts.row[recurs], counts.col[recurs], counts.data[recurs]
        z = z_scores(own, everywhere[run], sizes[label], rows)
        bar = bar or chance_level(len(z))

        order = np.argsort(runs, kind="stable")
        low, high = (np.searchsorted(runs[order], run, side) for side in ("left", "right"))
        best = np.full(len(everywhere), bar)
        np.maximum.at(best, run, z)
        for i in np.flatnonzero(z >= best[run]):
            at = starts[order[low[i] : high[i]]]
            at = at[marks[tokens.row[at], label[i]]]
            if tokens.can_start[at[0]] and tokens.can_end[at[0] + length - 1]:
                elsewhere = int(everywhere[run[i]] - own[i])
                yield _Run(float(z[i]), length, int(label[i]), int(own[i]), elsewhere, at)

        grows = np.isin(runs, run) & (starts + length <= tokens.last[starts])
        starts = starts[grows]
        longer = runs[grows] * len(tokens.ids) + tokens.ids[starts + length]
        runs = np.unique(longer, return_inverse=True)[1]
