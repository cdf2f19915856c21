"""Which column holds the text, and which the label."""

from collections.abc import Callable, Collection, Sequence

from obverse.errors import ObverseError
from obverse.io import names
from obverse.io.header import no_header_hint
from obverse.io.labels import label_key
from obverse.io.messages import Problem
from obverse.io.table import Table

Places = int | tuple[int, int]
"""The place of the text among a table's columns, or the places of its two fields."""


def each_place(places: Places) -> tuple[int, ...]:
    """The one or two `places` as a tuple."""
    return (places,) if isinstance(places, int) else places


def find_column(table: Table, name: str) -> int | None:
    """The place of the column of this name, or None.

    Args:
        table: An open table.
        name: Matched exactly, or failing that without regard to case, spaces and underscores.
    """
    spellings: tuple[Callable[[str], object], ...] = (str.strip, names.fold, names.words_of)
    for spell in spellings:
        wanted = spell(name)
        found = [i for i, column in enumerate(table.columns) if spell(column) == wanted]
        if len(found) > 1:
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
    index = find_column(table, name)
    if index is None:
        raise ObverseError(
            f"{table.name} has no column {name!r} ({flag}). It has {_shown(table.columns)}."
            f"{header_hint(table)}"
        )
    return index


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
    found = find_column(table, usual) if usual else None
    # A number is the place of the text in the training file, and this file may differ.
    if found is not None and not (table.columns[found].isdigit() and _is_code(table, found)):
        return found
    recurring = _recurring_names(table)
    if _is_data(table, recurring):
        raise _no_header(table)
    every = [i for i in range(len(table.columns)) if i not in table.spilled]
    cells = {i: _cells(table, i) for i in every}
    prose = [i for i in every if _is_prose(cells[i])] or every[: len(every) == 1]
    if table.numbered and len(prose) > 1:
        return _longest(table, {i: sum(map(len, cells[i])) for i in prose})
    lettered = [i for i in every if i in prose or any(map(str.isalpha, "".join(cells[i])))]
    if table.numbered and not prose:
        prose = [i for i in lettered if not _is_code(table, i)]
    empty = [i for i in every if not cells[i]]
    index = _choose(table, "text", names.TEXT, every, lettered + ([] if prose else empty), prose)
    _check_header(table, index, bool(recurring))
    return index


def label_column(
    table: Table, text: Places, given: str | None = None, usual: str | None = None
) -> int:
    """The place of the column of labels.

    Args:
        table: An open table.
        text: The place of the column of texts.
        given: What `--label` says.
        usual: A name to look for first. Failing both, a known name or repeating values decide.
    """
    texts = each_place(text)
    others = [i for i in range(len(table.columns)) if i not in (*texts, *table.spilled)]
    if given is not None:
        index = named_column(table, given, "--label")
        if index in texts:
            raise ObverseError(f"The column {given!r} cannot be both the text and the label.")
        return index
    if usual and (found := find_column(table, usual)) is not None and found not in texts:
        return found
    if not others and len(texts) > 1:
        raise ObverseError(f"--text names every column of {table.name}, so none is the label.")
    if not others:
        raise ObverseError(
            f"No column of {table.name} is the label: it was read as one column of texts "
            f"({table.description}). Put a comma or a tab between each text and its label."
        )
    filled = [i for i in others if _cells(table, i)]
    repeating = [i for i in filled if _repeats(_cells(table, i))] if len(others) > 1 else others
    index = _choose(table, "label", names.LABEL, others, filled, repeating)
    # `is_spam` is the label, but `is_original` is just one more fact about the row.
    rivals = [table.columns[i] for i in repeating if i != index]
    if rivals and names.fold(name := table.columns[index]).startswith("is_"):
        message = (
            f"took {name!r} for the label, though it could be any of {_shown(rivals)}. Choose "
            "another with --label COLUMN"
        )
        table.problems.append(Problem("doubtful_column", table.name, message))
    return index


def optional_label_column(
    table: Table, text: Places, given: str | None = None, usual: str | None = None
) -> int | None:
    """As `label_column`, but None if no column is named like a label.

    Args:
        table: An open table.
        text: The place of the column of texts.
        given: What `--label` says.
        usual: A name to look for first.
    """
    others = (name for at, name in enumerate(table.columns) if at not in each_place(text))
    named = any(names.rank(name, names.LABEL) is not None for name in others)
    if given is None and not named and find_column(table, usual or "label") is None:
        return None
    return label_column(table, text, given, usual)


def header_hint(table: Table) -> str:
    """A sentence that names `--no-header`, or nothing if the `table`'s header is not in doubt."""
    return no_header_hint(table.columns) if table.header_row else ""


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
    found = f"It could be any of {_shown(listed)}"
    found = found if listed else f"Its columns are {_shown(table.columns)}"
    raise ObverseError(
        f"Which column of {table.name} is the {role}? {found}. Say with --{role} COLUMN."
        f"{header_hint(table)}"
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


def _shown(columns: Sequence[str]) -> list[str]:
    """Names for a message. A row of data that was taken for the header can be very long."""
    return [name if len(name) <= 60 else f"{name[:57]}..." for name in columns[:50]]


def _cells(table: Table, index: int) -> list[str]:
    return [row[index].strip() for row in table.sample if row[index].strip()]


def _is_prose(cells: list[str], words: float = 2.5) -> bool:
    """Several words a cell, where ideographs count as words."""
    counts = (
        len(cell[:1000].split()) + sum(c >= "\u3040" and c.isalpha() for c in cell[:50])
        for cell in cells
    )
    return bool(cells) and sum(counts) >= words * len(cells)


def _repeats(cells: list[str]) -> bool:
    return 1 < len(set(map(label_key, cells))) <= max(2, len(cells) / 2)


def _is_code(table: Table, index: int) -> bool:
    """Whether a column holds numbers or short labels, and so not texts."""
    cells = _cells(table, index)
    labels = len(set(cells)) <= len(cells) / 2 and not _is_prose(cells)
    return labels or not any(map(str.isalpha, "".join(cells)))


def _recurring_names(table: Table) -> list[str]:
    """The header's cells that are also values of their columns, as a label is."""
    return [
        name
        for at, name in enumerate(table.columns if table.header_row else ())
        if name and label_key(name[:100]) in {label_key(cell[:100]) for cell in _cells(table, at)}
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
        message = f"took {_shown(table.columns)} for the header. If it is data, add --no-header"
        table.problems.append(Problem("doubtful_header", table.name, message, [table.header_row]))


def _no_header(table: Table) -> ObverseError:
    return ObverseError(
        f"{table.name} seems to have no header: its first row reads {_shown(table.columns)}. If "
        "that is data, add --no-header. If it is the header, name its columns with --text and "
        "--label."
    )
