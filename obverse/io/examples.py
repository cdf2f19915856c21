"""Labelled texts, from a user's file."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.columns import each_place, header_hint, named_column
from obverse.io.labels import label_indices, several_hint, usual_spellings
from obverse.io.messages import Problem, counted
from obverse.io.options import TableOptions
from obverse.io.placeholders import Placeholders
from obverse.io.questions import LabelSet, Questions, each_label
from obverse.io.table import open_table
from obverse.io.table_labels import find_labels
from obverse.io.text_columns import read_text, text_columns
from obverse.records import AnyRecord, Record, in_each_field, quoted_columns

_LOOKALIKES = {"\r\n": "\n", "\r": "\n", "\xa0": " ", "\0": "", "\ufeff": ""}


def clean(text: AnyRecord) -> AnyRecord:
    """The `text` as the encoder gets it, which is the same whichever system saved it."""
    return in_each_field(_clean_cell, text)


def _clean_cell(text: str) -> str:
    text = text.encode(errors="replace").decode()  # half an emoji becomes `?`
    for old, new in _LOOKALIKES.items():
        text = text.replace(old, new)
    return unicodedata.normalize("NFC", text.strip())


@dataclass
class Examples:
    """The labelled rows of one file.

    Attributes:
        name: The file's name, for messages.
        texts: The text of each usable row.
        labels: Its label, in the label's most frequent spelling. With many a row, a `LabelSet`.
        rows: Its number, as a spreadsheet shows it.
        groups: Its value in the group column, if one was named.
        skipped: The numbers of the rows that lack a text or a label.
        text_column: The name of the column of texts, or of the two.
        label_column: The name of the column of labels.
        description: The file's format, for messages.
        others: The cells of the other columns by name, if they were asked for.
        problems: What was noticed while the file was read. Rows that were set aside are only here.
        placeholders: The labels such as `NA`, and what was made of them.
        seen: In a test file, how many rows were left out since they are also trained on.
        left_out: The labels that were taken off the rows since they cannot be learned, with the
            rows that had each.
    """

    name: str
    texts: list[Record] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    text_column: Record = "text"
    label_column: str = "label"
    description: str = ""
    others: dict[str, list[str]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    placeholders: Placeholders = field(default_factory=Placeholders)
    seen: int = 0
    left_out: dict[Any, int] = field(default_factory=dict)

    @property
    def counts(self) -> dict[Any, int]:
        """The rows of each label, in the order of the labels."""
        counts = Counter[Any]()
        for row, times in Counter(self.labels).items():
            counts.update(dict.fromkeys(each_label(row), times))
        return dict(sorted(counts.items()))

    @property
    def multi_label(self) -> bool:
        """Whether a row may have any number of labels."""
        return bool(self.labels) and isinstance(self.labels[0], LabelSet)

    @property
    def questions(self) -> Questions:
        """What a model of these rows is asked."""
        return Questions(list(self.counts), self.multi_label)

    @property
    def columns(self) -> tuple[Record, str]:
        """The text and label columns, which other files of the same task are searched for first."""
        return self.text_column, self.label_column

    @property
    def classes(self) -> NDArray[np.int64]:
        """The index of each row's label among `counts`, where each row has one."""
        return np.array(label_indices(self.labels, list(self.counts), self.name), np.int64)

    def answers(self, questions: Questions | None = None) -> NDArray[np.int64]:
        """Each row's answer to each of the `questions`, which are by default the rows' own."""
        questions = questions or self.questions
        return questions.answers(questions.indices(self.labels, self.name))

    def take(self, places: Sequence[int]) -> "Examples":
        """The same file with only the rows at these `places`, and none of its other columns."""
        columns = {name: getattr(self, name) for name in ("texts", "labels", "rows", "groups")}
        kept: Any = {
            name: cells and [cells[at] for at in places] for name, cells in columns.items()
        }
        return replace(self, others={}, **kept)

    def add(self, row: int, text: Record, label: Any) -> bool:
        """Keep a row, unless it lacks its text or its label. Returns whether it was kept.

        Args:
            row: The row's number.
            text: Its text.
            label: Its label.
        """
        text = clean(text)
        if not text or not (isinstance(label, LabelSet) or str(label).strip()):
            self.skipped.append(row)
            return False
        self.texts.append(text)
        self.labels.append(label)
        self.rows.append(row)
        return True


