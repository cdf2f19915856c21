"""How a problem with a user's file is told."""

from collections.abc import Sequence
from typing import NamedTuple

_ROWS_NAMED = 10


class Problem(NamedTuple):
    """Something that the user should know about a file.

    Attributes:
        kind: A name from the table in docs/commands.md.
        file: The file's name.
        message: What is wrong, and what to do about it.
        rows: The numbers of the rows concerned, as a spreadsheet shows them.
    """

    kind: str
    file: str
    message: str
    rows: Sequence[int] = ()

    def __str__(self) -> str:
        named = ", ".join(map(str, self.rows[:_ROWS_NAMED]))
        more = f" and {len(self.rows) - _ROWS_NAMED} more" if len(self.rows) > _ROWS_NAMED else ""
        where = f" (row{'s' * (len(self.rows) > 1)} {named}{more})" if self.rows else ""
        return f"{self.file}: {self.message}{where}"


def counted(count: int, noun: str) -> str:
    """A `count` and its singular `noun`, as in `1 row` and `2 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined_rows(file: str, rows: Sequence[int]) -> Problem:
    """The warning about those `rows` of a `file` that seem to have swallowed the next ones."""
    message = f"{counted(len(rows), 'text')} where a stray quote seems to have joined rows"
    return Problem("joined_rows", file, message, rows)


def quoted(names: Sequence[object], most: int = 10) -> str:
    """The first `most` of the `names` in a sentence, as in `'a', 'b' and 'c'`."""
    shown = [*map(repr, names[:most]), *[f"{len(names) - most:,} more"] * (len(names) > most)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first `most` of the `names`, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
