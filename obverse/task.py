"""What a classifier is to do, and the labelled texts that teach it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Task:
    """A classification task. It is stored with the model.

    Attributes:
        labels: The classes. Everywhere else, a class is its index in this list.
        text_column: The column of the training file that held the texts.
        label_column: The column that held the labels.
        ignore: Phrases that should not matter to the label.
        swap: Sets of terms that should be interchangeable: a built-in set's name, or terms
            joined by commas.
        descriptions: What some of the labels mean, in words, by the label as text.
    """

    labels: list[Any]
    text_column: str = "text"
    label_column: str = "label"
    ignore: tuple[str, ...] = ()
    swap: tuple[str, ...] = ()
    descriptions: dict[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> tuple[str, str]:
        """The text and label columns, which other files of this task are searched for first."""
        return self.text_column, self.label_column


class Example(NamedTuple):
    """A text and the index of its class."""

    text: str
    label: int


class Pair(NamedTuple):
    """A text and its revision.

    Attributes:
        row: The pair's row number in its file, for messages.
        text: The original.
        label: The index of the original's class.
        revised: The revision.
        revised_label: The index of the revision's class.
    """

    row: int
    text: str
    label: int
    revised: str
    revised_label: int
