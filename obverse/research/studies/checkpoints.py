"""Where a stage keeps unfinished training. DVC would delete it among the stage's outputs."""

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
    """A folder for exactly these files and settings, removed once the stage has succeeded."""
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
    """The files that each maker writes into a folder. It is called unless an intact copy is kept.

    A worker that was given one part, in `OBVERSE_PART`, makes that part and exits.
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
    """The table of this name in each part, one below the other."""
    return pl.concat(pl.read_parquet((part / f"{name}.parquet").read_bytes()) for part in parts)
