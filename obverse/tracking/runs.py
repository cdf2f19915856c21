"""One MLflow run for each seed, under one for the study. Content keys prevent repeats."""

import hashlib
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from obverse.progress import progress
from obverse.tracking.store import Tracker

KEY = "obverse_key"


class SeedRun(NamedTuple):
    """Its own parameters, and its metrics as (name, value, step)."""

    parameters: dict[str, str]
    metrics: list[tuple[str, float, int]]


def _key(*content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()


def _search(tracker: Tracker, condition: str) -> Iterator[Any]:
    token = None
    while True:
        page = tracker.mlflow.search_runs([tracker.experiment], condition, page_token=token)
        yield from page
        if not (token := page.token):
            return


def _create(tracker: Tracker, name: str, tags: dict[str, str], run: SeedRun) -> str:
    from mlflow.entities import Metric, Param

    identifier: str = tracker.mlflow.create_run(tracker.experiment, None, tags, name).info.run_id
    now = int(time.time() * 1000)
    metrics = [Metric(metric, value, now, step) for metric, value, step in run.metrics]
    tracker.mlflow.log_batch(identifier, metrics, [Param(*item) for item in run.parameters.items()])
    return identifier


def log_study(
    tracker: Tracker, shared: dict[str, str], runs: list[SeedRun], commit: str
) -> tuple[str, int]:
    """Log the runs that are not there yet. Returns the parent run, and how many were new.

    `shared` holds the parameters of all of them, `study` and `preset` included. A run counts as
    logged once it is finished, so an interrupted call is completed by the next.
    """
    try:
        return _log_study(tracker, shared, runs, commit)
    except BaseException as error:
        if not isinstance(error, Exception):  # cancelled, while MLflow itself is well
            condition = (
                f"tags.obverse_study = '{shared['study']}' AND attributes.status = 'RUNNING'"
            )
            for run in list(_search(tracker, condition)):
                tracker.mlflow.set_terminated(run.info.run_id, "KILLED")
        raise


def _log_study(
    tracker: Tracker, shared: dict[str, str], runs: list[SeedRun], commit: str
) -> tuple[str, int]:
    keys = [_key(shared, run) for run in runs]
    study, study_key = shared["study"], _key(keys)
    parent = next(_search(tracker, f"tags.{KEY} = '{study_key}'"), None)
    if parent and parent.info.status == "FINISHED":
        return parent.info.run_id, 0

    tags = {"mlflow.source.git.commit": commit, "commit": commit, "obverse_study": study}
    title = f"{study} ({shared['preset']})"
    # Only seeds have the parameter `study`, so that a search for it finds no parent.
    own = SeedRun({name: value for name, value in shared.items() if name != "study"}, [])
    parent_id = (
        parent.info.run_id if parent else _create(tracker, title, tags | {KEY: study_key}, own)
    )
    logged = set()
    for run in list(_search(tracker, f"tags.obverse_study = '{study}'")):
        if run.info.status == "FINISHED":
            logged.add(run.data.tags[KEY])
        elif "mlflow.parentRunId" in run.data.tags:
            tracker.mlflow.delete_run(run.info.run_id)

    new = [(key, run) for key, run in zip(keys, runs, strict=True) if key not in logged]
    with progress(f"Logging {study}", len(new), "runs") as counter:
        for key, run in new:
            name = " ".join("{method} {variant} k={k} seed={seed}".format(**run.parameters).split())
            child_tags = tags | {KEY: key, "mlflow.parentRunId": parent_id}
            child = run._replace(parameters=shared | run.parameters)
            tracker.mlflow.set_terminated(_create(tracker, name, child_tags, child))
            counter.update()
    tracker.mlflow.set_terminated(parent_id)
    return parent_id, len(new)
