"""New pipeline projects, for `obverse init`."""

import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from obverse.errors import ObverseError
from obverse.io.table import split_sheet
from obverse.pipeline.template import PARTS, copy_template, template_folder
from obverse.settings import FileStudy

FILE_STUDY = "model"

_FILE_STAGES = ("preflight", "train", "evaluate_files", "report", "record")
_IGNORED = ("/.obverse/", "/.venv/", "__pycache__/")


def configure_dvc(folder: Path, cache: Path | None = None) -> None:
    """Make `folder` a DVC project that needs no git. With `cache`, it uses that DVC cache."""
    lines = ["[core]", "no_scm = true", "analytics = false", "check_update = false"]
    lines += ["[cache]", f'dir = "{os.path.relpath(cache, folder / ".dvc")}"'] if cache else []
    (folder / ".dvc").mkdir(exist_ok=True)
    (folder / ".dvc" / "config").write_text("\n".join(lines) + "\n", encoding="utf-8")
    (folder / ".dvc" / ".gitignore").write_text("/config.local\n/tmp\n/cache\n")
    (folder / ".dvcignore").write_text("\n".join([*_IGNORED, ".partial-*", ""]))


def locate_from(project: Path, file: str) -> str:
    """The path of `file` as the `params.yaml` of `project` should give it.

    A file inside the project gets a relative path, so that the project can be moved as a whole.
    """
    if not split_sheet(file)[0].is_file():
        raise ObverseError(
            f"A project needs files that it can read again, and {file} is not a file."
        )
    project, path = project.resolve(), Path(file).resolve()
    return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()


def create_project(folder: Path, study: FileStudy | None = None) -> None:
    """Create a project. It refuses to overwrite an existing one.

    Args:
        folder: Where to create it.
        study: The project's only study. With None, it gets the default studies.
    """
    parts = PARTS if study is None else ("dvc.yaml", "params.yaml", "tasks", "flows")
    if taken := [part for part in (*parts, ".dvc", ".dvcignore") if (folder / part).exists()]:
        raise ObverseError(f"{folder} already has {', '.join(taken)}. Choose another folder.")
    copy_template(template_folder(), folder, parts)
    configure_dvc(folder)
    outputs = ["/data/"] if not (folder / "data").exists() else []
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n".join(["", *_IGNORED, *outputs, ""]))
    if study is not None:
        _keep_only(folder, study)


def _keep_only(folder: Path, study: FileStudy) -> None:
    """Remove the stages, scripts and settings that a `files` study does not need."""
    yaml = YAML()
    yaml.width = 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    graph: Any = yaml.load(folder / "dvc.yaml")
    for name in set(graph["stages"]) - set(_FILE_STAGES):
        del graph["stages"][name]
    yaml.dump(graph, folder / "dvc.yaml")
    commands = str(graph)
    for script in (folder / "tasks").glob("*.py"):
        if f"tasks/{script.name}" not in commands:
            script.unlink()

    settings: Any = yaml.load(folder / "params.yaml")
    settings["corpora"] = {}
    settings["studies"] = {
        "offsets": {},
        "comparisons": {},
        "diffusion": {},
        "editing": {},
        "files": {FILE_STUDY: study.model_dump()},
    }
    yaml.dump(settings, folder / "params.yaml")
