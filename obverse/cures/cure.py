"""The interface of a cure, and what a cure gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.io.inputs import Inputs
from obverse.io.messages import Problem
from obverse.language.cleaning import Cleaning
from obverse.records import Example, Record, joined
from obverse.spec import TrainSpec

Rng = np.random.Generator

PENALTY = 3000.0
"""The usual λ of one set of edits. docs/recommended.md says how it was chosen."""

ROWS_EDITED = 200
"""How many training rows one set of edits is made from."""


class Edit(NamedTuple):
    """A change to a text that keeps its label.

    Attributes:
        text: The text.
        revised: Its changed form.
        label: The index of their class, or -1 if it is not known.
        held_out_with: The training row, or the original of the user's pair, whose fold holds the
            edit out. With None, no fold does.
    """

    text: Record
    revised: Record
    label: int = -1
    held_out_with: Record | None = None


class HeldOutScore(NamedTuple):
    """How `train` scores a cure on edits that were held out.

    Attributes:
        name: What its table calls them.
        metric: The name under which a study records the score.
        same: Whether both sides must get one prediction.
        right: Whether the changed side must get the right one.
    """

    name: str
    metric: str
    same: bool
    right: bool


class Edits(NamedTuple):
    """Edits of one origin, which should not move the head.

    Attributes:
        edits: The edits.
        penalty: Their λ together. With 0, they are only scored.
        scored: Whether they count in their cure's `score`.
        note: What the verdict should say about them. It may quote the user's texts.
        uncleaned: Whether they are encoded as they are, since cleaning would undo them.
    """

    edits: list[Edit]
    penalty: float = PENALTY
    scored: bool = False
    note: str = ""
    uncleaned: bool = False


class Copy(NamedTuple):
    """A row to train any model on.

    Attributes:
        text: Its text.
        label: The index of its class, or None for that of the row that it was made from.
    """

    text: Record
    label: int | None = None


class Case(NamedTuple):
    """A text and a changed version of it.

    Attributes:
        text: The text.
        changed: The changed version.
        expected: The index of the right class for each. With None, any class is right so long as
            both get the same one.
        direction: Which way the edit goes, such as `added`. Each way is also judged by itself.
    """

    text: Record
    changed: Record
    expected: tuple[int, int] | None = None
    direction: str = ""


class Cure:
    """One thing that a user can say against a shortcut. A subclass overrides what applies to it.

    Args:
        spec: The user's choices.
        inputs: The rows and the pairs. In `test` and `augment`, the rows have only their texts.

    Attributes:
        name: What `augment` writes as the source of its copies.
        given_as: What the verdict calls it.
        score: How `train` scores its `scored` edits.
        removes_a_cue: Whether it names a part of the texts as irrelevant, which it can then move.
        cleaning: What it takes out of every text before that is encoded.
    """

    name: ClassVar[str]
    given_as: str
    score: ClassVar[HeldOutScore | None] = None
    removes_a_cue: ClassVar[bool] = False
    cleaning = Cleaning()

    def __init__(self, spec: TrainSpec, inputs: Inputs) -> None:
        self.spec, self.inputs, self.texts = spec, inputs, inputs.training.texts

    def is_asked_for(self) -> bool:
        """Whether the user gave anything for this cure."""
        raise NotImplementedError

    def problems(self) -> Iterable[Problem]:
        """What is wrong with what the user gave. What rules training out is an `ObverseError`."""
        return ()

    def edits(self, rng: Rng) -> Iterable[Edits]:
        """The changes that the head is penalised for noticing, as `rng` draws them."""
        return ()

    def probes(self, rng: Rng) -> Iterable[Edits]:
        """Changes that are only scored. `rng` draws them last, so that they change no model."""
        return ()

    def weights(self, rows: NDArray[np.int64], labels: NDArray[np.int64]) -> NDArray[np.float64]:
        """How much each of the training rows at the places `rows` counts, if only they are used.

        `labels` are those rows' answers to the question that is being learned.
        """
        return np.ones(len(rows))

    def copies(self, text: Record, label: int, most: int, rng: Rng) -> Iterable[Copy]:
        """More rows to train on, for one `text` and its `label`: about `most`, drawn by `rng`."""
        return ()

    def last_rows(self) -> Iterable[Example]:
        """Rows to train on that follow no other, once every row has had its `copies`."""
        return ()

    def moved(self, text: Record, rng: Rng) -> Record:
        """The `text` with its shortcut drawn anew by `rng`, to say nothing of the label."""
        return text

    def bare(self, text: Record) -> Record:
        """The `text` without its shortcut, if that can be taken out."""
        return text

    def tests(self, texts: list[Record], most: int, seed: int) -> dict[str, list[Case]]:
        """The cases of each behaviour test that proves the cure, by the test's name.

        Args:
            texts: Distinct texts, in the order in which to use them.
            most: The most texts to give each kind of change.
            seed: Seeds each test anew, so that adding one test changes no other.
        """
        return {}

    def row_edits(self, revisions: Iterable[tuple[int, Record]]) -> list[Edit]:
        """`revisions`, each of the training row at a place, as edits. Empty ones are left out."""
        texts, labels = self.texts, self.labels
        return [Edit(texts[row], new, labels[row], texts[row]) for row, new in revisions if new]

    @cached_property
    def labels(self) -> list[int]:
        """The index of each training row's class."""
        training = self.inputs.training
        return training.questions.indices(training.labels, training.name)


def weights_of(
    cures: Iterable[Cure], rows: NDArray[np.int64], labels: NDArray[np.int64]
) -> NDArray[np.float64]:
    """`Cure.weights` of these `rows` and their `labels`, by all the `cures` together."""
    return np.prod([np.ones(len(rows)), *(cure.weights(rows, labels) for cure in cures)], axis=0)


def draw(rows: Sequence[int], count: int, rng: Rng) -> list[int]:
    """Up to `count` of the `rows`, in the order in which `rng` draws them."""
    return [rows[place] for place in rng.permutation(len(rows))[:count]]


def changed_cases(
    texts: Iterable[Record], change: Callable[[Record], Record], direction: str = ""
) -> Iterator[Case]:
    """Cases of a `direction`, of those `texts` that a `change` alters and does not empty."""
    cases = (Case(text, change(text), direction=direction) for text in texts)
    return (case for case in cases if joined(case.changed).strip() and case.changed != case.text)
