"""Labelled rows, from lists, from columns, or from one whole data frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from obverse.api.columns import Column, as_column, columns_of, is_frame, is_list
from obverse.api.labels import GivenLabels, refuse_mixed_types
from obverse.api.texts import LABEL, as_texts, texts_among
from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.examples import Examples, clean
from obverse.io.questions import LabelSet, each_label
from obverse.records import MOST_FIELDS, Record, fields_of

Usual = tuple[Record | None, str | None]
"""The text and label columns to look for first in a frame."""


@dataclass(frozen=True)
class GivenRows:
    """Rows as a program gave them.

    Attributes:
        texts: The text of each.
        text_column: The name of the texts' column, or of their two.
        labels: Their labels, if they have any.
        groups: The group of each, or none.
        others: The cells of a frame's other columns, by name.
    """

    texts: list[Record]
    text_column: Record
    labels: GivenLabels | None
    groups: list[str]
    others: dict[str, list[str]]

    @classmethod
    def of(
        cls, texts: Any, labels: Any = None, groups: Any = None, usual: Usual = (None, None)
    ) -> Self:
        """Take the rows apart.

        Args:
            texts: The texts, or a frame that holds them.
            labels: Their labels, or the name of that frame's column of labels. Given None, it is
                searched for the usual one.
            groups: Their groups, or the name of a column.
            usual: The columns to look for first.
        """
        frame = columns_of(texts) if is_frame(texts) else []
        if isinstance(groups, str):
            groups = _named(frame, [groups], f"the groups {groups!r}")[0].cells
        groups = [] if groups is None else as_column(groups, "groups")
        if isinstance(labels, str):
            taken = _named(frame, [labels], f"the labels {labels!r}")
        else:
            taken = _usual_labels(frame, usual[1]) if labels is None else []
        given = GivenLabels.of_columns(taken) if taken else None
        given = given or (None if labels is None else GivenLabels.of(labels))
        # A column that holds the labels must never be read as a second field of the text.
        used = [groups, given and given.cells, *(column.cells for column in taken)]
        rest = [column for column in frame if column.cells not in used] or frame[:1]
        most = 1 if taken else MOST_FIELDS
        rows, name = texts_among(rest, usual[0], most) if frame else as_texts(texts)
        if given and len(given.cells) != len(rows):
            raise ObverseError(f"There are {len(rows)} texts and {len(given.cells)} labels.")
        if groups and len(groups) != len(rows):
            raise ObverseError(f"There are {len(rows)} texts, and groups for {len(groups)}.")
        others = {
            column.name: list(map(str, column.cells))
            for column in rest
            if column.name
            and column.name not in (*fields_of(name), *(given.names if given else ()))
            and not any(map(is_list, column.cells))
        }
        return cls(rows, name, given, list(map(str, groups)), others)

    @property
    def has_many_labels(self) -> bool:
        """Whether the form of the labels shows that a row may have any number."""
        return bool(self.labels and self.labels.are_many)

    def matrix_columns(self, known: Sequence[Any] = ()) -> list[Any]:
        """If the labels are a matrix, the label of each column. `known` are a model's."""
        return self.labels.columns(known) if self.labels else []

    def every_row(self, multi_label: bool = False, known: Sequence[Any] = ()) -> Examples:
        """All the rows, empty ones too. One that lacks its label has an empty string.

        Args:
            multi_label: Whether a row may have any number of labels. What is missing is then none.
            known: A model's labels, in the order of the columns of a matrix.
        """
        labels: list[Any] = []
        if self.labels:
            sets = self.labels.sets(known) if multi_label else None
            labels = self.labels.single() if sets is None else [y or LabelSet() for y in sets]
        return Examples(
            "the texts",
            list(map(clean, self.texts)),
            labels,
            list(range(len(self.texts))),
            self.groups,
            text_column=self.text_column,
            label_column=",".join(self.labels.names if self.labels else ()) or LABEL,
        )

    def labelled(self, multi_label: bool = False, known: Sequence[Any] = ()) -> Examples:
        """The rows that have both a text and a label. The arguments are those of `every_row`."""
        if self.labels is None:
            raise ObverseError(
                "The labels are missing. Give them after the texts, or give a data frame and the "
                "name of its column of labels."
            )
        every = self.every_row(multi_label, known)
        rows = Examples("texts", text_column=every.text_column, label_column=every.label_column)
        for number, (text, label) in enumerate(zip(every.texts, every.labels, strict=True)):
            rows.add(number, text, label)
        refuse_mixed_types([label for row in rows.labels for label in each_label(row)])
        if len(rows.counts) > limits.CLASSES:
            raise ObverseError(f"The labels pass the limit of {limits.CLASSES:,} classes.")
        others = {name: [cells[at] for at in rows.rows] for name, cells in self.others.items()}
        groups = self.groups and [self.groups[at] for at in rows.rows]
        return replace(rows, groups=groups, others=others)


def _named(frame: Sequence[Column], names: Sequence[str], wanted: str) -> list[Column]:
    if not frame:
        raise ObverseError(f"To name a column, as {wanted}, give a data frame as the texts.")
    if not (found := [column for column in frame if column.name in names]):
        raise ObverseError(f"No column has {wanted}. They are {[one.name for one in frame][:20]}.")
    return found


def _usual_labels(frame: Sequence[Column], usual: str | None) -> list[Column]:
    """The column of labels, or the columns of 0 and 1, whose names `usual` joins by commas."""
    have = {column.name for column in frame}
    choices = ([usual], usual.split(","), [LABEL]) if usual else ([LABEL],)
    names = next((names for names in choices if have.issuperset(names)), [])
    return [column for column in frame if column.name in names]
