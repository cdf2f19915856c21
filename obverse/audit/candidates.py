"""Finding the phrases, of any length, that go with one label in a file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from obverse.audit.statistics import chance_level, z_scores
from obverse.language.english import FUNCTION_WORDS, is_negator, plain
from obverse.language.segments import LETTER, SENTENCE_END, is_closing
from obverse.records import FIELD_MARK, Record, joined

# A word, or any other character. In scripts with no spaces, each letter stands alone.
_TOKEN = regex.compile(rf"{LETTER}+(?:['’]{LETTER}+)*|\S\p{{M}}*", regex.V1)
_CONTENT = regex.compile(r"[\w\p{So}]")
_CANNOT_END = frozenset("([{#@¿¡")
_ENDS_SENTENCE = regex.compile(rf"(?:^|[{SENTENCE_END}\n{FIELD_MARK}])\W*$")
_STARTS_SENTENCE = regex.compile(rf"\W*$|\s*[{SENTENCE_END}\n{FIELD_MARK}]|\W*\p{{Lu}}")
_TAG = regex.compile(r"[#\[(<]|\p{Lu}\w*\W+\w")
_MOST_TOKENS = 120
_FEWEST_ROWS = 4
_NEARLY_ALL = 0.9
_USES_READ = 200


class Candidate(NamedTuple):
    """A phrase that is more common under one label than chance would explain.

    Attributes:
        phrase: Its commonest spelling in the file.
        label: The index of that label.
        share: The share of the label's rows that hold it.
        share_elsewhere: The share of the other rows that hold it.
        z: The strength of the evidence, in standard deviations.
        rows: The places of the label's texts that hold it.
        at_start: Whether it usually stands nearer the start of a text than the end.
        detached: Whether it usually stands apart from any sentence, as a signature or a tag does.
    """

    phrase: str
    label: int
    share: float
    share_elsewhere: float
    z: float
    rows: list[int]
    at_start: bool
    detached: bool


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
        self.first = np.searchsorted(self.row, self.row)
        self.last = np.searchsorted(self.row, self.row, side="right") - 1
        kinds = [(_is_content(w), not _closes(w), w not in _CANNOT_END) for w in numbers]
        self.content, self.can_start, self.can_end = (
            np.array(kinds, bool).reshape(-1, 3)[self.ids].T
        )

    def spelling(self, start: int, length: int) -> str:
        return self.texts[self.row[start]][self.start[start] : self.end[start + length - 1]]

    def is_detached(self, start: int, length: int) -> bool:
        """Whether the run is whole sentences, or else a tag or a name that ends the text."""
        text, phrase = self.texts[self.row[start]], self.spelling(start, length)
        before, after = text[: self.start[start]], text[self.end[start + length - 1] :]
        if not after and _TAG.match(phrase):
            return True
        closed = _closes(phrase[-1]) or _STARTS_SENTENCE.match(after[:20])
        return bool(closed and _ENDS_SENTENCE.search(before[-20:]))


def _key(token: str, row: int) -> str:
    """What equal tokens share. The mark between two fields never recurs, so no run spans it."""
    return f"{token}{row}" if token == FIELD_MARK else plain(token)


def _closes(token: str) -> bool:
    return token in ("]", "}") or is_closing(token)


def _is_content(token: str) -> bool:
    return bool(_CONTENT.match(token)) and token not in FUNCTION_WORDS and not is_negator(token)


def find_candidates(
    texts: Sequence[Record], labels: NDArray[np.int64], most: int
) -> list[Candidate]:
    """The phrases that go with a label, with the strongest evidence first.

    A phrase is listed whole and once: "Sent from my iPhone", and not also "my iPhone" or "card.
    Sent from". One that holds only punctuation, negators and English function words is left out.

    Args:
        texts: The texts. They should be distinct.
        labels: The index of each text's class.
        most: How many phrases to return at most.
    """
    tokens, sizes = _Tokens(list(map(joined, texts))), np.bincount(labels)
    taken, found = np.zeros(len(tokens.ids), bool), list[Candidate]()
    for run in sorted(_whole_runs(tokens, labels), key=lambda run: (-run.z, -run.length)):
        places = run.starts[:, None] + np.arange(run.length)
        content = places[tokens.content[places]]
        if not content.size or taken[content].mean() >= 0.5:
            continue
        taken[places] = True
        some = run.starts[:_USES_READ]
        spellings = [tokens.spelling(start, run.length) for start in some]
        before = run.starts - tokens.first[run.starts]
        after = tokens.last[run.starts] - places[:, -1]
        found.append(
            Candidate(
                max(dict.fromkeys(spellings), key=spellings.count),
                run.label,
                float(run.rows / sizes[run.label]),
                float(run.rows_elsewhere / (len(labels) - sizes[run.label])),
                run.z,
                np.unique(tokens.row[run.starts]).tolist(),
                bool((before < after).mean() > 0.5),
                bool(np.mean([tokens.is_detached(start, run.length) for start in some]) > 0.5),
            )
        )
        if len(found) == most:
            break
    return found


def _whole_runs(tokens: _Tokens, labels: NDArray[np.int64]) -> Iterator[_Run]:
    """The predictive runs, except those that nearly always occur inside one longer run."""
    # For each place, the rows of the longest run so far that starts there, or that ends there.
    from_here, up_to_here = np.zeros((2, len(tokens.ids)), np.int64)
    for run in sorted(_predictive_runs(tokens, labels), key=lambda run: -run.length):
        ends = run.starts + run.length - 1
        longer = max(from_here[run.starts].max(), up_to_here[ends].max())
        if longer < _NEARLY_ALL * run.rows:
            yield run
        from_here[run.starts] = up_to_here[ends] = run.rows


def _predictive_runs(tokens: _Tokens, labels: NDArray[np.int64]) -> Iterator[_Run]:
    """Grows runs a token at a time, for as long as they recur under some label."""
    sizes = np.bincount(labels)
    if np.count_nonzero(sizes) < 2:
        return
    starts, runs, bar = np.arange(len(tokens.ids)), tokens.ids, 0.0
    for length in range(1, _MOST_TOKENS + 1):
        uses = np.unique(runs * len(labels) + tokens.row[starts])
        run_of_use, row_of_use = np.divmod(uses, len(labels))
        everywhere = np.bincount(run_of_use)
        keys, own = np.unique(run_of_use * len(sizes) + labels[row_of_use], return_counts=True)
        keys, own = keys[own >= _FEWEST_ROWS], own[own >= _FEWEST_ROWS]
        if not len(keys):
            return
        run, label = np.divmod(keys, len(sizes))
        z = z_scores(own, everywhere[run], sizes[label], len(labels))
        bar = bar or chance_level(len(keys))

        key_of_start = runs * len(sizes) + labels[tokens.row[starts]]
        order = np.argsort(key_of_start, kind="stable")
        low, high = (np.searchsorted(key_of_start[order], keys, side) for side in ("left", "right"))
        best = np.full(len(everywhere), bar)
        np.maximum.at(best, run, z)
        for i in np.flatnonzero(z >= best[run]):
            at = starts[order[low[i] : high[i]]]
            if tokens.can_start[at[0]] and tokens.can_end[at[0] + length - 1]:
                elsewhere = int(everywhere[run[i]] - own[i])
                yield _Run(float(z[i]), length, int(label[i]), int(own[i]), elsewhere, at)

        grows = np.isin(runs, run) & (starts + length <= tokens.last[starts])
        starts = starts[grows]
        longer = runs[grows] * len(tokens.ids) + tokens.ids[starts + length]
        runs = np.unique(longer, return_inverse=True)[1]
