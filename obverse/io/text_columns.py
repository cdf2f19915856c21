"""Where a table holds its texts: in one column, or in two."""

from collections.abc import Sequence

from obverse.errors import ObverseError
from obverse.io.columns import Places, each_place, find_column, named_column, text_column
from obverse.io.table import Table
from obverse.records import Record, fields_of, quoted_columns, record_of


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
