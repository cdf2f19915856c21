"""Pairs of a text and its revision, from a user's file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.columns import Places, each_place, find_column
from obverse.io.examples import clean
from obverse.io.exports import Export
from obverse.io.label_columns import label_column
from obverse.io.label_lists import label_cell
from obverse.io.messages import Problem
from obverse.io.options import TableOptions
from obverse.io.questions import LabelSet, Questions
from obverse.io.table import Table, open_table
from obverse.io.table_labels import TableLabels
from obverse.io.text_columns import text_column
from obverse.records import Pair, Record, fields_of, record_of

COLUMNS = ("text", "label", "revised", "revised_label")


@dataclass
class Pairs:
    """The pairs of one file.

    Attributes:
        name: The file's name, for messages.
        usable: The pairs that change the label.
        skipped: The row numbers of the rows that are not pairs, by their fault.
        same_label: The pairs that keep the label.
        assumed: Those of `usable` that have no `revised_label`, and were given the other class.
        problems: What was noticed while the file was read.
    """

    name: str
    usable: list[Pair] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    same_label: list[Pair] = field(default_factory=list)
    assumed: list[Pair] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def both_kinds(self) -> list[Pair]:
        """The pairs that change the label and those that keep it, in the file's order."""
        return sorted([*self.usable, *self.same_label], key=lambda pair: pair.row)

    @property
    def distinct(self) -> list[int]:
        """The places in `usable` of the pairs that repeat no earlier one, in either direction."""
        first: dict[frozenset[Record], int] = {}
        for index, pair in enumerate(self.usable):
            first.setdefault(frozenset((pair.text, pair.revised)), index)
        return list(first.values())


def pair_columns(text_column: Record = "text") -> list[str]:
    """The columns of a pairs file, for training rows with this `text_column`, which may be two."""
    fields = fields_of(text_column)
    if len(fields) == 1:
        return list(COLUMNS)
    return [*fields, "label", *(f"revised_{name}" for name in fields), "revised_label"]


def pair_cells(pair: Sequence[Any], text_column: Record = "text") -> list[str]:
    """The values of `COLUMNS` in `pair`, as a row under `pair_columns(text_column)`."""
    text, label, revised, target = pair
    count = len(fields_of(text_column))
    return [
        *fields_of(text, count),
        label_cell(label),
        *fields_of(revised, count),
        label_cell(target),
    ]


def collect_pairs(
    name: str, rows: Iterable[tuple[int, Sequence[Any]]], questions: Questions
) -> Pairs:
    """Sort rows into pairs that change the label, pairs that keep it, and skipped rows.

    Args:
        name: Where the rows come from, for messages.
        rows: Each row's number and its values of `COLUMNS`. A missing value is an empty string.
        questions: Those of the training data.
    """
    pairs, has_other = Pairs(name), len(questions.labels) <= (1 if questions.multi_label else 2)
    for number, (text, label, revised, revised_label) in rows:
        text, revised = clean(text), clean(revised)
        has_target = _is_given(revised_label)
        if not revised:
            pairs.skipped["not yet revised"].append(number)
        elif not text or not _is_given(label):
            pairs.skipped["without a text or a label"].append(number)
        elif not (has_target or has_other):
            need = "With more than two classes, each pair needs one"
            if questions.multi_label:
                need = "Give all the labels of the revision, or [] if it has none"
            raise ObverseError(f"Row {number} of {name} has no `revised_label`. {need}.")
        else:
            labels = [label, revised_label] if has_target else [label]
            old, *new = questions.indices(labels, f"Row {number} of {name}")
            pair = Pair(number, text, old, revised, new[0] if new else 1 - old)
            if text == revised:
                pairs.skipped["with the same text on both sides"].append(number)
            elif new == [old]:
                pairs.same_label.append(pair)
            else:
                pairs.usable.append(pair)
                pairs.assumed += [] if has_target else [pair]
    return pairs


def _is_given(label: Any) -> bool:
    return isinstance(label, LabelSet) or bool(str(label).strip())


def read_pairs(
    file: str | Path,
    questions: Questions,
    usual: tuple[Record, str] = ("text", "label"),
    saved_as: TableOptions | None = None,
) -> Pairs:
    """Read a pairs file. It always has a header, with the names that `pair_columns` gives.

    Args:
        file: The file, in any format that `open_table` reads.
        questions: Those of the training data.
        usual: The training file's text and label columns, which may stand for `text` and `label`.
        saved_as: How the command's files were saved. Its header and columns do not apply here.
    """
    saved_as = (saved_as or TableOptions()).for_task(questions)
    saved_as = replace(saved_as, header=True, lines=False, label_columns=None, partly_labelled=True)
    names = pair_columns(usual[0])
    with open_table(file, *names, most_rows=limits.LABELLED_ROWS, saved_as=saved_as) as table:
        label, target = find_column(table, "label"), find_column(table, "revised_label")
        text, revised = _text_places(table, usual[0])
        label = label_column(table, text, usual=usual[1]) if label is None else label
        if label in (*revised, target):
            raise ObverseError(f"{table.name} needs a column `label`, for each text's own label.")
        # `flip` keeps an export's other columns, but what they said of its labels no longer holds.
        labels = [
            None if at is None else TableLabels(table, at, Export(table)).report()
            for at in (label, target)
        ]

        def values(row: list[str]) -> list[Any]:
            def cells(*places: int | None) -> list[str]:
                return ["" if at is None else row[at] for at in places]

            old, new = cells(*each_place(text)), cells(*revised)
            if any(map(str.strip, new)):  # of two fields, one that is left empty is unchanged
                new = [cell if cell.strip() else kept for kept, cell in zip(old, new, strict=True)]
            first, second = (column.of(row) if column else "" for column in labels)
            return [record_of(old), first, record_of(new), second]

        # Less a misspelled label, a pair would teach that its edit changes nothing.
        unknown = {n for one in table.problems if one.kind == "unknown_label" for n in one.rows}
        rows = ((number, values(row)) for number, row in table.rows() if number not in unknown)
        pairs = collect_pairs(table.name, rows, questions)
    pairs.problems = table.problems
    if unknown:
        pairs.skipped["with a label that the model does not learn"] = sorted(unknown)
    return pairs


def _text_places(table: Table, usual: Record) -> tuple[Places, list[int | None]]:
    """Where a pairs file has the original, and where it has each field of the revision."""
    if isinstance(usual, str):
        text, revised = find_column(table, "text"), find_column(table, "revised")
        if revised is not None and text is None:
            text = text_column(table, usual=usual)
        if revised is not None and text is not None and text != revised:
            return text, [revised]
        needed = "text, label, revised"
    else:
        first, second = (find_column(table, name) for name in usual)
        revisions = [find_column(table, f"revised_{name}") for name in usual]
        if first is not None and second is not None and revisions != [None, None]:
            return (first, second), revisions
        needed = "{0}, {1}, label, revised_{0} or revised_{1},".format(*usual)
    raise ObverseError(
        f"{table.name} is not a pairs file: it needs the columns {needed} and, with more than two "
        f"classes, revised_label. It has {table.columns}."
    )
