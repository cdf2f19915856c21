"""A copy of each study's latest tables, wherever it ran, with its table and figure for a paper."""

import shutil
from pathlib import Path

from obverse.atomic import atomic_folder
from obverse.errors import ObverseError
from obverse.research.report.paper_tables import paper_tables
from obverse.research.report.tables import Study


def keep_latest(tables: Path, home: Path) -> Path:
    """Keep the output `tables` of an `evaluate` stage in the project `home`.

    Returns:
        A folder with `table.tex`, `table.md`, `figure.pdf` and `figure.svg`.
    """
    kept = home / ".obverse" / "latest" / tables.name
    same = (
        (copy := kept / file.name).exists() and copy.read_bytes() == file.read_bytes()
        for file in tables.iterdir()
    )
    if not all(same):
        from obverse.research.report.paper_figure import paper_figure

        study = Study.read(tables)
        with atomic_folder(kept) as folder:
            shutil.copytree(tables, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
            (paper := folder / "paper").mkdir()
            (paper / "table.tex").write_text(paper_tables(study, "latex"), encoding="utf-8")
            (paper / "table.md").write_text(paper_tables(study, "markdown"), encoding="utf-8")
            (paper / "figure.pdf").write_bytes(paper_figure(study, "pdf"))
            (paper / "figure.svg").write_bytes(paper_figure(study, "svg"))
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
