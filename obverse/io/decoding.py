"""A text file's encoding, and its lines."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.messages import Problem

UTF_8 = "utf-8"

# What chardet calls an encoding of Unicode, and what the file is then read as.
_UNICODE = {
    "ascii": UTF_8,
    UTF_8: UTF_8,
    "utf-8-sig": UTF_8,
    "utf-16": "utf-16",
    "utf-32": "utf-32",
}
# What Windows, Excel and databases write. Rarer candidates would only win by mistake.
_LEGACY = (
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "koi8-r", "iso8859-2", "mac-roman"),
)
_PIECE, _START, _SAMPLE, _BLOCK = 128, 4096, 200_000, 1024**2
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]")


def choose_encoding(file: IO[bytes], given: str | None) -> tuple[str, bool]:
    """The encoding that chardet finds, and whether it is a guess.

    Args:
        file: The open file.
        given: What `--encoding` says. It is then the only candidate beside Unicode's, so one flag
            serves a command whose files differ.
    """
    import chardet
    from chardet.registry import lookup_encoding

    # UTF-16 with no byte order mark, and ISO-2022, show in bytes that are all ASCII.
    sample = _sample(file, _START if given else 0)
    others = filter(None, [lookup_encoding(given)]) if given else _LEGACY
    result = chardet.detect(
        sample,
        max_bytes=_SAMPLE,
        include_encodings=[*_UNICODE, *others],
        no_match_encoding=None,
        compat_names=False,
    )
    # A text that happens to begin as a PDF or an image does gets that type, and no encoding.
    is_signed = not result["encoding"] and result["mime_type"] not in (
        None,
        "application/octet-stream",
    )
    found = UTF_8 if is_signed else result["encoding"]
    if found in _UNICODE:
        return _UNICODE[found], False
    return given or found or UTF_8, bool(found and not given)


def _sample(file: IO[bytes], start: int) -> bytes:
    """The first `start` bytes, and the pieces that are not plain ASCII, however far in they lie."""
    sample, before = bytearray(file.read(start)), b""
    for piece in iter(partial(file.read, _PIECE), b""):
        if not (piece.isascii() and before[-1:].isascii()):  # a character may span two pieces
            sample += piece
        if len(sample) > _SAMPLE:
            break
        before = piece
    return bytes(sample)


def check_decoding(path: Path, encoding: str) -> None:
    """Refuse the file at `path`, by the number of a line, unless it is all in this `encoding`."""
    # Windows itself reads the five bytes that its code page leaves undefined.
    errors = "replace" if codecs.lookup(encoding).name == "cp1252" else "strict"
    try:
        with path.open(encoding=encoding, errors=errors, newline="") as file:
            while file.read(_BLOCK):
                pass
    except UnicodeDecodeError:
        where = _first_line_with(path, encoding, "\ufffd")
        raise ObverseError(
            f"its bytes are not all {encoding}{where}. Mend that line, or give another --encoding."
        ) from None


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
    return encoding_name(encoding) + shown


def encoding_name(encoding: str) -> str:
    """The name by which people know an `encoding`."""
    return re.sub("^cp(?=125)", "windows-", encoding)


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
