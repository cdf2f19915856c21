"""Pairs that the editor drafts: for a person to correct, or to train on as they are."""

from collections.abc import Sequence

import numpy as np

from obverse.editing.drafter import Drafter, Flip, flip_texts
from obverse.errors import ObverseError
from obverse.io.pairs import Pairs
from obverse.io.problems import text_key
from obverse.task import Pair

_MOST_WORDS = 300
_AUTOMATIC, _FEWEST_AUTOMATIC = 48, 4


def suggest(
    editor: Drafter, texts: Sequence[str], labels: Sequence[int], k: int, seed: int = 0
) -> list[tuple[int, Flip]]:
    """The places of k distinct texts, each with a draft: random ones, of each class in turn.

    No choice by confidence, length or variety did better; see docs/results.md.
    """
    pool = _distinct(texts, seed)
    # An edit past the encoder's limit teaches nothing, and a long text takes long to correct.
    short = [row for row in pool if len(texts[row].split()) <= _MOST_WORDS]
    enough = len(short) >= 4 * k and {labels[row] for row in short} == set(labels)
    rows = _evenly(short if enough else pool, labels, k)
    flips = flip_texts(editor, [texts[row] for row in rows], [labels[row] for row in rows])
    return list(zip(rows, flips, strict=True))


def automatic_pairs(
    editor: Drafter, texts: Sequence[str], labels: Sequence[int], seed: int = 0
) -> Pairs:
    """The flips among a few dozen drafts, of random rows from the shorter half of each class.

    A pair's `row` is the place of its text.
    """
    pool, lengths = _distinct(texts, seed), np.array([len(text.split()) for text in texts])
    middle = {label: np.median(lengths[np.equal(labels, label)]) for label in set(labels)}
    pool.sort(key=lambda row: bool(lengths[row] > middle[labels[row]]))
    rows = _evenly(pool, labels, max(_AUTOMATIC, 8 * len(middle)))
    flips = flip_texts(editor, [texts[row] for row in rows], [labels[row] for row in rows])
    usable = [
        Pair(row, texts[row], labels[row], flip.revised, flip.target)
        for row, flip in zip(rows, flips, strict=True)
        if flip.revised
    ]
    if len(usable) < min(_FEWEST_AUTOMATIC, len(rows)):
        raise ObverseError(
            f"The editor flipped only {len(usable)} of {len(rows)} texts, which is too few to "
            "train on. Write the pairs yourself, starting from `obverse suggest`."
        )
    return Pairs("the editor's pairs", usable)


def _distinct(texts: Sequence[str], seed: int) -> list[int]:
    """One place for each distinct text, in random order."""
    order = np.random.default_rng(seed).permutation(len(texts)).tolist()
    return list({text_key(texts[row]): row for row in order}.values())


def _evenly(rows: Sequence[int], labels: Sequence[int], count: int) -> list[int]:
    """The first rows of each class in turn."""
    seen: dict[int, int] = {}
    turns = []
    for row in rows:
        seen[labels[row]] = seen.get(labels[row], 0) + 1
        turns.append((seen[labels[row]], labels[row], row))
    return [row for *_, row in sorted(turns)[:count]]
