"""Pipes and archives as plain files, which can be read more than once."""

import bz2
import gzip
import lzma
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from obverse.atomic import writing
from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.paths import split_sheet

ZIP_MARK = b"PK\x03\x04"

_BLOCK = 1024**2
_COMPRESSED: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for bad offsets.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
_NOT_DATA = re.compile(r"(^|/)(\.[^/]|__MACOSX/|(readme|licen[sc]e)[^/]*$)|/$", re.IGNORECASE)


@contextmanager
def plain_file(file: str | Path) -> Iterator[tuple[Path, str | None]]:
    """A path that holds the input unpacked, and the sheet that is still to be chosen in it.

    The copy of piped input ends in `.txt`, and that of a packed file keeps the inner suffix.

    Args:
        file: A path, `FILE::NAME`, or `-` for standard input.
    """
    path, name = split_sheet(file)
    with ExitStack() as stack:

        def copy(stream: IO[bytes], suffix: str) -> Path:
            target = Path(stack.enter_context(tempfile.TemporaryDirectory()), f"input{suffix[:9]}")
            with writing(target), target.open("wb") as written:
                while block := stream.read(_BLOCK):
                    written.write(block)
                    limits.check_size(written.tell(), limits.FILE_BYTES, "a file, once unpacked")
            return target

        if str(file) == "-":
            path = copy(sys.stdin.buffer, ".txt")
        elif not path.is_file() and not path.is_dir():
            path = copy(stack.enter_context(path.open("rb")), ".txt")
        try:
            if path.is_file():
                path, name = _unpacked(path, name, copy)
        except ObverseError:
            raise
        except (*_DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # the system's fault, not the file's
                raise
            raise ObverseError(f"it is not a workbook or archive that opens ({error}).") from error
        yield path, name


def _unpacked(
    path: Path, name: str | None, copy: Callable[[IO[bytes], str], Path]
) -> tuple[Path, str | None]:
    with path.open("rb") as file:
        start = file.read(10)
    for mark, opener in _COMPRESSED.items():
        if re.match(mark, start):
            with opener(path) as stream:
                return copy(stream, Path(path.stem).suffix or path.suffix), name
    if not start.startswith(ZIP_MARK):
        return path, name
    with zipfile.ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        if "[Content_Types].xml" in sizes or "mimetype" in sizes:  # a workbook is a zip file too
            limits.check_size(sum(sizes.values()), limits.FILE_BYTES, "a file, once unpacked")
            return path, name
        files = [member for member in sizes if not _NOT_DATA.search(member)]
        named = [member for member in files if name in (member, PurePosixPath(member).name)]
        [member, *others] = named or files or [""]
        if not member:
            raise ObverseError("the archive holds no table.")
        if others:
            raise ObverseError(
                f"the archive holds {len(files):,} files, such as {files[:10]}. Name one table, as "
                "FILE::NAME. If they are a folder of classes, unpack them first."
            )
        limits.check_size(sizes[member], limits.FILE_BYTES, "a file, once unpacked")
        with archive.open(member) as stream:
            return copy(stream, PurePosixPath(member).suffix), None if named else name
