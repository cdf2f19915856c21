"""Where a table holds its texts: in one column, or in two."""

import re
from collections.abc import Sequence

from obverse.errors import ObverseError
from obverse.io import names
from obverse.io.columns import (
    Places,
    choose_column,
    each_place,
    find_column,
    guessable_columns,
    named_column,
    sample_cells,
    shown_names,
)
from obverse.io.exports import FlatLabelStudio, export_of
from obverse.io.labels import label_key
from obverse.io.messages import Problem
from obverse.io.records import LABEL_STUDIO
from obverse.io.table import Table
from obverse.records import Record, fields_of, quoted_columns, record_of

_PATH = re.compile(r"(/data/|\w+://)\S*\.\w{2,4}(\?\S*)?|/data/(upload|local-files)/.*")


def text_columns(table: Table, given: Record | None = None, usual: Record | None = None) -> Places:
    """Find the text columns. Two are taken only by name, and are never guessed.

    Args:
        table: An open table.
        given: What `--text` says.
        usual: The model's own columns, which are looked for if none is given.
    """
    if given and usual and len(fields_of(given)) != len(fields_of(usual)):
        times = "once" if len(fields_of(usual)) == 1 else "twice"
        raise ObverseError(
            f"The model reads {quoted_columns(usual)}, and --text names {quoted_columns(given)}. "
            f"Give --text {times}, or not at all."
        )
    names = fields_of(given or usual or "")
    if not isinstance(given, tuple) and not isinstance(usual, tuple):
        return text_column(table, given, usual)
    if table.lines or not (given or all(find_column(table, n) is not None for n in names)):
        has = "one text a line" if table.lines else f"the columns {table.columns[:50]}"
        raise ObverseError(
            f"Two text fields are needed, {quoted_columns(given or usual or '')}, and {table.name} "
            f"has {has}. If its columns have other names, give --text twice, in that order."
        )
    first, second = (named_column(table, name, "--text") for name in names)
    if first == second:
        raise ObverseError(f"--text names the column {names[0]!r} twice.")
    return first, second


def read_text(row: Sequence[str], places: Places) -> Record:
    """The text at the `places` of a `row`. Of the header, that is the text's name."""
    return record_of([row[at] for at in each_place(places)])


def text_column(table: Table, given: str | None = None, usual: str | None = None) -> int:
    """The place of the column of texts. Doubts about the choice go to `table.problems`.

    Args:
        table: An open table.
        given: What `--text` says.
        usual: A name to look for first. Failing both, the columns' names and cells decide.
    """
    if table.lines:
        return 0
    if given is not None:
        return named_column(table, given, "--text")
    index = _likely_text_column(table, usual)
    _check_not_paths(table, index)
    return index


def _likely_text_column(table: Table, usual: str | None) -> int:
    found = find_column(table, usual) if usual else None
    # A number is the place of the text in the training file, and this file may differ.
    if found is not None and not (table.columns[found].isdigit() and _is_code(table, found)):
        return found
    recurring = _recurring_names(table)
    if _is_data(table, recurring):
        raise _no_header(table)
    every = guessable_columns(table, export_of(table).answers)
    cells = {i: sample_cells(table, i) for i in every}
    prose = [i for i in every if _is_prose(cells[i])] or every[: len(every) == 1]
    if table.numbered and len(prose) > 1:
        return _longest(table, {i: sum(map(len, cells[i])) for i in prose})
    lettered = [i for i in every if i in prose or any(map(str.isalpha, "".join(cells[i])))]
    if table.numbered and not prose:
        prose = [i for i in lettered if not _is_code(table, i)]
    empty = [i for i in every if not cells[i]]
    index = choose_column(
        table, "text", names.TEXT, every, lettered + ([] if prose else empty), prose
    )
    _check_header(table, index, bool(recurring))
    return index


def _check_not_paths(table: Table, index: int) -> None:
    """Label Studio exports the address of each file that was uploaded, and not what is in it."""
    is_theirs = table.description.startswith(LABEL_STUDIO) or isinstance(
        export_of(table), FlatLabelStudio
    )
    if is_theirs and (cells := sample_cells(table, index)) and all(map(_PATH.fullmatch, cells)):
        name = table.columns[index]
        raise ObverseError(
            f"The column {name!r} of {table.name} holds paths of files, such as {cells[0][:80]!r}, "
            f"and not their texts. Put each file's text in its place. To classify the paths "
            f"themselves, add --text {name}."
        )


def _longest(table: Table, sizes: dict[int, int]) -> int:
    """With no names to go by, the longest of several columns of prose is the text."""
    index = max(sizes, key=lambda at: sizes[at])
    message = (
        f"the columns {[table.columns[at] for at in sizes]} all hold text, and only the longest, "
        f"{table.columns[index]!r}, was read. Choose another with --text COLUMN"
    )
    table.problems.append(Problem("doubtful_column", table.name, message))
    return index


def _is_prose(cells: list[str], words: float = 2.5) -> bool:
    """Several words a cell, where ideographs count as words."""
    counts = (
        len(cell[:1000].split()) + sum(c >= "\u3040" and c.isalpha() for c in cell[:50])
        for cell in cells
    )
    return bool(cells) and sum(counts) >= words * len(cells)


def _is_code(table: Table, index: int) -> bool:
    """Whether a column holds numbers or short labels, and so not texts."""
    cells = sample_cells(table, index)
    labels = len(set(cells)) <= len(cells) / 2 and not _is_prose(cells)
    return labels or not any(map(str.isalpha, "".join(cells)))


def _recurring_names(table: Table) -> list[str]:
    """The header's cells that are also values of their columns, as a label is."""
    return [
        name
        for at, name in enumerate(table.columns if table.header_row else ())
        if name
        and label_key(name[:100]) in {label_key(cell[:100]) for cell in sample_cells(table, at)}
    ]


def _is_data(table: Table, recurring: list[str]) -> bool:
    """Whether the header holds a label, and nothing beside it that is surely a name."""
    rest = [name for name in table.columns if name not in recurring]
    if not recurring or names.recognised(rest, ()) > 1:
        return False
    # `sms,spam` and `SMS body,spam` are headers, but `spam,Call now` is not.
    phrase = any(" " in name for name in rest) and not names.recognised(rest, ())
    return phrase or not names.recognised(recurring, ())


def _check_header(table: Table, text: int, recurs: bool) -> None:
    """Refuse a header that is plainly a text, and warn of one that may be."""
    name, alone = table.columns[text], len(table.columns) == 1
    rank = names.rank(name, names.TEXT)
    if not table.header_row or rank in (0, 1):
        return
    if rank is None and _is_prose([name], 2 if alone else 4):
        raise _no_header(table)
    numbers = any(column.isdigit() for column in table.columns)
    unknown = names.recognised(table.columns, ()) < 2
    if recurs or (unknown and (" " in name or alone or numbers)):
        message = (
            f"took {shown_names(table.columns)} for the header. If it is data, add --no-header"
        )
        table.problems.append(Problem("doubtful_header", table.name, message, [table.header_row]))


def _no_header(table: Table) -> ObverseError:
    return ObverseError(
        f"{table.name} seems to have no header: its first row reads {shown_names(table.columns)}. "
        "If that is data, add --no-header. If it is the header, name its columns with --text and "
        "--label."
    )
