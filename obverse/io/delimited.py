"""CSV and its relatives: which separator a file has, and whether its quotes mean anything."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from obverse.errors import ObverseError
from obverse.io import limits, names
from obverse.io.decoding import read_lines
from obverse.io.header import find_header, first_rows, no_header_hint

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
ONE_COLUMN = "\x1f"


@dataclass(frozen=True)
class Delimited:
    """One way to read a text file as a table.

    Attributes:
        path: The file.
        encoding: Its encoding.
        separator: What stands between two cells.
        quote: What encloses cells. With None, quotes are text.
        backslashed: Whether a quote inside a cell follows a backslash, and is not doubled.
        spaced: Whether spaces after a separator are passed over.
    """

    path: Path
    encoding: str
    separator: str
    quote: str | None = '"'
    backslashed: bool = False
    spaced: bool = False

    @property
    def layout(self) -> str:
        """The separator and any unusual quoting, for messages."""
        quoting = {None: ", no quoting", "'": ", single quotes"}.get(self.quote, "")
        backslashes = ", backslashes before quotes" * self.backslashed
        return SEPARATORS.get(self.separator, "one column") + quoting + backslashes

    def rows(self) -> Iterator[list[str]]:
        """Every record, empty ones included."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS + 1))
        lines = read_lines(self.path, self.encoding)
        reader = csv.reader(
            map(self._with_backslashes_kept, lines) if self.backslashed else lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar="\\" if self.backslashed else None,
            skipinitialspace=self.spaced,
            strict=True,
        )
        line = 1
        try:
            for row in reader:
                yield row
                line = reader.line_num + 1
        except csv.Error as error:
            fault = "a quote is not closed, or not doubled inside a quoted cell"
            if "limit" in str(error):
                fault = f"a cell passes the limit of {limits.CELL_CHARACTERS:,} characters"
                fault += ", or a quote is not closed" * (reader.line_num > line)
            raise ObverseError(f"at line {line}, {fault}.") from error

    def _with_backslashes_kept(self, line: str) -> str:
        """`csv` drops every backslash, though the one in `C:\\Users` escapes nothing."""
        escaped = ("\\", '"', "'", self.separator)
        return re.sub(r"\\(.?)", lambda found: "\\" * (found[1] not in escaped) + found[0], line)

    def filled_rows(self) -> Iterator[list[str]]:
        """The records that hold anything."""
        return (row for row in self.rows() if "".join(row).strip())

    def sample(self) -> list[list[str]]:
        """The first records that hold anything, as far as they can be read."""

        def readable() -> Iterator[list[str]]:
            with suppress(ObverseError):
                yield from self.rows()

        return first_rows(readable())


def _fitness(saved_as: Delimited, given: Collection[str], header: bool) -> tuple[float, ...]:
    """A good reading has a header with known names, and rows that are all as wide as it is."""
    scores: list[tuple[float, ...]] = [(0, 0)]
    quoted, plain = saved_as.sample(), replace(saved_as, quote=None).sample()
    for rows in filter(None, [quoted] if quoted == plain else [quoted, plain]):
        if max(map(len, rows)) > limits.COLUMNS:
            scores.append((0, 0.02))
        elif header:
            scores.append(_fitness_of_header(rows, saved_as.separator, given))
        else:
            scores.append(_fitness_without_header(rows, saved_as.separator))
    return max(scores)


def _fitness_without_header(rows: list[list[str]], separator: str) -> tuple[float, ...]:
    if separator == ONE_COLUMN:
        return 0, 0.5
    [(width, alike)] = Counter(map(len, rows)).most_common(1)
    # Prose has commas too, but with a space after each, and not as many in every line.
    tight = sum(any(not cell.startswith(" ") for cell in row[1:]) for row in rows)
    if max(tight, alike if width > 1 else 0) < 0.75 * len(rows):
        return 0, 0
    return 0, 0.5 + alike / len(rows), len(rows), separator != ","


def _fitness_of_header(
    rows: list[list[str]], separator: str, given: Collection[str]
) -> tuple[float, ...]:
    if separator != ONE_COLUMN and max(map(len, rows)) == 1:
        return 0, 0
    at = find_header(rows, given)
    header, body = rows[at], rows[at:]
    signs = names.recognised(header, given)
    if separator == ONE_COLUMN:
        whole = not re.search(f"[{''.join(SEPARATORS)}]", header[0])
        return signs * whole, 0.5 if whole else 0.01, 0
    even = sum(len(row) == len(header) for row in body) / len(body)
    # Prose that is cut at its commas gives a word such as `review` now and then.
    fits = even > (0.5 if signs > 1 else 0.8) and at < max(10, len(body))
    trusted = fits or (signs > 1 and at == 0)
    return (signs * trusted, even, -at) if len(header) > 1 else (0, 0)


