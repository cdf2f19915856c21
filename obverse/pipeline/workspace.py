"""The folder that a run's stages work in.

DVC cannot overlay parameters. So a preset, or a run with edited parameters, gets a work folder
with its own parameters, lock and outputs, which shares the project's DVC cache.
"""

import copy
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from ruamel.yaml import YAML, YAMLError

from obverse.errors import ObverseError
from obverse.pipeline.dvc_commands import dvc
from obverse.pipeline.project import configure_dvc
from obverse.pipeline.settings import ProjectSettings, read_yaml, validate
from obverse.pipeline.template import PLOTS, copy_template

Settings = TypeVar("Settings", bound=ProjectSettings)


def overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A copy of `base` with `changes` applied. Mappings are merged; all else is replaced."""
    merged = copy.deepcopy(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both else value
    return merged


def _read_preset(project: Path, preset: str, chain: Sequence[str] = ()) -> dict[str, Any]:
    """Read a preset. One with `base: OTHER` is applied on top of that preset."""
    known = sorted(path.stem for path in project.glob("presets/*.yaml"))
    if preset not in known:
        raise ObverseError(f"There is no preset {preset!r}. In presets/: {known}.")
    if preset in chain:
        raise ObverseError(f"The preset {preset!r} is its own base.")
    changes = read_yaml(project / "presets" / f"{preset}.yaml")
    if (base := changes.pop("base", None)) is None:
        return changes
    return overlay(_read_preset(project, base, [*chain, preset]), changes)


def _expand_likes(tree: dict[str, Any]) -> dict[str, Any]:
    """A study with `like: OTHER` takes every setting that it lacks from that one."""
    for studies in tree.get("studies", {}).values():
        for name, study in studies.items():
            if "like" in study:
                if (other := study.pop("like")) not in studies:
                    raise ObverseError(
                        f"The study {name!r} has `like: {other}`, which is not a study."
                    )
                studies[name] = overlay(studies[other], study)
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
    settings: ProjectSettings,
    encoder: str | None,
    seeds: int | None = None,
    device: str | None = None,
) -> list[str]:
    """Turn the shorthand options of a run into `KEY=VALUE` edits. None makes no edit.

    Args:
        settings: Gives the studies to edit.
        encoder: The only encoder of every study that takes this option.
        seeds: The number of seeds of every study that has seeds.
        device: Where the models run.
    """
    edits = []
    for key, study in settings.studies.by_key.items():
        if encoder and study.takes_encoder_option:
            edits.append(f"{key}.encoders={json.dumps([encoder])}")
        if seeds and "seeds" in type(study).model_fields:
            edits.append(f"{key}.seeds={seeds}")
    return [*edits, f"device={device}"] if device else edits


def resolve(
    schema: type[Settings],
    project: Path,
    preset: str | None = None,
    edits: Sequence[str] = (),
    study: str | None = None,
) -> tuple[Settings, list[str]]:
    """The validated settings of a run, and the names of the studies that it is to run.

    Args:
        schema: The class of `params.yaml`, which names the kinds of study.
        project: The folder that holds `params.yaml`.
        preset: The name of a file in `presets/` to apply on top of it.
        edits: `KEY=VALUE` changes to apply last, as from `--set`.
        study: The only study to run. By default, those that the preset lists, or else all.
    """
    if not (project / "dvc.yaml").exists():
        raise ObverseError(f"{project} has no dvc.yaml. Make a project with `obverse init DIR`.")
    tree, origins, names = read_yaml(project / "params.yaml"), ["params.yaml"], None
    if preset not in (None, "default"):
        changes = _read_preset(project, str(preset))
        names = changes.pop("run", None)
        tree = _expand_likes(overlay(tree, {"preset": preset} | changes))
        origins.append(f"presets/{preset}.yaml")
    for edit in edits:
        tree = overlay(tree, _parse_edit(edit))
    origin = " or ".join([*origins, "--set"] if edits else origins)
    settings = validate(schema, tree, origin)
    settings.refuse_faults(project, origin)
    names = names or list(settings.studies.by_name)
    if unknown := set(names) - set(settings.studies.by_name):
        raise ObverseError(
            f"presets/{preset}.yaml runs studies that do not exist: {sorted(unknown)}."
        )
    if study is not None and study not in names:
        raise ObverseError(
            f"There is no study {study!r} in this run. There are: {', '.join(names)}."
        )
    return settings, [study] if study else names


def work_folder(
    project: Path, settings: ProjectSettings, preset: str | None, edits: Sequence[str]
) -> Path:
    """Prepare the folder that a run works in. With no preset or edits, that is the project.

    Args:
        project: The project's folder.
        settings: The run's settings, from `resolve`.
        preset: The run's preset, which names the folder.
        edits: The run's `KEY=VALUE` edits. Each list of edits has its own folder.
    """
    if preset in (None, "default") and not edits:
        return project
    suffix = "-" + hashlib.sha256(repr(list(edits)).encode()).hexdigest()[:8] if edits else ""
    folder = project / ".obverse" / "work" / f"{preset or 'default'}{suffix}"
    copy_template(project, folder, ("dvc.yaml", PLOTS, "tasks"))  # tasks/ is for a user's stages
    configure_dvc(folder, Path(dvc(project, "cache", "dir").strip()))
    YAML().dump(settings.model_dump(exclude_unset=True), folder / "params.yaml")
    return folder
