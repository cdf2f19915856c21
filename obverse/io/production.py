"""Rows from production, of which a few may be labelled."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.columns import Places, find_column
from obverse.io.examples import Examples, clean
from obverse.io.exports import export_of
from obverse.io.messages import Problem, counted
from obverse.io.options import TableOptions
from obverse.io.placeholders import is_unlabelled
from obverse.io.problems import text_key
from obverse.io.questions import LabelSet, Questions
from obverse.io.table import Table, open_table
from obverse.io.table_labels import named_labels
from obverse.io.text_columns import read_text, text_columns
from obverse.records import Record, fields_of

_SURE_TO_BE_SEEN = 3  # rows with no label that a sample should hold, before their lack is odd


class ProductionFile(NamedTuple):
    """How one file of production rows is laid out.

    Attributes:
        name: The file's name, for messages.
        columns: Its columns' names.
        text_at: The place of the text among them.
        label_places: The places of the columns that give or decide the label, if it has any.
    """

    name: str
    columns: Sequence[str]
    text_at: Places
    label_places: Sequence[int] = ()


class ProductionRow(NamedTuple):
    """A row as it came.

    Attributes:
        file: Its file.
        number: Its number, as a spreadsheet shows it.
        cells: Its cells, under the file's `columns`.
    """

    file: ProductionFile
    number: int
    cells: Sequence[str]


@dataclass(frozen=True)
class Production:
    """The distinct rows from production. `read_production` and `Production.of` check and merge.

    Attributes:
        name: The names of the files, for messages.
        texts: The text of each distinct row.
        labels: Its label or `LabelSet` as the training file spells it, or None if it is unlabelled.
        rows: The first row that had the text, with all its columns.
        files: The files that were read.
        problems: What the user should be warned of.
        overlap: The `text_key` of each row that was left out since the training file has it too.
    """

    name: str
    texts: list[Record]
    labels: list[Any]
    rows: Sequence[ProductionRow] = field(default=(), repr=False)
    files: Sequence[ProductionFile] = ()
    problems: Sequence[Problem] = ()
    overlap: Set[str] = field(default=frozenset(), repr=False)

    @classmethod
    def of(
        cls,
        texts: Sequence[Record],
        labels: Sequence[Any] | None,
        training: Examples,
        name: str = "production",
    ) -> "Production":
        """Production rows from lists, merged and checked as those of a file are.

        Args:
            texts: The texts.
            labels: The label of each, with None or "" where it has none. None if none has one.
            training: The training rows.
            name: What messages call the rows.
        """
        labels = [None] * len(texts) if labels is None else labels
        if len(labels) != len(texts):
            raise ObverseError(
                f"There are {len(texts)} production texts and {len(labels)} labels. Give None as "
                "the label of a row that has none."
            )
        columns = fields_of(training.text_column)
        if any(text and len(fields_of(text)) != len(columns) for text in texts):
            raise ObverseError(f"Each production row needs {counted(len(columns), 'text field')}.")
        file = ProductionFile(name, columns, 0 if len(columns) == 1 else (0, 1))
        rows = [
            (ProductionRow(file, number, fields_of(text, len(columns))), label)
            for number, (text, label) in enumerate(zip(texts, labels, strict=True))
        ]
        return _merged({name: rows}, training, training.questions, [])

    @cached_property
    def labelled(self) -> list[int]:
        """The places of the rows that have a label."""
        return [at for at, label in enumerate(self.labels) if label is not None]

    @property
    def examples(self) -> Examples:
        """The labelled rows alone."""
        places = self.labelled
        numbers = [self.rows[at].number for at in places] if self.rows else places
        texts, labels = [self.texts[at] for at in places], [self.labels[at] for at in places]
        return Examples(self.name, texts, labels, numbers)

    @property
    def description(self) -> str:
        """One sentence on what was read."""
        rows, labelled = counted(len(self.texts), "distinct production row"), len(self.labelled)
        said = f"Read {self.name}: {rows}, {f'{labelled:,}' if labelled else 'none'} labelled."
        if self.files and not any(file.label_places for file in self.files):
            said += " Labels are read only from a column with the training file's name for them."
        return said


Labelled = tuple[ProductionRow, Any]


def row_digest(text: Record) -> str:
    """How a model remembers that it was trained on a `text`, without storing it."""
    return sha256(text_key(text).encode()).hexdigest()[:12]


def untrained_rows(tests: Iterable[Examples], seen: Container[str]) -> list[Examples]:
    """The `tests` less, and with a count of, the rows whose `row_digest` a model has `seen`."""
    found = []
    for test in tests:
        if kept := [at for at, text in enumerate(test.texts) if row_digest(text) not in seen]:
            found.append(replace(test.take(kept), seen=test.seen + len(test.texts) - len(kept)))
    return found


def named_columns(training: Examples) -> tuple[Record, str]:
    """The text and label columns of `training`, with names if its file has only numbers."""
    text, label = training.columns
    if fields_of(text)[0].isdigit():
        text = "text" if isinstance(text, str) else ("first_text", "second_text")
    return text, "label" if label.isdigit() else label


def read_production(
    files: Iterable[str | Path],
    training: Examples,
    saved_as: TableOptions | None = None,
    questions: Questions | None = None,
) -> Production:
    """Read production files. Rows with one text are merged, and a label wins over none.

    Args:
        files: The files, in any format that `open_table` reads, or one text a line.
        training: The training rows. They name the columns, and are left out if they come again.
        saved_as: How the files were saved.
        questions: They have the labels that a row may have. By default, those of `training`.
    """
    questions = training.questions if questions is None else questions
    saved_as = (saved_as or TableOptions()).for_task(questions)
    saved_as = replace(saved_as, lines=isinstance(training.text_column, str), partly_labelled=True)
    read, problems = {}, []
    for file in dict.fromkeys(files):
        with open_table(
            file, *training.columns, most_rows=limits.LABELLED_ROWS, saved_as=saved_as
        ) as table:
            read[table.name] = list(_rows(table, training)) if table.size else []
            problems += table.problems
    return _merged(read, training, questions, problems)


def _rows(table: Table, training: Examples) -> Iterator[Labelled]:
    text_column, label_column = named_columns(training)
    is_named = all(find_column(table, name) is not None for name in fields_of(text_column))
    text_at = text_columns(table, None, text_column if is_named else training.text_column)
    labels = named_labels(table, text_at, None, training.label_column)
    labels = labels or named_labels(table, text_at, None, label_column)
    places = [*(labels.report().places if labels else ()), *export_of(table).deciding]
    file = ProductionFile(table.name, table.columns, text_at, places)
    for number, cells in table.rows():
        yield ProductionRow(file, number, cells), labels.of(cells) if labels else None


def _merged(
    read: dict[str, list[Labelled]],
    training: Examples,
    questions: Questions,
    problems: list[Problem],
) -> Production:
    trained_on, overlap = set(map(text_key, training.texts)), set()
    first: dict[str, tuple[Record, ProductionRow]] = {}
    votes: dict[str, list[Labelled]] = defaultdict(list)
    for name, rows in read.items():
        empty, seen = [], []
        for (row, _), label in zip(rows, _spelled(rows, questions, name), strict=True):
            text = clean(read_text(row.cells, row.file.text_at))
            if not (key := text_key(text)):
                empty.append(row.number)
            elif key in trained_on:
                seen.append(row.number)
                overlap.add(key)
            else:
                first.setdefault(key, (text, row))
                if label is not None:
                    votes[key].append((row, label))
        if not rows:
            problems.append(
                Problem("empty", name, "the production file is empty, but for its header")
            )
        if empty:
            message = f"skipped {counted(len(empty), 'row')} with an empty text"
            problems.append(Problem("empty", name, message, empty))
        if seen:
            message = (
                f"left out {counted(len(seen), 'production row')} that the training file, "
                f"{training.name}, has too (overlap)"
            )
            problems.append(Problem("overlap", name, message, seen))
    name = ", ".join(read)
    if not first and not overlap:
        raise ObverseError(f"{name} is empty: it has no production row with a text.")
    if not first:
        raise ObverseError(
            f"Every row of {name} is also a training row, in {training.name}. Give rows from "
            "production that the model was not trained on."
        )
    labels = {key: _winner(given) for key, given in votes.items()}
    problems += [*_conflicts(votes.values()), *_one_class(name, labels.values())]
    problems += _none_without_a_label(name, labels.values(), training)
    return Production(
        name,
        [text for text, _ in first.values()],
        [labels.get(key) for key in first],
        [row for _, row in first.values()],
        [rows[0][0].file for rows in read.values() if rows],
        problems,
        overlap,
    )


def _spelled(rows: Sequence[Labelled], questions: Questions, name: str) -> list[Any]:
    """Each row's label as the `questions` spell it, or None. An unknown label is an error."""
    given = [label for _, label in rows]
    filled = [label for label in set(given) if not is_unlabelled(label, questions.labels)]
    found = dict(zip(filled, map(questions.name, questions.indices(filled, name)), strict=True))
    return list(map(found.get, given))


