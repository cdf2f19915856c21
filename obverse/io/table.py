"""A user's file as a header and a stream of rows. Every cell is a string, as it came."""

import random
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io import limits, names
from obverse.io.formats import Source, open_source
from obverse.io.messages import Problem
from obverse.io.paths import split_sheet
from obverse.io.reading import Reading

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

_ROWS_SAMPLED = 1000
_ROWS_SEARCHED_FOR_A_HEADER = 50


class Table:
    """The whole file is checked on opening, so that no fault turns up after hours of work."""

    def __init__(self, name: str, source: Source, given: Sequence[str] = ()) -> None:
        self.name, self._source = name, source
        self.header_row, self.numbered = 0, False
        self.problems: list[Problem] = []
        self._header = source.columns or []
        if source.columns is None:
            first = list(islice(self._filled(), _ROWS_SEARCHED_FOR_A_HEADER))
            if first:
                at = names.find_header([row for _, row in first], given)
                self.header_row, self._header = first[at]
        self.description = source.description
        self.description += f", header in row {self.header_row}" if self.header_row > 1 else ""

        used = {index for index, name in enumerate(self._header) if name.strip()}
        self.size = 0
        for number, row in self._filled():
            used.update(index for index, cell in enumerate(row) if cell.strip())
            if max(used, default=0) >= len(self._header):
                raise ObverseError(
                    f"row {number} has more cells than the header, which has {len(self._header)}. "
                    "A cell that holds the separator must be in quotes."
                )
            if max(map(len, row)) > limits.CELL_CHARACTERS:
                raise ObverseError(
                    f"row {number} has a cell past the limit of "
                    f"{limits.CELL_CHARACTERS:,} characters."
                )
            self.size += 1
        if not self._header:
            raise ObverseError("it is empty.")
        self._kept = sorted(used)
        self.columns = [self._header[index].strip() for index in self._kept]
        # From the whole file, which may be sorted by label.
        chosen = set(random.Random(0).sample(range(self.size), min(self.size, _ROWS_SAMPLED)))
        self.sample = [row for index, (_, row) in enumerate(self.rows()) if index in chosen]

    def rows(self) -> Iterator[Row]:
        """The rows below the header, without empty ones and without unnamed empty columns."""
        for number, row in self._filled():
            yield number, [row[index] if index < len(row) else "" for index in self._kept]

    def _filled(self) -> Iterator[Row]:
        for number, row in enumerate(self._source.rows(), 1):
            # Files that were joined together repeat their header.
            repeated = row == self._header and len(row) > 1
            # In a single column, `""` is a row with an empty text. A blank line is no row.
            present = "".join(row).strip() or (row == [""] and len(self._header) == 1)
            if number > self.header_row and present and not repeated:
                yield number, row


@contextmanager
def open_table(
    file: str | Path, *given: str | None, reading: Reading | None = None
) -> Iterator[Table]:
    """Open a file, or standard input for `-`. `given` are names that the header should have."""
    path, sheet = split_sheet(file)
    name, hints = "standard input" if str(file) == "-" else str(file), list(filter(None, given))
    with ExitStack() as stack:
        try:
            if str(file) == "-" or not path.is_file():
                # A pipe can be read once only.
                stream = (
                    sys.stdin.buffer if str(file) == "-" else stack.enter_context(path.open("rb"))
                )
                path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
                with path.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            table = Table(name, open_source(path, sheet, hints), hints)
        except ObverseError as error:
            raise ObverseError(f"Cannot read {name}: {error}") from error
        except OSError as error:
            raise ObverseError(f"Cannot read {name}: {error.strerror}.") from error
        except UnicodeError as error:
            raise ObverseError(
                f"Cannot read {name}: its bytes are not all {getattr(error, 'encoding', 'text')}. "
                "Save it as UTF-8."
            ) from error
        yield table
