"""CSV and its relatives: which separator a file has, and whether its quotes mean anything."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io import limits, names

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
ONE_COLUMN = "\x1f"

_ROWS_SAMPLED = 50


@dataclass(frozen=True)
class Delimited:
    """One way to read a file."""

    path: Path
    encoding: str
    separator: str
    quoted: bool = True
    spaced: bool = False

    def rows(self) -> Iterator[list[str]]:
        """Every record, empty ones included."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS + 1))
        quote = '"' if self.quoted else None
        with self.path.open(encoding=self.encoding, newline="") as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            reader = csv.reader(
                file,
                delimiter=self.separator,
                quotechar=quote,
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
                raise ObverseError(f"at line {line}, {fault}.") from error

    def filled_rows(self) -> Iterator[list[str]]:
        """The records that hold anything."""
        return (row for row in self.rows() if "".join(row).strip())

    def sample(self) -> list[list[str]]:
        """The first records, as far as they can be read."""
        rows: list[list[str]] = []
        with suppress(ObverseError):
            rows.extend(islice(self.filled_rows(), _ROWS_SAMPLED))
        return rows


def _fitness(reading: Delimited, given: Collection[str]) -> tuple[int, float, int]:
    """A good reading has a header with known names, and rows as wide as that header."""
    samples = [reading.sample(), replace(reading, quoted=False).sample()]
    scores = [(0, 0.0, 0)]
    for rows in filter(None, samples):
        at = names.find_header(rows, given)
        header, body = rows[at], rows[at:]
        signs = names.recognised(header, given)
        even = sum(len(row) == len(header) for row in body) / len(body)
        if reading.separator == ONE_COLUMN:
            whole = not re.search(f"[{''.join(SEPARATORS)}]", header[0])
            scores.append((signs * whole, 0.5 if whole else 0.01, 0))
        elif len(header) > 1:
            scores.append((signs, even, -at))
    return max(scores)


def _lines_are_rows(plain: Delimited, given: Collection[str]) -> int | None:
    """The number of lines, if the header is unquoted and each line with a quote is a whole row."""
    sample = plain.sample()
    if not sample:
        return None
    count = at = names.find_header(sample, given)
    width = len(sample[at])
    if sample[at][0].startswith('"'):
        return None
    for row in islice(plain.filled_rows(), at, None):
        if '"' in "".join(row) and (len(row) < width or "".join(row[width:]).strip()):
            return None
        count += 1
    return count


def choose_reading(path: Path, encoding: str, given: Collection[str]) -> Delimited:
    """The separator that fits best, with quotes honoured unless they would swallow rows."""
    readings = [Delimited(path, encoding, separator) for separator in (*SEPARATORS, ONE_COLUMN)]
    quoted = max(readings, key=lambda reading: _fitness(reading, given))
    plain = replace(quoted, quoted=False)
    # A file typed by hand, with `text, label` for a header, may have a space before its quotes.
    if sample := plain.sample():
        later_names = sample[names.find_header(sample, given)][1:]
        quoted = replace(quoted, spaced=any(name.startswith(" ") for name in later_names))
    try:
        records = sum(1 for _ in quoted.filled_rows())
    except ObverseError:
        if _lines_are_rows(plain, given) is None:
            raise
        return plain
    # Two stray quotes can pair up legally. No text holds tabs just where the columns fall, though
    # one may well hold commas there.
    swallowed = quoted.separator == "\t" and (_lines_are_rows(plain, given) or 0) > records
    return plain if swallowed else quoted