def _lines_are_rows(plain: Delimited, first: Sequence[str], header: bool, most: int | None) -> bool:
    """Whether the first row is unquoted, and each line with a quote is as wide as that row."""
    opened = [cell.startswith('"') for cell in first]
    if opened[0] and (header or (all(opened) and len(first) > 1)):
        return False
    rows, width = islice(plain.filled_rows(), most), len(first)
    next((row for row in rows if row == first), None)  # titles may be of any width
    return not any(
        '"' in "".join(row) and (len(row) < width or "".join(row[width:]).strip()) for row in rows
    )


def choose_dialect(
    path: Path,
    encoding: str,
    given: Collection[str],
    header: bool = True,
    most_rows: int | None = None,
) -> Delimited:
    """The separator that fits best, and the kind of quotes that gives whole rows.

    Args:
        path: The file.
        encoding: Its encoding.
        given: Names that the header is expected to have.
        header: Whether the file has a header.
        most_rows: The caller's limit on rows. Quotes far beyond it are not checked.
    """
    readings = [Delimited(path, encoding, separator) for separator in (*SEPARATORS, ONE_COLUMN)]
    quoted = max(readings, key=lambda saved_as: _fitness(saved_as, given, header))
    plain = replace(quoted, quote=None)
    if not (sample := plain.sample()):
        return quoted
    first = sample[find_header(sample, given) if header else 0]
    # A file typed by hand, with `text, label` for a header, may have a space before its quotes.
    spaced = any(name.startswith(" ") for name in first[1:]) and (header or '"' not in first[0])
    quoted = replace(quoted, spaced=spaced)
    marks, most = _quote_marks(quoted), most_rows and most_rows + most_rows // 2
    if not marks:
        return quoted
    chosen, trial = quoted, _try(quoted, most)
    if not trial.is_sound and '\\"' in marks:
        other = replace(quoted, backslashed=True)
        chosen, trial = (other, found) if (found := _try(other, most)).is_sound else (chosen, trial)
    # Two stray quotes can pair up legally. No text holds tabs just where the columns fall, though
    # one may well hold commas there.
    is_doubtful = trial.error or (trial.broken and quoted.separator == "\t")
    if is_doubtful and _lines_are_rows(plain, first, header, most):
        return plain
    if "'" in marks and (not trial.is_sound or _mostly_single_quoted(quoted)):
        other = replace(quoted, quote="'", backslashed="\\'" in marks)
        if _try(other, most).is_sound:
            return other
    if trial.error:
        raise ObverseError(f"{trial.error}{no_header_hint(first) if header else ''}")
    return chosen


class _Trial(NamedTuple):
    """How a file parses: any error, and whether a row is too wide or has several lines."""

    error: str = ""
    too_wide: bool = False
    broken: bool = False

    @property
    def is_sound(self) -> bool:
        return not (self.error or self.too_wide)


def _try(saved_as: Delimited, most: int | None) -> _Trial:
    widths = Counter(map(len, saved_as.sample()))
    width = min(widths, key=lambda one: (-widths[one], one), default=0)
    too_wide = broken = False
    try:
        for row in islice(saved_as.rows(), most):
            text = "".join(row)
            broken = broken or "\n" in text or "\r" in text
            too_wide = too_wide or (len(row) > width and bool("".join(row[width:]).strip()))
    except ObverseError as error:
        return _Trial(str(error))
    return _Trial("", too_wide, broken)


def _quote_marks(saved_as: Delimited) -> set[str]:
    """Which the file holds of a double quote, a single one that opens a cell, and each escaped."""
    opening = re.compile(f"'(?<![^\r\n {re.escape(saved_as.separator)}]')")
    found, last = set(), "\n"
    with saved_as.path.open(encoding=saved_as.encoding, errors="replace") as file:
        while block := file.read(1024**2):
            text, last = last + block.lstrip("\ufeff"), block[-1]
            found |= {mark for mark in ('"', '\\"', "\\'") if mark in text}
            found |= {"'"} if opening.search(text, 1) else set()
    return found


def _mostly_single_quoted(saved_as: Delimited) -> bool:
    """Whether most of the first rows have a cell that opens with `'`, and none is in `"`."""
    rows = saved_as.sample()
    opened = sum(any(cell.startswith("'") for cell in row) for row in rows)
    return opened > len(rows) / 2 and rows == replace(saved_as, quote=None).sample()
