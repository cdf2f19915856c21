"""A text file's encoding, and its lines."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.messages import Problem

UTF_8 = "utf-8"

_BLOCK = 1024**2
_MARKS = {
    codecs.BOM_UTF8: UTF_8,
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]")


def choose_encoding(path: Path, given: str | None) -> tuple[str, bool]:
    """An encoding that decodes the whole file, and whether it is a guess.

    Args:
        path: The file.
        given: What `--encoding` says. A byte order mark, or valid UTF-8, comes before it, so one
            flag serves a command whose files differ.
    """
    with path.open("rb") as file:
        start = file.read(4096)
    if given and codecs.lookup(given).name == "cp1252":
        given = "sloppy-windows-1252"  # as Windows reads it, with no byte left undefined
    marked = next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)
    # Unmarked UTF-16 and ISO-2022 can pass for UTF-8, but they hold these control characters.
    encoding = marked or (given if given and re.search(b"[\0\x1b]", start) else UTF_8)
    if not (fault := _first_fault(path, encoding)):
        return encoding, False
    if not marked and not given:
        import ftfy  # slow to import, and seldom needed

        return ftfy.guess_bytes(fault)[1], True
    if not marked and given and not _first_fault(path, encoding := given):
        return given, False
    advice = "Mend that line." if marked else "Give another --encoding, or mend that line."
    where = _first_line_with(path, encoding, "\ufffd")
    raise ObverseError(f"its bytes are not all {encoding}{where}. {advice}")


def _first_fault(path: Path, encoding: str) -> bytes:
    """The first block of bytes that does not decode, if there is one."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            while file.read(_BLOCK):
                pass
    except UnicodeDecodeError as error:
        return error.object
    return b""


def _first_line_with(path: Path, encoding: str, pattern: str) -> str:
    """A clause that quotes the first line with such a character, or nothing."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if found := re.search(pattern, line):
            excerpt = line[max(found.start() - 40, 0) : found.start() + 60].strip()
            return f", as in line {number}: {excerpt!r}"
    return ""


def describe_encoding(path: Path, encoding: str) -> str:
    """The name of the `encoding` at `path` and, unless it is UTF-8, a line to check it by."""
    shown = "" if encoding == UTF_8 else _first_line_with(path, encoding, r"[^\x00-\x7f]")
    return encoding.removeprefix("sloppy-") + shown


def guessed_encoding(path: Path, encoding: str, subject: str = "it") -> Problem:
    """The warning that a file's encoding is a guess.

    Args:
        path: The file.
        encoding: The guess.
        subject: What to call the file.
    """
    message = (
        f"{subject} is not UTF-8, and was read as {describe_encoding(path, encoding)}. If that "
        "looks wrong, name its encoding with --encoding, such as windows-1250, shift_jis or gbk"
    )
    return Problem("encoding", "", message)


def read_start(path: Path, encoding: str) -> str | None:
    """The first few thousand characters at `path`, or None if they are no text in `encoding`."""
    with path.open(encoding=encoding, errors="replace") as file:
        start = file.read(8192).lstrip("\ufeff")
    # Texts hold a stray control character now and then, and some exports pad cells with NUL.
    controls, nuls = len(_CONTROLS.findall(start)), start.count("\0")
    binary = nuls > len(start) / 10 or controls - nuls > 4 + len(start) / 20
    return None if binary or start.startswith("%PDF-") else start


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines at `path` in this `encoding`, with their endings. One past the limit is refused."""
    most = limits.LINE_CHARACTERS
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, most + 1), ""), 1):
            if len(line) > most:
                raise ObverseError(f"line {number} passes the limit of {most:,} characters.")
            yield line.lstrip("\ufeff")  # files that were joined keep each one's byte order mark
