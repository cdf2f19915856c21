"""A folder with one subfolder for each class, and one file for each text."""

from pathlib import Path

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.decoding import (
    check_decoding,
    choose_encoding,
    guessed_encoding,
    read_lines,
    read_start,
)
from obverse.io.messages import Problem
from obverse.io.raw_rows import RawRows, as_text

_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".gz", ".zip")


def class_folder(folder: Path, encoding: str | None) -> RawRows:
    """The columns `text`, `label` and `file`, in the order of the paths.

    Args:
        folder: Its subfolders' names are the labels. Hidden files and folders are passed over.
        encoding: What `--encoding` says.
    """
    rows, skipped, guesses, size = [], [], [], 0
    for path in (one for top in _visible(folder) for one in _visible(top)):
        name = path.relative_to(folder).as_posix()
        if path.parent == folder or not path.is_file() or path.suffix.lower() in _TABLES:
            skipped.append(name)
            continue
        limits.check_size(size := size + path.stat().st_size, limits.FILE_BYTES, "a folder")
        try:
            with path.open("rb") as file:
                chosen, guessed = choose_encoding(file, encoding)
            if read_start(path, chosen) is None:
                skipped.append(name)
                continue
            if path.stat().st_size > 4 * limits.CELL_CHARACTERS:
                raise ObverseError(f"it passes the limit of {limits.CELL_CHARACTERS:,} characters.")
            check_decoding(path, chosen)
        except ObverseError as error:
            raise ObverseError(f"{name}: {error}") from error
        guesses += [(path, chosen, name)] if guessed else []
        text = "".join(read_lines(path, chosen)).rstrip("\r\n")
        rows.append([text, as_text(path.parent.name), as_text(path.name)])
    if not rows:
        raise ObverseError(
            "Is a directory without a subfolder of text files for each class. "
            f"It holds {skipped[:5] or 'nothing'}."
        )
    problems = []
    if guesses:
        path, chosen, name = guesses[0]
        subject = f"{name}, like {len(guesses) - 1:,} more," if len(guesses) > 1 else name
        problems.append(guessed_encoding(path, chosen, subject))
    if skipped:
        message = f"skipped what is not a text file of a class: {skipped[:10]}"
        more = f" and {len(skipped) - 10:,} more" * (len(skipped) > 10)
        problems.append(Problem("skipped_files", "", message + more))
    columns = ["text", "label", "file"]
    return RawRows("a folder of classes", lambda: iter(rows), columns, problems=problems)


def _visible(path: Path) -> list[Path]:
    """What a folder holds that is not hidden, or a file itself."""
    if not path.is_dir():
        return [path]
    return sorted(one for one in path.iterdir() if not one.name.startswith((".", "__MACOSX")))
