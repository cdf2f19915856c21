"""Brings up to date a project of release 0.1.0 or 0.2.0, which held copies of Obverse's scripts.

Its results, DVC's cache and MLflow's database need no change. `dvc.yaml` marks a project as old
and is written last, so the next command completes an upgrade that was interrupted.
"""

import re
import shutil
import sys
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from obverse.atomic import atomic
from obverse.errors import ObverseError
from obverse.pipeline.graph import exclusive
from obverse.pipeline.settings import read_yaml
from obverse.pipeline.template import PLOTS, copy_template, template_folder
from obverse.pipeline.upgrade.released import is_unedited, released_files, scripts_of
from obverse.pipeline.upgrade.stages import is_old, without_scripts

SET_ASIDE = "edited-scripts"

_NAMESPACE = "infra/kubernetes/namespace.yaml"  # which today's kustomization names
# A registered model carries its release's code, which a program that has imported ours cannot use.
_STORED_IMPORT = b"\nfrom obverse.fields import join_fields, quoted_columns, split_fields\n"
_EITHER_IMPORT = b"""
try:
    from obverse.fields import join_fields, quoted_columns, split_fields
except ModuleNotFoundError:  # this program has imported a later Obverse
    from obverse.records import fields_of as split_fields, quoted_columns, record_of as join_fields
"""


def upgrade_if_unedited(project: Path, wait: float = 3600) -> None:
    """Upgrade an old `project` unasked, or refuse if the user has edited one of its scripts.

    It takes the project's lock, for which it will `wait` so many seconds.
    """
    if is_old(project):
        for line in upgrade(project, wait, set_aside=False):
            print(line, file=sys.stderr)


def upgrade(project: Path, wait: float, set_aside: bool = True) -> list[str]:
    """Upgrade a project, and return what the user should be told.

    Args:
        project: The project's folder.
        wait: How many seconds to wait for another run in it.
        set_aside: Whether to move edited scripts to `SET_ASIDE`. Otherwise they are an error.
    """
    if not (project / "dvc.yaml").is_file():
        raise ObverseError(f"{project} has no dvc.yaml. Run this in the folder of a project.")
    if not is_old(project):
        return ["This project is up to date."]
    if (project / "obverse" / "__init__.py").is_file():
        raise ObverseError(
            f"{project} holds the source of an earlier Obverse, and its scripts are not copies. "
            "Update it with git, or run it with the Obverse that it holds."
        )
    with exclusive(project, wait):
        if is_old(project):  # the other run may have upgraded it
            _upgrade(project, set_aside)
    lines = [
        "Upgraded this project: its stages now run the scripts of the installed Obverse.",
        "If it is deployed, run `obverse deploy` again.",
    ]
    for file in sorted((project / SET_ASIDE).glob("*/*")):
        lines.append(f"Your edited script is now {file.relative_to(project)}. It no longer runs.")
    return lines


def _upgrade(project: Path, set_aside: bool) -> None:
    graph = (project / "dvc.yaml").read_bytes().decode()
    scripts = scripts_of(project, graph)
    copies = [name for name in scripts if _holds(project, name)]
    edited = [name for name in copies if not is_unedited(project, name)]
    if edited and not set_aside:
        raise ObverseError(
            f"This project is from an earlier release, and you have edited {', '.join(edited)}. "
            f"Run `obverse upgrade`: it moves what you edited to {SET_ASIDE}/, and the stages then "
            "run the scripts of the installed Obverse."
        )
    graph = without_scripts(graph, scripts)
    if is_unedited(project, "dvc.yaml") and _allow_comparisons(project / "params.yaml"):
        graph = (template_folder() / "dvc.yaml").read_bytes().decode()  # with what 0.1.0 lacked

    for name in edited:
        _move_aside(project / name, project / SET_ASIDE / name)
    for folder in project.glob(".obverse/work/*/"):
        _remove(folder, scripts)
    _remove(project, copies)
    copy_template(template_folder(), project, (PLOTS,))
    for name in released_files("infra/"):  # they name the release's images
        if _holds(project, name) and is_unedited(project, name):
            _write(project / name, (template_folder() / name).read_bytes())
    if (project / _NAMESPACE).parent.is_dir() and not (project / _NAMESPACE).exists():
        copy_template(template_folder(), project, (_NAMESPACE,))
    for script in project.glob(".obverse/artifacts/models/*/artifacts/served.py"):
        _write(script, script.read_bytes().replace(_STORED_IMPORT, _EITHER_IMPORT))
    _write(project / "dvc.yaml", graph.encode())


def _holds(project: Path, name: str) -> bool:
    """Whether a file is the project's own. One behind a link may be shared, or be our source."""
    return (project / name).is_file() and (project / name).resolve() == project.resolve() / name


def _allow_comparisons(params: Path) -> bool:
    """Add the key that the stage `compare` loops over. False if the file's layout prevents that."""
    if "comparisons" in (read_yaml(params).get("studies") or ()):
        return True
    first_key = rb"(?m)^studies:.*(\n +)(?=\w)"
    content, found = re.subn(first_key, rb"\g<0>comparisons: {}\1", params.read_bytes())
    _write(params, content)
    return bool(found)


def _move_aside(script: Path, target: Path) -> None:
    """Move a script to `target`, or to a numbered name beside it if that is taken."""
    target.parent.mkdir(parents=True, exist_ok=True)
    names = chain([target], (target.with_stem(f"{target.stem}-{number}") for number in count(2)))
    _write(next(name for name in names if not name.exists()), script.read_bytes())
    script.unlink()


def _remove(folder: Path, scripts: list[str]) -> None:
    """Delete the scripts, and their folders unless the user has files there."""
    for name in scripts:
        (folder / name).unlink(missing_ok=True)
    for place in (folder / "tasks", folder / "flows"):
        if not place.is_symlink():
            shutil.rmtree(place / "__pycache__", ignore_errors=True)
            with suppress(OSError):
                place.rmdir()


def _write(path: Path, content: bytes) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content)
