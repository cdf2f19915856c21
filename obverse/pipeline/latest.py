"""A copy of each study's latest tables, wherever it ran, with its table and figure for a paper."""

import shutil
from collections.abc import Callable
from pathlib import Path

from obverse.atomic import atomic_folder
from obverse.errors import ObverseError
from obverse.pipeline.tables import Study

WritePaperFiles = Callable[[Study, Path], None]
"""Writes a study's `table.*` and `figure.*` into a folder."""


def keep_latest(tables: Path, home: Path, write_paper_files: WritePaperFiles) -> Path:
    """Keep the output `tables` of an `evaluate` stage in the project `home`.

    Returns:
        The folder that `write_paper_files` has filled.
    """
    kept = home / ".obverse" / "latest" / tables.name
    same = (
        (copy := kept / file.name).exists() and copy.read_bytes() == file.read_bytes()
        for file in tables.iterdir()
    )
    if not all(same):
        with atomic_folder(kept) as folder:
            shutil.copytree(tables, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
            (folder / "paper").mkdir()
            write_paper_files(Study.read(tables), folder / "paper")
    return kept / "paper"


def latest_study(project: Path, name: str) -> Study:
    """The results of the latest run of the study `name` in `project`."""
    places = (project / ".obverse" / "latest", project / "data" / "tables")
    found = {
        file.parent.name: file.parent
        for one in reversed(places)
        for file in one.glob("*/table.parquet")
    }
    if name not in found:
        has = f"These have: {', '.join(sorted(found))}." if found else "Run `obverse run` first."
        raise ObverseError(f"The study {name!r} has no results in {project}. {has}")
    return Study.read(found[name])
