"""The forms in which rows, labels and tables pass between the page and the server."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import Field

from obverse.errors import ObverseError
from obverse.io.examples import Examples, clean
from obverse.io.questions import LabelSet, Questions, each_label
from obverse.records import MOST_FIELDS, Record, fields_of, record_of
from obverse.report.excerpts import excerpt
from obverse.report.grid import Grid
from obverse.review.state import Review


def _review(request: Request) -> Review:
    review: Review = request.app.state.review
    return review


Live = Annotated[Review, Depends(_review)]
ActionId = Annotated[str, Query(max_length=64)]
Facts = dict[str, Any]

Fields = Annotated[list[str], Field(min_length=1, max_length=MOST_FIELDS)]
"""A row's text, always as a list."""

Names = list[str]
"""A row's labels, always as a list. They go by name, since a corrected file may move an index."""


def record_from(fields: Fields, rows: Examples) -> Record:
    """The text with these `fields`, as a file like that of the `rows` gives it back."""
    if len(fields) != len(fields_of(rows.text_column)):
        raise ObverseError("A text needs as many fields as a row has.")
    return clean(record_of(fields))


def class_from(names: Names, questions: Questions) -> int:
    """The index of the class that has the labels with these `names`, for some `questions`."""
    known = {str(label): label for label in questions.labels}
    if unknown := [name for name in names if name not in known]:
        raise ObverseError(f"The file has no label {unknown[0]!r}.")
    if not questions.multi_label and len(names) != 1:
        raise ObverseError("A row has just one label.")
    labels = [known[name] for name in names]
    return questions.indices([LabelSet(labels)] if questions.multi_label else labels, "")[0]


def names_of_label(label: Any) -> Names:
    """What a row has as its `label`, as a list."""
    return list(map(str, each_label(label)))


def in_words(label: Any) -> str:
    """A `label` or a `LabelSet` for a sentence or a cell. None is an abstention."""
    return "no answer" if label is None else str(label) or "no label"


def quoted(text: Record) -> str:
    """The start of a `text`, by which a message names its row."""
    return f"“{excerpt(text, width=45)}”"


def grid_facts(grid: Grid) -> Facts:
    """A `grid` for the page."""
    return {name: getattr(grid, name) for name in ("title", "header", "rows", "left", "note")}