def _winner(given: Sequence[Labelled]) -> Any:
    """The label that most rows of one text have, or None for a tie."""
    (label, count), *others = Counter(label for _, label in given).most_common(2)
    return None if others and others[0][1] == count else label


def _conflicts(votes: Iterable[Sequence[Labelled]]) -> Iterator[Problem]:
    rows = defaultdict(list)
    for given in votes:
        if len({label for _, label in given}) > 1:
            for row, _ in given:
                rows[row.file.name].append(row.number)
    for name, numbers in rows.items():
        message = (
            f"{counted(len(numbers), 'production row')} with conflicting labels for one text. The "
            "most frequent label counts, and a tie leaves the text unlabelled"
        )
        yield Problem("conflict", name, message, sorted(numbers))


def _one_class(name: str, labels: Iterable[Any]) -> Iterator[Problem]:
    if len(found := set(labels) - {None}) == 1:
        message = (
            f"the labelled production rows are of one class only, {str(found.pop())!r}, and say "
            "nothing of the others. Label more rows, as `obverse audit --to-label` chooses them"
        )
        yield Problem("one_class", name, message)


def _none_without_a_label(
    name: str, labels: Iterable[Any], training: Examples
) -> Iterator[Problem]:
    """Whoever leaves a cell empty to say that no label fits would teach that one always does."""
    given = [label for label in labels if label is not None]
    expected = len(given) * training.labels.count(LabelSet()) / max(1, len(training.labels))
    if expected >= _SURE_TO_BE_SEEN and LabelSet() not in given:
        message = (
            f"every labelled production row has a label, though many rows of {training.name} have "
            "none. Here an empty cell means not labelled yet: write [] where no label fits"
        )
        yield Problem("one_class", name, message)