def read_examples(
    file: str | Path,
    text: Record | None = None,
    label: str | None = None,
    group: str | None = None,
    usual: tuple[Record | None, str | None] = (None, None),
    others: bool = False,
    group_flag: str = "--group",
    saved_as: TableOptions | None = None,
) -> Examples:
    """Read a labelled file. Each of its rows is used, skipped or named in a problem.

    Args:
        file: The file, in any format that `open_table` reads.
        text: The text column, or two. By default one is found by its name or its cells.
        label: The label column, likewise.
        group: A column to keep as `groups`.
        usual: The text and label columns to look for first, where none is given.
        others: Whether to keep the remaining columns, as `others`.
        group_flag: The flag that named `group`, for the error if there is no such column.
        saved_as: How the file was saved.
    """
    given = text or usual[0], label or usual[1]
    with open_table(file, *given, most_rows=limits.LABELLED_ROWS, saved_as=saved_as) as table:
        if not table.size:
            raise ObverseError(
                f"{table.name} has a header, {table.columns}, and no rows.{header_hint(table)}"
            )
        text_at = text_columns(table, text, usual[0])
        labels = find_labels(table, text_at, label, usual[1])
        group_at = None if group is None else named_column(table, group, group_flag)
        examples = Examples(
            table.name,
            text_column=read_text(table.columns, text_at),
            label_column=labels.name,
            description=table.description
            + f"; labels joined by {labels.separator!r}" * bool(labels.separator),
            problems=[*table.problems, *labels.problems],
            placeholders=labels.placeholders,
        )
        taken = *each_place(text_at), *labels.places
        rest = {name: at for at, name in enumerate(table.columns) if others and at not in taken}
        for number, row in table.rows():
            if number not in labels.set_aside and examples.add(
                number, read_text(row, text_at), labels.of(row)
            ):
                if group_at is not None:
                    examples.groups.append(row[group_at])
                for name, at in rest.items():
                    examples.others.setdefault(name, []).append(row[at])
    if not examples.texts and not any(one.kind == "multi_label" for one in labels.problems):
        columns = f"{quoted_columns(examples.text_column)} and {examples.label_column!r}"
        causes = "".join(f" {problem}." for problem in labels.problems)
        raise ObverseError(f"No row of {examples.name} has both {columns}.{causes}")
    usual_groups = usual_spellings(examples.groups)
    examples.groups = [usual_groups[cell] for cell in examples.groups]
    if (classes := len(labels.classes)) > limits.CLASSES:
        raise ObverseError(
            f"The column {examples.label_column!r} of {examples.name} has {classes:,} labels, and "
            f"the limit is {limits.CLASSES:,}. If it is the wrong column, use --label."
            f"{several_hint(labels.classes, examples.multi_label)}"
        )
    return _one_row_a_text(examples) if examples.multi_label else examples


def _one_row_a_text(examples: Examples) -> Examples:
    """Join the rows of a file that repeats a text for each of its labels, as a database does."""
    if any(len(labels) > 1 for labels in examples.labels):
        return examples
    places = defaultdict(list)
    for at, text in enumerate(examples.texts):
        places[text].append(at)
    joined = [LabelSet(y for at in same for y in examples.labels[at]) for same in places.values()]
    if all(len(labels) < 2 for labels in joined):
        return examples
    kept = [first for first, *_ in places.values()]
    rows = sorted(examples.rows[at] for _, *later in places.values() for at in later)
    message = f"added the labels of {counted(len(rows), 'row')} to an earlier row of the same text"
    return replace(
        examples.take(kept),
        labels=joined,
        others={name: [cells[at] for at in kept] for name, cells in examples.others.items()},
        problems=[*examples.problems, Problem("merged_rows", examples.name, message, rows)],
    )
