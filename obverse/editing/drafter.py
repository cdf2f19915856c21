"""The interface of everything that writes counterfactuals, and drafting for many texts."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from obverse.io.labels import label_indices
from obverse.io.questions import Questions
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
        row: If the revision is a real row, its place among those that the drafter was given.
    """

    revised: Record
    target: int
    confidence: float
    row: int | None = None


class Goal(NamedTuple):
    """What every draft is to reach: the `answer` at a place, to the `question` at a place."""

    question: int
    answer: int

    @classmethod
    def named(cls, name: str, questions: Questions) -> "Goal":
        """The goal that `--to` gives this `name`: a label of the `questions`, or `not LABEL`."""
        if not questions.multi_label:
            return cls(0, *label_indices([name], questions.labels, "--to"))
        # A label that is itself called `not spam` comes last, and so wins.
        answers = [one.answers[answer] for answer in (0, 1) for one in questions]
        answer, question = divmod(label_indices([name], answers, "--to")[0], len(questions))
        return cls(question, answer)

    def targets(self, sources: Sequence[int], questions: Questions) -> list[int]:
        """Each of the classes `sources` with this answer, and its own to the other `questions`."""
        answers = questions.answers(sources)
        answers[:, self.question] = self.answer
        return questions.classes(answers)


class Drafter(Protocol):
    """Revises texts toward other labels: a `MaskedEditor`, `NearestDrafter` or `LlmDrafter`.

    With many labels a row, `EachLabel` has one of them for each label.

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
    target: int | Sequence[int] | None = None,
    quiet: bool = False,
) -> list[Flip]:
    """Draft a counterfactual for each text, a few thousand words at a time.

    Args:
        editor: What writes the drafts.
        texts: The originals.
        sources: The index of each original's class.
        target: The class to revise toward, or one for each text. By default, each text's likeliest
            other class.
        quiet: Whether to hide the progress bar.
    """
    flips: list[Flip] = []
    targets = [target] * len(texts) if isinstance(target, int) else target
    batch_of = np.cumsum([count_words(text) for text in texts]) // _WORDS_AT_ONCE
    with progress("Editing", len(texts), "texts", quiet=quiet) as counter:
        for rows in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(batch_of)) + 1):
            if batch := [Example(texts[row], sources[row]) for row in rows]:
                given = (
                    [targets[row] for row in rows] if targets else editor.likeliest_targets(batch)
                )
                flips += editor.draft(batch, given)
            counter.update(len(rows))
    return flips
