"""Keeps the champion, and no other model, in `data/models/NAME` and in `results/`."""

import shutil
from pathlib import Path
from typing import Any

import polars as pl

from obverse.atomic import atomic_folder
from obverse.model.folder import DESCRIPTION
from obverse.pipeline.fingerprints import file_hash
from obverse.pipeline.results import save_results
from obverse.pipeline.tables import Study
from obverse.pipeline.tracking.champion import champion_of, downloaded, store, stored
from obverse.pipeline.tracking.runs import KEY
from obverse.pipeline.tracking.store import Tracker
from obverse.tuning.cured_model import RECORD, is_cured

Results = dict[str, Any]
"""A study's `preset`, its `setting` and the `rows` of its table, as they stay with a version."""

_RESULTS = "obverse_results"


def model_folder(project: Path, name: str) -> Path:
    """Where a `project` keeps the champion of the study `name`."""
    return project / "data" / "models" / name


def digest_of(folder: Path) -> str | None:
    """What identifies the model in a `folder`, or None if there is none."""
    described = folder / (RECORD if is_cured(folder) else DESCRIPTION)
    return file_hash(described) if described.is_file() else None


def publish_champion(
    tracker: Tracker, name: str, project: Path, candidate: tuple[Path, Results] | None = None
) -> None:
    """Bring a project's model folder and results in line with the registry.

    Args:
        tracker: The connection to MLflow.
        name: The study, and its registered model.
        project: The project's folder.
        candidate: The latest model's folder and results, which are kept if it is the champion.
    """
    if not (champion := champion_of(tracker, name)):
        return
    if candidate and digest_of(candidate[0]) == champion.tags.get(KEY):
        store(tracker, champion, _RESULTS, candidate[1])
        publish(project, name, *candidate)
    elif digest_of(folder := model_folder(project, name)) == champion.tags.get(KEY, ""):
        publish(project, name, folder, stored(champion, _RESULTS))
    else:
        with downloaded(champion) as folder:
            publish(project, name, folder, stored(champion, _RESULTS))


def publish(project: Path, name: str, model: Path, results: Results | None) -> None:
    """Put a `model` and any `results` of the study `name` in their places in a `project`."""
    if digest_of(model) not in (None, digest_of(folder := model_folder(project, name))):
        with atomic_folder(folder) as draft:
            shutil.copytree(model, draft, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (folder.parent / ".gitignore").write_text("*\n")
    if results:
        study = Study(name, {}, pl.DataFrame(results["rows"]), pl.DataFrame(), pl.DataFrame())
        save_results(study, results["preset"], results["setting"], project / "results")
