"""Labelled texts, from a user's file."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.columns import label_column, named_column, text_column
from obverse.io.labels import usual_spellings
from obverse.io.messages import Problem
from obverse.io.reading import Reading
from obverse.io.table import open_table

_LOOKALIKES = str.maketrans({"\r": "\n", "\xa0": " ", "\0": "", "\ufeff": ""})


def clean(text: str) -> str:
    """The text as it is encoded: the same whichever system saved it. Half an emoji becomes `?`."""
    whole = text.encode(errors="replace").decode().replace("\r\n", "\n")
    return unicodedata.normalize("NFC", whole.translate(_LOOKALIKES).strip())


@dataclass
class Examples:
    """The usable rows, with their row numbers, and the numbers of those that lack text or label."""

    name: str
    texts: list[str] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    text_column: str = "text"
    label_column: str = "label"
    description: str = ""
    others: dict[str, list[str]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    @property
    def counts(self) -> dict[Any, int]:
        """The rows of each label, in the order of the labels."""
        return dict(sorted(Counter(self.labels).items()))

    def add(self, row: int, text: str, label: Any) -> bool:
        """Keep a row, unless it lacks its text or its label."""
        text = clean(text)
        if not text or not str(label).strip():
            self.skipped.append(row)
            return False
        self.texts.append(text)
        self.labels.append(label)
        self.rows.append(row)
        return True


def read_examples(
    file: str | Path,
    text: str | None = None,
    label: str | None = None,
    group: str | None = None,
    usual: tuple[str | None, str | None] = (None, None),
    others: bool = False,
    group_flag: str = "--group",
    reading: Reading | None = None,
) -> Examples:
    """`usual` names the columns to prefer where none is given. `others` keeps the rest too."""
    with open_table(file, text or usual[0], label or usual[1], reading=reading) as table:
        if table.size > limits.LABELLED_ROWS:
            raise ObverseError(f"{table.name} passes the limit of {limits.LABELLED_ROWS:,} rows.")
        if not table.size:
            raise ObverseError(f"{table.name} has a header, {table.columns}, and no rows.")
        text_at = text_column(table, text, usual[0])
        label_at = label_column(table, text_at, label, usual[1])
        group_at = None if group is None else named_column(table, group, group_flag)
        examples = Examples(
            table.name,
            text_column=table.columns[text_at],
            label_column=table.columns[label_at],
            description=table.description,
        )
        rest = {
            n: at for at, n in enumerate(table.columns) if others and at not in (text_at, label_at)
        }
        for number, row in table.rows():
            if examples.add(number, row[text_at], row[label_at]):
                examples.groups += [] if group_at is None else [row[group_at]]
                for name, at in rest.items():
                    examples.others.setdefault(name, []).append(row[at])
    if not examples.texts:
        columns = f"{examples.text_column!r} and {examples.label_column!r}"
        raise ObverseError(f"No row of {examples.name} has both {columns}.")
    examples.labels, examples.groups = _respell(examples.labels), _respell(examples.groups)
    if (classes := len(set(examples.labels))) > limits.CLASSES:
        raise ObverseError(
            f"The column {examples.label_column!r} of {examples.name} has {classes:,} labels, and "
            f"the limit is {limits.CLASSES:,}. If it is the wrong column, use --label."
        )
    return examples


def _respell(cells: list[str]) -> list[str]:
    usual = usual_spellings(cells)
    return [usual[cell] for cell in cells]
