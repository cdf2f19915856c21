"""The files that a user's argument stands for, and whether writing somewhere would destroy one."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from obverse.errors import ObverseError

STANDARD_INPUT = "standard input"


def split_sheet(file: str | Path) -> tuple[Path, str | None]:
    """The path of a `file` and, after `::`, the name of a sheet or of a file in a zip archive."""
    path, marked, sheet = str(file).rpartition("::")
    return (Path(path), sheet) if marked else (Path(file), None)


def is_part_of(path: Path, source: str | Path) -> bool:
    """Whether `path` is this input, by any link, or lies inside it.

    Args:
        path: A path that is about to be written. It need not exist.
        source: A file, `FILE::SHEET`, a folder, or `-` for standard input.
    """
    with suppress(OSError, ValueError):  # what does not exist cannot be destroyed
        if str(source) in ("-", STANDARD_INPUT):
            return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
        source = split_sheet(source)[0]
        if not source.is_dir():
            return path.is_file() and path.samefile(source)
        target = Path(os.path.realpath(path))
        # Both the folder and its subfolders may be links.
        folders = [source, *filter(Path.is_dir, source.iterdir())]
        return any(target.is_relative_to(folder.resolve()) for folder in folders) or (
            path.is_file() and any(f.is_file() and path.samefile(f) for f in source.rglob("*"))
        )
    return False


def refuse_destroying(out: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse to write over an input, or into an input folder.

    Args:
        out: The path that is about to be written.
        inputs: What the command reads, as for `is_part_of`. None is passed over.
    """
    for source in filter(None, inputs):
        if is_part_of(out, source):
            name = STANDARD_INPUT if source == "-" else source
            harm = "write into" if Path(source).is_dir() else "overwrite"
            raise ObverseError(f"--out would {harm} the input, {name}. Choose another name.")
