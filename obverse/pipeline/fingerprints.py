"""Hashes of the library's code and of users' files, which DVC cannot watch itself.

Stages depend on these fingerprints, so they run again when the code or a file changes.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from obverse.atomic import atomic_folder
from obverse.errors import ObverseError
from obverse.io.paths import split_sheet
from obverse.pipeline.dependencies import PACKAGE, Uses, code_of
from obverse.pipeline.outside_code import method_hash
from obverse.pipeline.settings import Settings
from obverse.pipeline.template import stage_scripts


def file_hash(path: Path) -> str:
    """The SHA-256 of the file at `path`."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ObverseError(f"Cannot read {path}: {error.strerror}.") from error


def _code_lines(script: Path, known: Uses) -> str:
    """A line for a script and each file that it uses, with names that every machine shares."""
    lines = []
    for file in (script, *code_of(script, known=known)):
        base = script.parents[1] if file.is_relative_to(script.parent) else PACKAGE
        lines.append(f"{file_hash(file)}  {file.relative_to(base).as_posix()}\n")
    return "".join(lines)


def write_fingerprints(settings: Settings, project: Path, out: Path) -> None:
    """Write one file of hashes for each script, corpus, lexicon, comparison and `files` study.

    Args:
        settings: The parameters of the run.
        project: The folder that the paths of users' files start from.
        out: The folder to write.
    """
    with atomic_folder(out) as folder:

        def write(name: str, base: Path, files: Iterable[str | None]) -> None:
            lines = [
                f"{file_hash(base / split_sheet(file)[0])}  {file}\n" for file in files if file
            ]
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text("".join(lines) or "no file\n", encoding="utf-8")

        known: Uses = {}
        # A user's own stages may have scripts in the project's tasks/.
        for script in (*project.glob("tasks/*.py"), *stage_scripts().values()):
            (folder / "code").mkdir(exist_ok=True)
            (folder / "code" / script.stem).write_text(_code_lines(script, known), encoding="utf-8")
        for name, corpus in settings.corpora.items():
            write(f"corpora/{name}", project, [corpus.file, corpus.path])
        for name, study in settings.studies.diffusion.items():
            write(f"files/{name}", project, [] if study.lexicon == "wordnet" else [study.lexicon])
        for name, files in settings.studies.files.items():
            write(f"files/{name}", project, files.input_files)
        for name, comparison in settings.studies.comparisons.items():
            write(f"files/{name}", project, comparison.input_files)
            outside = comparison.outside_methods
            hashes = {method: method_hash(method, project, outside) for method in outside}
            (folder / "methods").mkdir(exist_ok=True)
            (folder / "methods" / name).write_text(json.dumps(hashes, indent=1))
        (folder / "studies").write_text("\n".join(settings.studies.names))
