"""New pipeline projects, for `obverse init`."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from obverse.atomic import writing
from obverse.errors import ObverseError
from obverse.io.paths import split_sheet
from obverse.pipeline.dvc_commands import dvc
from obverse.pipeline.settings import read_yaml
from obverse.pipeline.template import PLOTS, PROJECT_PARTS, copy_template, template_folder

_IGNORED = ("/.obverse/", "/.venv/", "/dvc_plots/", "__pycache__/")


def configure_dvc(folder: Path, cache: Path | None = None, git: bool = False) -> None:
    """Make a folder a DVC project.

    Args:
        folder: The folder.
        cache: Another project's DVC cache, to share.
        git: Whether the project is in a git repository, which DVC's experiments need.
    """
    lines = ["[core]", *["no_scm = true"] * (not git), "analytics = false", "check_update = false"]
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


def create_project(folder: Path, studies: dict[str, Any] | None = None) -> None:
    """Create a project. It refuses to overwrite an existing one.

    Args:
        folder: Where to create it.
        studies: Its only studies, as `params.yaml` has them: by kind, then by name. With None, it
            gets the default studies.
    """
    parts = PROJECT_PARTS if studies is None else ("params.yaml", PLOTS)
    written = dict.fromkeys(Path(part).parts[0] for part in ("dvc.yaml", *parts, ".dvcignore"))
    if taken := [part for part in written if (folder / part).exists()]:
        raise ObverseError(f"{folder} already has {', '.join(taken)}. Choose another folder.")
    with writing(folder):
        _fill(folder, parts, studies)


def _fill(folder: Path, parts: tuple[str, ...], studies: dict[str, Any] | None) -> None:
    copy_template(template_folder(), folder, parts)
    configure_dvc(folder, git=_start_git(folder))
    # DVC itself ignores its outputs in data/, where users may keep their own files too.
    outputs = ["/data/figures/", "/data/fingerprints/"]
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n".join(["", *_IGNORED, *outputs, ""]))
    if studies is not None:
        _keep_only(folder, studies)


def _git(folder: Path, *arguments: str) -> bool:
    return not subprocess.run(["git", *arguments], cwd=folder, capture_output=True).returncode


def _start_git(folder: Path) -> bool:
    """Give the folder a git repository, unless one already covers it. False if that fails."""
    if not shutil.which("git"):
        return False
    covered = _git(folder, "rev-parse") and not _git(folder, "check-ignore", "dvc.yaml")
    return covered or _git(folder, "init")


def do_without_git(project: Path) -> None:
    """Let DVC work in a `project` that was copied without its git repository."""
    in_git = any((folder / ".git").exists() for folder in (project, *project.parents))
    configs = project.glob(".dvc/config*")
    if not in_git and not any("no_scm" in file.read_text(encoding="utf-8") for file in configs):
        dvc(project, "config", "--local", "core.no_scm", "true")


def _keep_only(folder: Path, studies: dict[str, Any]) -> None:
    """Write the settings of these studies alone, and the stages that they need."""
    yaml = round_trip_yaml()
    settings = yaml.load(folder / "params.yaml")
    settings["corpora"] = {}
    settings["studies"] = {kind: studies.get(kind, {}) for kind in settings["studies"]}
    yaml.dump(settings, folder / "params.yaml")
    yaml.dump(current_graph(folder), folder / "dvc.yaml")


def current_graph(project: Path) -> Any:
    """Today's `dvc.yaml` for a `project`, without any stage of the user's own.

    It has the stages that the project's `dvc.yaml` already names, and those that its `params.yaml`
    gives work to. Write it with `round_trip_yaml`. Its plots need the folder `template.PLOTS`.
    """
    graph = round_trip_yaml().load(template_folder() / "dvc.yaml")
    parameters, own = read_yaml(project / "params.yaml"), project / "dvc.yaml"
    named = read_yaml(own).get("stages", {}) if own.exists() else {}
    for name, stage in list(graph["stages"].items()):
        if "foreach" in stage and name not in named:
            section, _, key = stage["foreach"].strip("${}").partition(".")
            entries = parameters.get(section) or {}
            if not (entries.get(key) if key else entries):
                del graph["stages"][name]
    return graph


def round_trip_yaml() -> YAML:
    """A reader and writer of YAML that keeps comments, and indents as our files do."""
    yaml = YAML()
    yaml.width = 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
