"""Follows a project's local MLflow store to a new folder.

MLflow records absolute paths, and has no call to change them. So the experiment is copied to one
whose artifacts are in the new folder, and each model is registered again under its own version
numbers. The first experiment stays, under a name that says where it was. Every step can be
repeated, so the next command completes a move that was interrupted.
"""

import shutil
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obverse.pipeline.tracking.bulk import every
from obverse.progress import progress

_ORIGINAL = "obverse_copy_of"
_PARENT = "mlflow.parentRunId"
_DRAFT = " (moving)"


def folder_of(location: str) -> Path:
    """The folder that MLflow takes a local artifact `location` to mean."""
    return Path(url2pathname(urlsplit(location).path if location.startswith("file:") else location))


def follow_move(client: Any, name: str, artifacts: Path) -> None:
    """If the store has moved, make its experiment and its models use the new folder.

    Args:
        client: The `MlflowClient` of a local store.
        name: The experiment's name.
        artifacts: The folder that now holds the store's artifacts.
    """
    old = client.get_experiment_by_name(name)
    if old and folder_of(old.artifact_location).resolve() == artifacts.resolve():
        return
    here = f"{name} (in {artifacts.parents[1]})"
    new = client.get_experiment_by_name(here)
    if new and new.lifecycle_stage == "deleted":
        client.restore_experiment(new.experiment_id)
    if old:
        was = folder_of(old.artifact_location)
        target = new.experiment_id if new else client.create_experiment(here, artifacts.as_uri())
        for key, value in old.tags.items():
            client.set_experiment_tag(target, key, value)
        _copy_runs(client, old.experiment_id, target, artifacts)
        _register_again(client, was, artifacts)
        client.rename_experiment(old.experiment_id, f"{name} (in {was.parents[1]})")
        client.rename_experiment(target, name)
    elif new:
        client.rename_experiment(new.experiment_id, name)


def _copy_runs(client: Any, source: str, target: str, artifacts: Path) -> None:
    from mlflow.entities import Param

    def original(run: Any) -> str:
        return run.data.tags.get(_ORIGINAL, run.info.run_id)

    copies = {}
    for run in list(every(client.search_runs, [target])):
        if run.info.status == "RUNNING":
            client.delete_run(run.info.run_id)
        else:
            copies[original(run)] = run.info.run_id
    runs = {run.info.run_id: run for run in every(client.search_runs, [source])}
    missing = [run for run in runs.values() if original(run) not in copies]
    missing.sort(key=lambda run: (_PARENT in run.data.tags, run.info.start_time))
    with progress("The project has moved. Copying", len(missing), "runs") as counter:
        for run in missing:
            info, tags = run.info, run.data.tags | {_ORIGINAL: original(run)}
            if parent := runs.get(tags.get(_PARENT)):
                tags[_PARENT] = copies.get(original(parent), parent.info.run_id)
            copy = client.create_run(target, info.start_time, tags, info.run_name).info.run_id
            curves = (client.get_metric_history(info.run_id, key) for key in run.data.metrics)
            parameters = [Param(*item) for item in run.data.params.items()]
            client.log_batch(copy, [point for curve in curves for point in curve], parameters)
            if run.inputs.dataset_inputs:
                client.log_inputs(copy, run.inputs.dataset_inputs)
            if (files := artifacts / info.run_id).is_dir():
                shutil.copytree(files, artifacts / copy)
            status = "KILLED" if info.status == "RUNNING" else info.status
            client.set_terminated(copy, status, info.end_time)
            copies[original(run)] = copy
            counter.update()


def _register_again(client: Any, was: Path, artifacts: Path) -> None:
    names = {model.name for model in every(client.search_registered_models)}
    for name in sorted({one.removesuffix(_DRAFT) for one in names}):
        draft = name + _DRAFT
        if name in names:
            if draft in names:
                client.delete_registered_model(draft)
            if not _copy_model(client, name, draft, was, artifacts):
                continue
            client.delete_registered_model(name)
        client.rename_registered_model(draft, name)


def _copy_model(client: Any, name: str, draft: str, was: Path, artifacts: Path) -> bool:
    """Copy the model `name` as `draft`, unless none of its versions was stored below `was`."""
    found = every(client.search_model_versions, f"name = {name!r}")
    versions = {int(version.version): version for version in found}
    stored = {number: client.get_model_version_download_uri(name, number) for number in versions}
    moved = {
        number: (artifacts / folder_of(location).relative_to(was)).as_uri()
        for number, location in stored.items()
        if folder_of(location).is_relative_to(was)
    }
    if not moved:
        return False
    model = client.get_registered_model(name)
    client.create_registered_model(draft, model.tags, model.description)
    for number in range(1, max(versions) + 1):
        if not (old := versions.get(number)):  # deleted, but later ones keep their numbers
            client.create_model_version(draft, artifacts.as_uri())
            client.delete_model_version(draft, number)
            continue
        source = moved.get(number, stored[number])
        client.create_model_version(
            draft, source, old.run_id, old.tags, old.run_link, old.description
        )
        if old.current_stage != "None":
            client.transition_model_version_stage(draft, number, old.current_stage)
    for alias, number in model.aliases.items():
        client.set_registered_model_alias(draft, alias, number)
    return True
