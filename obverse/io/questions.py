"""What a classifier is asked about each row, which covers one label a row and many alike.

A task is a list of questions, each with answers that exclude each other. One label a row asks one
question, whose answers are the classes. Many labels a row ask one for each label, and the answer is
no or yes. So whatever fits, audits or judges a model does it for each question in turn.

A *class* is one answer to every question. Its index has the answers as its digits, so that with one
label a row it is the label's place, and with many it has a bit for each label.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from obverse.io.labels import label_indices, label_key

NONE = -1
"""In place of a class or an answer: for an abstention, or for a row that is not labelled."""


class LabelSet(tuple[Any, ...]):
    """The labels of one row, where a row may have many or none. They are sorted and distinct."""

    def __new__(cls, labels: Iterable[Any] = ()) -> Self:
        return super().__new__(cls, sorted(set(labels)))

    def __str__(self) -> str:
        return "; ".join(map(str, self))


def each_label(label: Any) -> Sequence[Any]:
    """The labels in what a row has as its `label`: those of a `LabelSet`, or else just that one."""
    return label if isinstance(label, LabelSet) else (label,)


class Question(NamedTuple):
    """One choice that a classifier makes for each row.

    Attributes:
        answers: What it chooses among: the classes, or `not LABEL` and the label.
        label: With many labels a row, the one that is asked about. Otherwise None.
    """

    answers: Sequence[Any]
    label: Any = None


@dataclass(frozen=True)
class Questions:
    """The questions of one task. Iterating gives each `Question`.

    Attributes:
        labels: The task's labels, in the order of a classifier's columns.
        multi_label: Whether a row may have any number of them, and not exactly one.
    """

    labels: Sequence[Any]
    multi_label: bool = False

    def __iter__(self) -> Iterator[Question]:
        if not self.multi_label:
            return iter([Question(self.labels)])
        return (Question([f"not {label}", str(label)], label) for label in self.labels)

    def __len__(self) -> int:
        return len(self.labels) if self.multi_label else 1

    def indices(self, labels: Sequence[Any], origin: str) -> list[int]:
        """The index of each row's class. With many labels, it may be too large for an array.

        Args:
            labels: Each row's label or `LabelSet`, however spelled. An unknown label is an error.
            origin: Where they come from, for that error.
        """
        if not self.multi_label:
            return label_indices(labels, self.labels, origin)
        names = list({name for row in set(labels) for name in each_label(row)})
        places = dict(zip(names, label_indices(names, self.labels, origin), strict=True))
        return [sum({1 << places[name] for name in each_label(row)}) for row in labels]

    def known_indices(self, labels: Sequence[Any], origin: str) -> list[int]:
        """The `indices` of the `labels` from `origin`. Of many, an unknown one is passed over."""
        if self.multi_label:
            known = set(map(label_key, self.labels))
            labels = [
                LabelSet(y for y in each_label(row) if label_key(y) in known) for row in labels
            ]
        return self.indices(labels, origin)

    def name(self, index: int) -> Any:
        """The label or the `LabelSet` of the class with this `index`, or None for `NONE`."""
        if index == NONE:
            return None
        if not self.multi_label:
            return self.labels[index]
        return LabelSet(label for at, label in enumerate(self.labels) if int(index) >> at & 1)

    def answers(self, indices: Iterable[int]) -> NDArray[np.int64]:
        """A row for each of the class `indices`, with its answer to each question, or `NONE`."""
        if not self.multi_label:
            return np.fromiter(indices, np.int64)[:, None]
        places: dict[int, int] = {}
        rows = [places.setdefault(int(index), len(places)) for index in indices]
        bits = [[NONE if n == NONE else n >> at & 1 for at in range(len(self))] for n in places]
        return np.array(bits, np.int64).reshape(-1, len(self))[rows]

    def classes(self, answers: NDArray[np.int64]) -> list[int]:
        """The class index of each row of `answers`. It is `NONE` where an answer is."""
        if not self.multi_label:
            return list(answers[:, 0].tolist())
        packed = np.packbits(answers > 0, axis=1, bitorder="little")
        rows = zip(packed, (answers == NONE).any(axis=1), strict=True)
        return [NONE if lacks else int.from_bytes(bits, "little") for bits, lacks in rows]

    def split(self, scores: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """From `scores` with a column for each label, each question's, with one for each answer."""
        return [np.c_[1 - one, one] for one in scores.T] if self.multi_label else [scores]

    def join(self, by_question: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
        """The inverse of `split`: from the scores `by_question`, a column for each label."""
        if not self.multi_label:
            return by_question[0]
        return np.column_stack([scores[:, 1] for scores in by_question])

    def decide(self, scores: NDArray[np.float64]) -> NDArray[np.int64]:
        """A row for each row of a classifier's `scores`, with its answer to each question."""
        return np.column_stack([one.argmax(axis=1) for one in self.split(scores)])

    def decide_logits(self, logits: NDArray[np.float64]) -> NDArray[np.int64]:
        """As `decide`, from `logits`. Of many labels, those with a logit over 0 are given."""
        return (logits > 0).astype(np.int64) if self.multi_label else self.decide(logits)

    def choose(self, scores: NDArray[np.float64]) -> list[int]:
        """The index of the class that is decided for each row of `scores`."""
        return self.classes(self.decide(scores))

    def predictions(self, scores: NDArray[np.float64]) -> list[Any]:
        """The label or the `LabelSet` that is decided for each row of `scores`."""
        return list(map(self.name, self.choose(scores)))
