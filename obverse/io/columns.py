"""Finding a table's column by its name, or choosing one by its cells."""

from collections.abc import Callable, Collection, Sequence

from obverse.errors import ObverseError
from obverse.io import names
from obverse.io.exports import export_of
from obverse.io.header import no_header_hint
from obverse.io.table import Table

Places = int | tuple[int, int]
"""The place of the text among a table's columns, or the places of its two fields."""


def each_place(places: Places) -> tuple[int, ...]:
    """The one or two `places` as a tuple."""
    return (places,) if isinstance(places, int) else places


def find_column(table: Table, name: str, may_repeat: bool = False) -> int | None:
    """The place of the column of this name, or None.

    Args:
        table: An open table.
        name: Matched exactly, or failing that without regard to case, spaces and underscores.
        may_repeat: Whether to take the first of several columns of one name, and not refuse them.
    """
    spellings: tuple[Callable[[str], object], ...] = (str.strip, names.fold, names.words_of)
    for spell in spellings:
        wanted = spell(name)
        found = [i for i, column in enumerate(table.columns) if spell(column) == wanted]
        if len({names.fold(table.columns[i]) if may_repeat else i for i in found}) > 1:
            raise ObverseError(
                f"{table.name} has {len(found)} columns called {name!r}. Rename one."
            )
        if found:
            return found[0]
    return None


def named_column(table: Table, name: str, flag: str) -> int:
    """The place of the column that a flag names. It is an error if there is none.

    Args:
        table: An open table.
        name: The column's name.
        flag: The flag that gave the name, for the error.
    """
    index = find_column(table, name, may_repeat=flag == "--label")
    if index is None:
        raise ObverseError(
            f"{table.name} has no column {name!r} ({flag}). It has {shown_names(table.columns)}."
            f"{header_hint(table)}"
        )
    return index


def header_hint(table: Table) -> str:
    """A sentence that names `--no-header`, or nothing if the `table`'s header is not in doubt."""
    return no_header_hint(table.columns) if table.header_row else ""


def guessable_columns(table: Table, taken: Collection[int]) -> list[int]:
    """A `table`'s columns but those `taken` and a tool's own. A repeated name counts once."""
    unfit = {*taken, *table.spilled, *export_of(table).own}
    if tuple(table.columns[-2:]) == names.ADDED_BY_AUGMENT:
        unfit |= {len(table.columns) - 2, len(table.columns) - 1}
    first: dict[str | int, int] = {}
    for at, name in enumerate(table.columns):
        if at not in unfit:
            first.setdefault(names.fold(name) or at, at)
    return list(first.values())


def choose_column(
    table: Table,
    role: str,
    known: Sequence[set[str]],
    every: Collection[int],
    possible: Collection[int],
    plausible: Collection[int],
    other_way: str = "",
) -> int:
    """The column with the surest name, or failing that the only one whose cells fit.

    Args:
        table: An open table.
        role: `text` or `label`.
        known: The names that such a column has, from the surest to the least sure.
        every: The places to choose from.
        possible: Those whose cells do not rule them out.
        plausible: Those whose cells look the part.
        other_way: What to advise beside the role's flag, if no one column fits best.
    """
    ranks = {i: names.rank(table.columns[i], known) for i in every}
    named = {
        i: rank for i, rank in ranks.items() if rank == 0 or (rank is not None and i in possible)
    }
    # A name is enough if it is the very word, or if the cells agree with it. Where name and cells
    # point to different columns, the user is asked.
    agreed = {i: rank for i, rank in named.items() if rank == 0 or i in plausible}
    best = [i for i, rank in (agreed or named).items() if rank == min((agreed or named).values())]
    candidates = best if agreed else [*best, *plausible]
    if len(candidates) == 1:
        return candidates[0]
    listed = [table.columns[i] for i in candidates]
    found = f"It could be any of {shown_names(listed)}"
    found = found if listed else f"Its columns are {shown_names(table.columns)}"
    raise ObverseError(
        f"Which column of {table.name} is the {role}? {found}. Say with --{role} COLUMN{other_way}."
        f"{header_hint(table)}"
    )


def shown_names(columns: Sequence[str]) -> list[str]:
    """The `columns` for a message. A row of data that was taken for the header can be long."""
    return [name if len(name) <= 60 else f"{name[:57]}..." for name in columns[:50]]


def sample_cells(table: Table, index: int) -> list[str]:
    """The filled cells at this `index` in the `table`'s sample."""
    return [row[index].strip() for row in table.sample if row[index].strip()]
