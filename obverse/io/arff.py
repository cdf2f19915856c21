"""Weka's ARFF. SciPy's reader takes no attribute of strings, and so no texts."""

import re
from collections.abc import Iterator
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io.decoding import read_lines
from obverse.io.raw_rows import RawRows, as_text

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\w*)", re.IGNORECASE)
# A value, and what ends it: a comma, a tab, a comment or the line.
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,\t%]*+) *+(\s*+,|\t|%.*|$)""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")


def is_arff(lines: list[str]) -> bool:
    """Whether a file's first `lines` are ARFF's."""
    declared = [line.lower().split()[:1] for line in lines if not line.lstrip().startswith("%")]
    return declared[:2] == [["@relation"], ["@attribute"]]


def arff(path: Path, encoding: str) -> RawRows:
    """The instances at `path`, in this `encoding`. A missing value, `?`, is an empty cell."""
    columns, start = _attributes(path, encoding)

    def rows() -> Iterator[list[str]]:
        for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
            if number > start and line and not line.startswith("%"):
                yield _instance(line, number, len(columns))

    return RawRows("Weka's ARFF", rows, columns)


def _attributes(path: Path, encoding: str) -> tuple[list[str], int]:
    """The attributes' names, and the number of the line `@data`."""
    names: list[str] = []
    for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        if line.lower().startswith("@data"):
            return names, number
        if found := _ATTRIBUTE.match(line):
            if found[2].lower() == "relational":
                raise ObverseError("it is a relational ARFF file. Each row needs one text.")
            names.append(_unquoted(found[1]))
    raise ObverseError("it is an ARFF file with no line `@data`.")


def _instance(line: str, number: int, width: int) -> list[str]:
    if line.startswith("{"):
        raise ObverseError(
            "it is a sparse ARFF file, as Weka saves word counts. Give the file of texts that they "
            "were counted in, or save it after Weka's filter SparseToNonSparse."
        )
    cells, place, goes_on = [], 0, True
    while goes_on:
        if not (found := _VALUE.match(line, place)):
            raise ObverseError(f"at line {number}, a quote is not closed, or lacks its backslash.")
        value, place = found[1].strip(), found.end()
        goes_on = bool(found[2]) and not found[2].startswith("%")
        cells.append("" if value == "?" else _unquoted(value))
    if len(cells) == width + 1 and (not cells[-1] or cells[-1].startswith("{")):
        cells.pop()  # the instance's weight, or a last comma
    if len(cells) != width:
        raise ObverseError(
            f"line {number} has {len(cells)} values, and {width} attributes are declared. A text "
            "must be in quotes."
        )
    return cells


def _unquoted(value: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16))
        return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1])

    is_quoted = value.startswith(("'", '"'))
    return as_text(_ESCAPE.sub(character, value[1:-1])) if is_quoted else value
