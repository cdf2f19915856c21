"""Keeps a stage's unfinished work outside its outputs, which DVC deletes before each run."""

import hashlib
import os
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from obverse.atomic import atomic, intact


@contextmanager
def checkpoint_folder(project: Path, inputs: list[Path], *settings: object) -> Iterator[Path]:
    """Yield a stage's folder of checkpoints, and remove it once the block has succeeded.

    Its name is a hash of the inputs and settings, so a run never resumes from different ones.

    Args:
        project: The project's folder.
        inputs: The files that the stage reads.
        *settings: The settings that affect its result.
    """
    digest = hashlib.sha256(repr(settings).encode())
    for path in inputs:
        digest.update(path.read_bytes())
    folder = project / ".obverse" / "checkpoints" / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    shutil.rmtree(folder)


def finished_parts(
    checkpoints: Path, makers: Mapping[str, Callable[[Path], None]]
) -> list[zipfile.Path]:
    """Make each part of a stage, unless it is already checkpointed, and return their archives.

    A worker that was given one part's index in `OBVERSE_PART` makes that part and exits.

    Args:
        checkpoints: The folder that keeps a zip archive of each finished part.
        makers: For each part's name, a function that writes its files into a given folder.
    """
    parts = [(checkpoints / f"{name}.zip", make) for name, make in makers.items()]
    if only := os.environ.get("OBVERSE_PART"):
        _finished(*parts[int(only)])
        sys.exit(0)
    return [_finished(*part) for part in parts]


def _finished(archive: Path, make: Callable[[Path], None]) -> zipfile.Path:
    if not intact(archive):
        with atomic(archive) as draft:
            (folder := draft.with_suffix("")).mkdir()
            make(folder)
            with zipfile.ZipFile(draft, "w") as packed:
                for file in sorted(folder.iterdir()):
                    packed.write(file, file.name)
    return zipfile.Path(archive)


def joined(parts: Sequence[zipfile.Path], name: str) -> pl.DataFrame:
    """Concatenate the Parquet table called `name` from each of `parts`."""
    return pl.concat(pl.read_parquet((part / f"{name}.parquet").read_bytes()) for part in parts)
