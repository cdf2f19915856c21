"""Pairs that the editor drafts: for a person to correct, or to train on as they are."""

from collections.abc import Sequence

import numpy as np

from obverse.editing.drafter import Drafter, Flip, flip_texts
from obverse.errors import ObverseError
from obverse.evaluation.marks import marks_of, rarest
from obverse.io.pairs import Pairs
from obverse.io.problems import text_key
from obverse.io.questions import Questions
from obverse.language.segments import count_words
from obverse.records import Pair, Record

_MOST_WORDS = 300
_AUTOMATIC_DRAFTS, _FEWEST_AUTOMATIC_PAIRS = 48, 4


def suggest(
    editor: Drafter,
    texts: Sequence[Record],
    labels: Sequence[int],
    k: int,
    seed: int = 0,
    questions: Questions | None = None,
) -> list[tuple[int, Flip]]:
    """Choose rows for a person to revise, and draft a revision of each.

    The rows are distinct texts, drawn at random from each class in turn. Choosing by confidence,
    length or variety did no better; see docs/results.md.

    Args:
        editor: What writes the drafts.
        texts: The texts to choose from.
        labels: The index of each text's class.
        k: How many to choose.
        seed: Seeds the choice.
        questions: Those that the classes answer, if a row may have many labels.

    Returns:
        Each chosen text's index, with its draft.
    """
    rows = revision_order(texts, labels, k, seed, questions)[:k]
    flips = flip_texts(editor, [texts[row] for row in rows], [labels[row] for row in rows])
    return list(zip(rows, flips, strict=True))


def revision_order(
    texts: Sequence[Record],
    labels: Sequence[int],
    k: int,
    seed: int,
    questions: Questions | None = None,
) -> list[int]:
    """The indices of `texts` in the order to revise them, if about `k` are wanted.

    It takes one from each class of `labels` in turn, at random by `seed`. If the `questions` give
    a row many labels, it counts for the rarest.
    """
    pool, labels = _distinct(texts, seed), _strata(labels, questions)
    # An edit past the encoder's limit teaches nothing, and a long text takes long to correct.
    short = [row for row in pool if count_words(texts[row]) <= _MOST_WORDS]
    enough = len(short) >= 4 * k and {labels[row] for row in short} == set(labels)
    return _balanced(short if enough else pool, labels, len(pool))


def automatic_pairs(
    editor: Drafter,
    texts: Sequence[Record],
    labels: Sequence[int],
    seed: int = 0,
    questions: Questions | None = None,
) -> Pairs:
    """Draft revisions of a few dozen random texts, and keep those that reach another label.

    Texts from the shorter half of each class come first. A pair's `row` is the index of its text.

    Args:
        editor: What writes the drafts.
        texts: The texts to choose from.
        labels: The index of each text's class.
        seed: Seeds the choice.
        questions: Those that the classes answer, if a row may have many labels.
    """
    strata = _strata(labels, questions)
    pool, lengths = _distinct(texts, seed), np.array([count_words(text) for text in texts])
    medians = {one: np.median(lengths[np.equal(strata, one)]) for one in set(strata)}
    pool.sort(key=lambda row: bool(lengths[row] > medians[strata[row]]))
    rows = _balanced(pool, strata, max(_AUTOMATIC_DRAFTS, 8 * len(medians)))
    flips = flip_texts(editor, [texts[row] for row in rows], [labels[row] for row in rows])
    usable = [
        Pair(row, texts[row], labels[row], flip.revised, flip.target)
        for row, flip in zip(rows, flips, strict=True)
        if flip.revised
    ]
    if len(usable) < min(_FEWEST_AUTOMATIC_PAIRS, len(rows)):
        faults = "".join(f"For {count}, {why}. " for why, count in editor.faults.items())
        raise ObverseError(
            f"The editor flipped only {len(usable)} of {len(rows)} texts, which is too few to "
            f"train on. {faults}Write the pairs yourself, starting from `obverse suggest`."
        )
    return Pairs("the editor's pairs", usable)


def _strata(labels: Sequence[int], questions: Questions | None) -> Sequence[int]:
    """Each row's class or, with many labels a row, the place of its rarest. No label is last."""
    if not (questions and questions.multi_label):
        return labels
    return list(rarest(marks_of(questions, questions.answers(labels))).tolist())


def _distinct(texts: Sequence[Record], seed: int) -> list[int]:
    """One index for each distinct text, in random order."""
    order = np.random.default_rng(seed).permutation(len(texts)).tolist()
    return list({text_key(texts[row]): row for row in order}.values())


def _balanced(rows: Sequence[int], labels: Sequence[int], count: int) -> list[int]:
    """The first `count` rows, taking one from each class in turn."""
    seen: dict[int, int] = {}
    turns = []
    for row in rows:
        seen[labels[row]] = seen.get(labels[row], 0) + 1
        turns.append((seen[labels[row]], labels[row], row))
    return [row for *_, row in sorted(turns)[:count]]
