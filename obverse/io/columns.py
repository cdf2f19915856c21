"""Which column holds the text, and which the label."""

from collections.abc import Callable, Collection, Sequence

from obverse.errors import ObverseError
from obverse.io import names
from obverse.io.labels import label_key
from obverse.io.table import Table


def find_column(table: Table, name: str) -> int | None:
    """The column of this name: exactly, or else but for case, spaces and underscores."""
    spellings: tuple[Callable[[str], object], ...] = (str.strip, names.fold, names.words_of)
    for spell in spellings:
        found = [i for i, column in enumerate(table.columns) if spell(column) == spell(name)]
        if len(found) > 1:
            raise ObverseError(
                f"{table.name} has {len(found)} columns called {name!r}. Rename one."
            )
        if found:
            return found[0]
    return None


def named_column(table: Table, name: str, flag: str) -> int:
    """The column that a flag names."""
    index = find_column(table, name)
    if index is None:
        raise ObverseError(f"{table.name} has no column {name!r} ({flag}). It has {table.columns}.")
    return index


def text_column(table: Table, given: str | None = None, usual: str | None = None) -> int:
    """The column given, or the one of the usual name, or the one that plainly holds the text."""
    if given is not None:
        return named_column(table, given, "--text")
    if usual and (index := find_column(table, usual)) is not None:
        return index
    every = range(len(table.columns))
    prose = [i for i in every if _is_prose(_cells(table, i))] or [*every][: len(every) == 1]
    lettered = [i for i in every if i in prose or any(map(str.isalpha, "".join(_cells(table, i))))]
    empty = [i for i in every if not _cells(table, i)]
    index = _choose(table, "text", names.TEXT, every, lettered + ([] if prose else empty), prose)
    name = table.columns[index]
    if names.rank(name, names.TEXT) is None and _is_prose([name], 4 if len(every) > 1 else 2):
        raise _no_header(table)
    return index


def label_column(
    table: Table, text: int, given: str | None = None, usual: str | None = None
) -> int:
    """Likewise for the label. Its values repeat."""
    others = [i for i in range(len(table.columns)) if i != text]
    if given is not None:
        index = named_column(table, given, "--label")
        if index == text:
            raise ObverseError(f"The column {given!r} cannot be both the text and the label.")
        return index
    if usual and (found := find_column(table, usual)) is not None and found != text:
        return found
    filled = [i for i in others if _cells(table, i)]
    repeating = [i for i in filled if _repeats(_cells(table, i))] if len(others) > 1 else others
    index = _choose(table, "label", names.LABEL, others, filled, repeating)
    is_a_label = label_key(table.columns[index]) in map(label_key, _cells(table, index))
    if is_a_label and not names.recognised(table.columns, ()):
        raise _no_header(table)
    return index


def optional_label_column(
    table: Table, text: int, given: str | None = None, usual: str | None = None
) -> int | None:
    """Likewise, but None if no column is named like a label."""
    others = (name for at, name in enumerate(table.columns) if at != text)
    named = any(names.rank(name, names.LABEL) is not None for name in others)
    if given is None and not named and find_column(table, usual or "label") is None:
        return None
    return label_column(table, text, given, usual)


def _choose(
    table: Table,
    role: str,
    known: Sequence[set[str]],
    every: Collection[int],
    possible: Collection[int],
    plausible: Collection[int],
) -> int:
    """By the surest name among the possible columns, and failing that by what the cells hold."""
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
    found = f"It could be any of {listed}" if listed else f"Its columns are {table.columns}"
    raise ObverseError(
        f"Which column of {table.name} is the {role}? {found}. Say with --{role} COLUMN."
    )


def _cells(table: Table, index: int) -> list[str]:
    return [row[index].strip() for row in table.sample if row[index].strip()]


def _is_prose(cells: list[str], words: float = 2.5) -> bool:
    """Several words a cell, where ideographs count as words."""
    counts = (
        len(cell.split()) + sum(c >= "\u3040" and c.isalpha() for c in cell[:50]) for cell in cells
    )
    return bool(cells) and sum(counts) >= words * len(cells)


def _repeats(cells: list[str]) -> bool:
    return 1 < len(set(map(label_key, cells))) <= max(2, len(cells) / 2)


def _no_header(table: Table) -> ObverseError:
    return ObverseError(
        f"{table.name} seems to have no header: its first row reads {table.columns}. Add one, "
        "such as `text,label`. If that is the header, name its columns with --text and --label."
    )
