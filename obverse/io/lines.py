"""Formats of one text a line: plain lines, and fastText's."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from obverse.io import names
from obverse.io.decoding import read_lines
from obverse.io.delimited import SEPARATORS
from obverse.io.label_cells import as_value
from obverse.io.raw_rows import RawRows, as_text

# A label ends at white space. Some files put a comma between labels, or before the text.
_FASTTEXT_LABEL = re.compile(r"(?<![^\s,])__label__(\S+?)(?:,(?=__label__)|,?(?!\S)\s?(?:,\s)?)")
_BETWEEN_CELLS = re.compile(f"[{''.join(SEPARATORS)}]\\S")


def names_text_column(line: str, given: str | None) -> bool:
    """Whether a file's first line is a header, and not the first of its texts.

    Args:
        line: That line.
        given: The name that the text column is expected to have. A known name counts too.
    """
    for separator in SEPARATORS:
        [cells] = csv.reader([line], delimiter=separator)
        if given and any(names.fold(cell.strip(' "')) == names.fold(given) for cell in cells):
            return True
        # `id,Customer review` is a header, but `Great review` and `Wow, great review` are not.
        tight = len(cells) > 1 and not any(cell.startswith(" ") for cell in cells)
        if not tight and any(len(cell.split()) > 3 for cell in cells):
            continue
        for name in (cell.strip() for cell in cells if not cell.endswith((".", "!", "?"))):
            words = name.split()
            known = [names.rank(word, names.TEXT) is not None for word in words]
            if names.rank(name, names.TEXT) is not None and (tight or all(known)):
                return not re.search(f"[{''.join(SEPARATORS)}]", name) or len(words) == 1
    return False


def plain_lines(path: Path, encoding: str) -> RawRows:
    """Each filled line at `path`, in this `encoding`, as one text, quotes and commas too."""

    def rows() -> Iterator[list[str]]:
        return (
            [line.rstrip("\r\n")] if line.strip() else [] for line in read_lines(path, encoding)
        )

    return RawRows("one text a line", rows, ["text"], lines=True)


def is_fasttext(lines: list[str]) -> bool:
    """Whether a file's first `lines` are fastText's, with labels such as `__label__good`."""
    labelled = [bool(re.search(r"(?<!\S)__label__\S", line)) for line in lines]
    # The first line may be unlabelled, unless it could be the header of a table.
    prose = len(lines[0].split()) > 2 and not _BETWEEN_CELLS.search(lines[0])
    return labelled[0] or (prose and sum(labelled) > len(lines) / 2)


def fasttext(path: Path, encoding: str) -> RawRows:
    """The text and label of each line at `path`, in this `encoding`. Several labels make a list."""

    def rows() -> Iterator[list[str]]:
        for line in read_lines(path, encoding):
            text, labels = _FASTTEXT_LABEL.sub("", line).strip(), _FASTTEXT_LABEL.findall(line)
            yield [text, as_text(as_value(labels))] if line.strip() else []

    return RawRows("fastText", rows, ["text", "label"])
