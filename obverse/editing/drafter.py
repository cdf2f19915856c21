"""The interface of everything that writes counterfactuals, and drafting for many texts."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from obverse.language.segments import count_words
from obverse.progress import progress
from obverse.records import Example, Record

_WORDS_AT_ONCE = 4000


class Flip(NamedTuple):
    """An attempt to give a text another label.

    Attributes:
        revised: The revision. Empty if no draft reached the new label with enough confidence.
        target: The index of the new class.
        confidence: The judge's probability of that class, for the best draft.
    """

    revised: Record
    target: int
    confidence: float


class Drafter(Protocol):
    """Revises texts toward other labels: a `MaskedEditor`, `NearestDrafter` or `LlmDrafter`.

    Attributes:
        name: What `--drafter` calls it.
        faults: How many attempts gave no draft to judge, by their cause.
    """

    name: str
    faults: Counter[str]

    def draft(self, examples: Sequence[Example], targets: Sequence[int]) -> list[Flip]:
        """One attempt for each of the `examples`, toward the class at its index in `targets`."""

    def likeliest_targets(self, examples: Sequence[Example]) -> list[int]:
        """For each of the `examples`, the class other than its own that is easiest to reach."""


def likeliest_others(scores: NDArray[np.float64], examples: Sequence[Example]) -> list[int]:
    """For each of the `examples`, the class other than its own that is highest in its `scores`."""
    own = np.equal.outer([example.label for example in examples], np.arange(scores.shape[1]))
    return np.where(own, -np.inf, scores).argmax(axis=1).tolist()


def flip_texts(
    editor: Drafter,
    texts: Sequence[Record],
    sources: Sequence[int],
    target: int | None = None,
    quiet: bool = False,
) -> list[Flip]:
    """Draft a counterfactual for each text, a few thousand words at a time.

    Args:
        editor: What writes the drafts.
        texts: The originals.
        sources: The index of each original's class.
        target: The class to revise toward. By default, each text's likeliest other class.
        quiet: Whether to hide the progress bar.
    """
    flips: list[Flip] = []
    batch_of = np.cumsum([count_words(text) for text in texts]) // _WORDS_AT_ONCE
    with progress("Editing", len(texts), "texts", quiet=quiet) as counter:
        for rows in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(batch_of)) + 1):
            if batch := [Example(texts[row], sources[row]) for row in rows]:
                given = editor.likeliest_targets(batch) if target is None else [target] * len(batch)
                flips += editor.draft(batch, given)
            counter.update(len(rows))
    return flips
