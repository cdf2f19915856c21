"""The folder that a run's stages work in.

DVC cannot overlay parameters. So a preset, or a run with edited parameters, gets a work folder
with its own parameters, lock and outputs, which shares the project's DVC cache.
"""

import copy
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from obverse.errors import ObverseError
from obverse.pipeline.preflight import check_names
from obverse.pipeline.project import configure_dvc
from obverse.pipeline.template import copy_template
from obverse.settings import Settings, read_yaml, validate


def overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key. Anything else, lists included, is replaced."""
    merged = copy.deepcopy(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both else value
    return merged


def _read_preset(project: Path, preset: str, above: Sequence[str] = ()) -> dict[str, Any]:
    """A preset with `base: OTHER` is laid over that one."""
    known = sorted(path.stem for path in project.glob("presets/*.yaml"))
    if preset not in known:
        raise ObverseError(f"There is no preset {preset!r}. In presets/: {known}.")
    if preset in above:
        raise ObverseError(f"The preset {preset!r} is its own base.")
    changes = read_yaml(project / "presets" / f"{preset}.yaml")
    if (base := changes.pop("base", None)) is None:
        return changes
    return overlay(_read_preset(project, base, [*above, preset]), changes)


def _copy_likes(tree: dict[str, Any]) -> dict[str, Any]:
    """A study with `like: OTHER` takes every setting that it lacks from that one."""
    for studies in tree.get("studies", {}).values():
        for name, study in studies.items():
            if "like" in study:
                if (model := study.pop("like")) not in studies:
                    raise ObverseError(f"The study {name!r} is like {model!r}, which is no study.")
                studies[name] = overlay(studies[model], study)
    return tree


def _parse_edit(edit: str) -> dict[str, Any]:
    key, equals, text = edit.partition("=")
    try:
        value = YAML(typ="safe").load(text)
    except YAMLError:
        equals = ""
    if not equals:
        raise ObverseError(f"--set takes KEY=VALUE, with the value in YAML, and got {edit!r}.")
    for part in reversed(key.split(".")):
        value = {part: value}
    return value


def edits_for(
    settings: Settings, encoder: str | None, seeds: int | None = None, device: str | None = None
) -> list[str]:
    """The edits that give every study these values."""
    offsets = [f"studies.offsets.{name}" for name in settings.studies.offsets]
    seeded = offsets + [f"studies.diffusion.{name}" for name in settings.studies.diffusion]
    return [
        *(f"{study}.encoders={json.dumps([encoder])}" for study in offsets if encoder),
        *(f"{study}.seeds={seeds}" for study in seeded if seeds),
        *([f"device={device}"] if device else []),
    ]


def resolve(
    project: Path, preset: str | None = None, edits: Sequence[str] = (), study: str | None = None
) -> tuple[Settings, list[str]]:
    """The checked settings of a run, and the studies that it is to run."""
    if not (project / "dvc.yaml").exists():
        raise ObverseError(f"{project} has no dvc.yaml. Make a project with `obverse init DIR`.")
    tree, origins, names = read_yaml(project / "params.yaml"), ["params.yaml"], None
    if preset not in (None, "default"):
        changes = _read_preset(project, str(preset))
        names = changes.pop("run", None)
        tree = _copy_likes(overlay(tree, {"preset": preset} | changes))
        origins.append(f"presets/{preset}.yaml")
    for edit in edits:
        tree = overlay(tree, _parse_edit(edit))
    origin = " or ".join([*origins, "--set"] if edits else origins)
    settings = validate(tree, origin)
    check_names(settings, origin)
    names = names or settings.studies.names
    if unknown := set(names) - set(settings.studies.names):
        raise ObverseError(
            f"presets/{preset}.yaml runs studies that do not exist: {sorted(unknown)}."
        )
    if study is not None and study not in names:
        raise ObverseError(
            f"There is no study {study!r} in this run. There are: {', '.join(names)}."
        )
    return settings, [study] if study else names


def work_folder(
    project: Path, settings: Settings, preset: str | None, edits: Sequence[str]
) -> Path:
    """The project itself for its own parameters, and otherwise a folder made ready for these."""
    if preset in (None, "default") and not edits:
        return project
    from dvc.repo import Repo

    suffix = "-" + hashlib.sha256(repr(list(edits)).encode()).hexdigest()[:8] if edits else ""
    folder = project / ".obverse" / "work" / f"{preset or 'default'}{suffix}"
    copy_template(project, folder, ("dvc.yaml", "tasks"))
    with Repo(str(project)) as repository:
        configure_dvc(folder, Path(repository.cache.local_cache_dir))
    YAML().dump(settings.model_dump(exclude_unset=True), folder / "params.yaml")
    return folder
