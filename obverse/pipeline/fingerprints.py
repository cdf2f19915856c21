"""Hashes of the library's code and of users' files, which DVC cannot watch itself.

Stages depend on these fingerprints, so they run again when the code or a file changes.
"""

import hashlib
import json
from functools import cache
from pathlib import Path

from obverse.atomic import atomic_folder
from obverse.errors import ObverseError
from obverse.evaluation.huggingface_model import MODEL_FILES
from obverse.io.paths import split_sheet
from obverse.pipeline.dependencies import PACKAGE, Uses, code_of
from obverse.pipeline.outside_code import method_hash
from obverse.pipeline.settings import ProjectSettings
from obverse.pipeline.template import stage_scripts


def file_hash(path: Path) -> str:
    """The SHA-256 of the file at `path`."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ObverseError(f"Cannot read {path}: {error.strerror}.") from error


def model_files(folder: Path) -> list[Path]:
    """The files of a Hugging Face model's `folder` that are read, if there is such a folder."""
    return sorted(file for kind in MODEL_FILES for file in folder.glob(kind) if file.is_file())


def _code_lines(scripts: dict[str, Path]) -> dict[str, str]:
    """For each script, a line for it and each file it uses, with names that all machines share."""

    @cache
    def line(file: Path, folder: Path) -> str:
        base = folder.parent if file.is_relative_to(folder) else PACKAGE
        return f"{file_hash(file)}  {file.relative_to(base).as_posix()}\n"

    known: Uses = {}
    return {
        name: "".join(line(file, script.parent) for file in (script, *code_of(script, known=known)))
        for name, script in scripts.items()
    }


def write_fingerprints(settings: ProjectSettings, project: Path, out: Path) -> None:
    """Write the hashes of each script's code, and of each study's files and outside methods.

    Args:
        settings: The parameters of the run.
        project: The folder that the paths of users' files start from.
        out: The folder to write.
    """
    # A user's own stages may have scripts in the project's tasks/.
    scripts = {script.stem: script for script in project.glob("tasks/*.py")} | stage_scripts()
    texts = {f"code/{name}": lines for name, lines in _code_lines(scripts).items()}
    studies = settings.studies.by_name.items()
    partial = {f"files/{name}": study.partial_hashes(project) for name, study in studies}
    for name, files in settings.input_files().items():
        hashes = {file: file_hash(project / split_sheet(file)[0]) for file in files}
        hashes |= partial.get(name, {})
        texts[name] = "".join(f"{hashes[file]}  {file}\n" for file in files) or "no file\n"
    for name, study in studies:
        for model in study.model_folders:
            if read := model_files(project / model):
                every = "".join(f"{file_hash(file)}  {file.name}\n" for file in read).encode()
                texts[f"files/{name}"] += f"{hashlib.sha256(every).hexdigest()}  {model}\n"
        outside = study.outside_methods
        hashes = {method: method_hash(method, project, outside) for method in outside}
        texts[f"methods/{name}"] = json.dumps(hashes, indent=1)
    texts["studies"] = "\n".join(settings.studies.by_name)
    with atomic_folder(out) as folder:
        for name, text in texts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
