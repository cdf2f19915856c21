"""A user's file as a header and a stream of rows. Every cell is a string."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from obverse.atomic import WriteError
from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.formats import open_source
from obverse.io.formulas import is_escaped, is_formula, unescape
from obverse.io.header import (
    find_header,
    find_misplaced_header,
    first_rows,
    no_header_hint,
    qualtrics_titles,
)
from obverse.io.messages import Problem, counted, joined_rows
from obverse.io.names import fold
from obverse.io.options import TableOptions
from obverse.io.paths import STANDARD_INPUT
from obverse.io.raw_rows import RawRows
from obverse.io.stray_quotes import StrayQuotes
from obverse.io.unpacking import plain_file
from obverse.records import Record, fields_of

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

_ROWS_SAMPLED = 1000
_SHARE_OF_A_COLUMN = 0.9
_BYTES_HELD, _BYTES_A_CELL = 64 * 1024**2, 100


class Table:
    """An open table. All of it is checked here, so that no fault turns up after hours of work.

    Args:
        name: The file's name, for messages.
        source: Its rows.
        given: Names that the header is expected to have.
        most_rows: The limit on rows. Reading stops with an error as soon as it is passed.
        saved_as: What the user says of the file.

    Attributes:
        columns: The columns' names, without unnamed empty columns.
        size: The number of rows.
        sample: Up to 1,000 rows from all over the file, in its order.
        description: The format, for messages.
        header_row: The number of the header's row, or 0 if no row is one.
        numbered: Whether the table has no header, so that its columns are called `1`, `2`, …
        lines: Whether it is one text a line.
        spilled: The places of unnamed columns that hold only what spilled out of other cells.
        answers: The columns that hold annotators' answers, where the format says so.
        problems: What the user should be warned of.
    """

    def __init__(
        self,
        name: str,
        source: RawRows,
        given: Sequence[str] = (),
        most_rows: int | None = None,
        saved_as: TableOptions | None = None,
    ) -> None:
        self.name, self._source = name, source
        self.description, self.lines = source.description, source.lines
        self.answers, self.saved_as = source.answers, saved_as or TableOptions()
        self.problems = [problem._replace(file=name) for problem in source.problems]
        self.header_row, self.numbered = 0, source.columns is None and not source.header
        self._header: list[str] = []
        self._last_title = 0
        self._header = self._read_header(given) if source.columns is None else source.columns
        self.size, self._has_apostrophes = 0, False
        # A labelled file is gone through several times, so a small one is parsed only once.
        self._held: list[tuple[int, Sequence[str]]] | None = [] if most_rows else None
        sample, unnamed = self._scan(most_rows)
        if not self._header or (self.lines and not self.size):
            raise ObverseError("it is empty.")
        named = [at for at, name in enumerate(self._header) if name.strip()]
        self._kept = sorted({*named, *unnamed})
        self.spilled: set[int] = set()
        self._find_spills(unnamed, min(named, default=len(self._header)))
        self._escaped = source.delimited and self._was_escaped()
        self.columns = [name.strip() for name in self._cells(self._header)]
        self.sample = [self._cells(row) for _, row in sorted(sample)]

    def rows(self) -> Iterator[Row]:
        """The rows below the header, without empty ones and without unnamed empty columns."""
        for number, row in self._held or islice(self._filled(), self.size):
            yield number, self._cells(row)

    def _cells(self, row: Sequence[str]) -> list[str]:
        if len(row) == len(self._kept) == len(self._header):
            cells = list(row)
        else:
            cells = [row[at] if at < len(row) else "" for at in self._kept]
        if self.spilled and self._source.separator:
            self._rejoin(cells, self._source.separator)
        return list(map(unescape, cells)) if self._escaped else cells

    def _rejoin(self, cells: list[str], separator: str) -> None:
        """Mend a last cell that was cut at a separator. In prose, a space follows one."""
        first = min(self.spilled)
        is_last = len(self.spilled) == len(cells) - first
        if is_last and cells[first].startswith(" ") and not cells[first - 1].startswith(" "):
            whole = separator.join(cells[first - 1 :]).rstrip(separator)
            cells[first - 1 :] = [whole, *[""] * len(self.spilled)]

    def _was_escaped(self) -> bool:
        """Whether the apostrophes before formulas were put there by the file's writer."""
        # People add rows to a pairs file by hand, and escape nothing.
        if any(fold(name).startswith("revised") for name in self._header):
            return True
        if not (self._has_apostrophes or any(map(is_escaped, self._header))):
            return False
        return not any(is_formula(cell) for row in self._source.rows() for cell in row)

    def _filled(self) -> Iterator[Row]:
        records = self._source.columns is not None
        # Files that were joined together repeat their header.
        repeated = self._header if self.header_row and len(self._header) > 1 else None
        # In a single column, `""` is a row with an empty text. A blank line is never a row.
        empty = [""] if len(self._header) == 1 else None
        for number, row in enumerate(self._source.rows(), 1):
            present = row if records else any(map(str.strip, row)) or row == empty
            if present and number > self._last_title and row != repeated:
                yield number, row

    def _read_header(self, given: Sequence[str]) -> list[str]:
        first = first_rows(self._source.rows())
        if not first:
            return []
        if self.numbered:
            self.description += ", no header"
            widths = Counter(map(len, first))
            return [str(at + 1) for at in range(max(widths, key=lambda w: (widths[w], w)))]
        numbers = [number for number, _ in islice(self._filled(), len(first))]
        if titles := qualtrics_titles(first):
            self.header_row, self._last_title = numbers[titles[0]], numbers[titles[-1]]
            self.description += f", Qualtrics' {len(titles)} header rows"
            return first[titles[0]]
        if misplaced := find_misplaced_header(first, given):
            raise ObverseError(
                f"its header, {first[misplaced]}, is in row {numbers[misplaced]}, below rows that "
                "look like data. Move it to the top, or delete it and add --no-header."
            )
        at = find_header(first, given)
        self.header_row = self._last_title = numbers[at]
        self.description += f", header in row {self.header_row}" * (self.header_row > 1)
        if above := [i for i in range(at) if sum(bool(cell.strip()) for cell in first[i]) > 1]:
            message = (
                f"passed over {counted(len(above), 'row')} above the header, such as "
                f"{str(first[above[0]])[:80]}. If that is data, move the header to the top"
            )
            rows = [numbers[i] for i in above]
            self.problems.append(Problem("above_header", self.name, message, rows))
        return first[at]

    def _scan(self, most_rows: int | None) -> tuple[list[Row], dict[int, list[int]]]:
        """Check and count the rows. Returns a sample, and the rows in each unnamed column."""
        header, separator = self._header, self._source.separator
        blank = [at for at, name in enumerate(header) if not name.strip()]
        sample: list[Row] = []
        unnamed, stray, draw = defaultdict(list), StrayQuotes(), random.Random(0).random
        room = _BYTES_HELD
        for number, row in self._filled():
            self.size += 1
            if most_rows is not None and self.size > most_rows:
                raise ObverseError(f"it passes the limit of {most_rows:,} rows.")
            characters = "".join(row)
            if (
                len(row) > min(len(header), limits.COLUMNS)
                or len(characters) > limits.CELL_CHARACTERS
            ):
                self._check(number, row)
            room -= len(characters) + _BYTES_A_CELL * len(row)
            if self._held is not None and room > 0:
                self._held.append((number, tuple(row)))  # the garbage collector passes over tuples
            else:
                self._held = None
            if not self._has_apostrophes and "'" in characters:
                self._has_apostrophes = any(is_escaped(cell) for cell in row if cell[:1] == "'")
            for at in blank:
                if at < len(row) and row[at].strip():
                    unnamed[at].append(number)
            if separator and ("\n" in characters or "\r" in characters):
                stray.add(number, row, separator)
            # A reservoir sample, since the file may be sorted by label.
            if self.size <= _ROWS_SAMPLED:
                sample.append((number, row))
            elif (place := int(draw() * self.size)) < _ROWS_SAMPLED:
                sample[place] = number, row
        if len(header) > limits.COLUMNS:
            self._check(self.header_row, header)
        if joined := stray.rows(self.size):
            self.problems.append(joined_rows(self.name, joined))
        if self._source.columns is not None:  # JSON's keys are known only now
            return sample, {at: [] for at, name in enumerate(header) if not name.strip()}
        return sample, unnamed

    def _check(self, number: int, row: list[str]) -> None:
        width = len(self._header)
        if "".join(row[width:]).strip():
            usual = "most rows, which have" if self.numbered else "the header, which has"
            hint = "" if self.numbered else no_header_hint(self._header)
            raise ObverseError(
                f"row {number} has more cells than {usual} {width}. A cell that holds the "
                f"separator must be in quotes.{hint}"
            )
        if width > limits.COLUMNS:
            raise ObverseError(f"it passes the limit of {limits.COLUMNS:,} columns.")
        if max(map(len, row)) > limits.CELL_CHARACTERS:
            raise ObverseError(
                f"row {number} has a cell past the limit of {limits.CELL_CHARACTERS:,} characters."
            )

    def _find_spills(self, unnamed: dict[int, list[int]], first_named: int) -> None:
        """An unnamed column that comes first, or that most rows fill, is an ordinary one."""
        rows: set[int] = set()
        for place, at in enumerate(self._kept):
            if at > first_named and 0 < len(unnamed.get(at, ())) < _SHARE_OF_A_COLUMN * self.size:
                self.spilled.add(place)
                rows.update(unnamed[at])
        if rows:
            message = (
                f"the cells of {counted(len(rows), 'row')} spill into columns with no name. Check "
                "them: a cell that holds the separator must be in quotes"
            )
            self.problems.append(Problem("spilled_cells", self.name, message, sorted(rows)))


@contextmanager
def open_table(
    file: str | Path,
    *given: Record | None,
    most_rows: int | None = None,
    saved_as: TableOptions | None = None,
) -> Iterator[Table]:
    """Open a table in any of the formats of docs/files.md, or raise `ObverseError`.

    Args:
        file: A path, `FILE::SHEET`, or `-` for standard input.
        given: Names that the header is expected to have, the text column's first.
        most_rows: The limit on rows, if there is one.
        saved_as: How the file was saved.
    """
    name = STANDARD_INPUT if str(file) == "-" else str(file)
    # The number of a column says nothing about which row is the header.
    hints = [one for hint in given if hint for one in fields_of(hint) if not one.isdigit()]
    with ExitStack() as stack:
        try:
            path, sheet = stack.enter_context(plain_file(file))
            source = open_source(path, sheet, hints, most_rows, saved_as)
            table = Table(name, source, hints, most_rows, saved_as)
        except ObverseError as error:
            raise ObverseError(f"Cannot read {name}: {error}") from error
        except WriteError:  # of its unpacked copy
            raise
        except OSError as error:
            raise ObverseError(f"Cannot read {name}: {error.strerror or error}.") from error
        except RecursionError as error:
            raise ObverseError(f"Cannot read {name}: a value is nested too deeply.") from error
        except UnicodeError as error:
            raise ObverseError(f"Cannot read {name}: {error}. Give another --encoding.") from error
        yield table
