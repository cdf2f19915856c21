"""Logs a study to MLflow: a parent run, with a child run for each arm and seed.

Each run is tagged with a hash of its contents, so that it is never logged twice.
"""

import hashlib
import math
import sqlite3
import time
from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple

from obverse.pipeline.tracking.bulk import NewRun, insert_runs
from obverse.pipeline.tracking.store import Tracker, TrackingUnavailable
from obverse.progress import progress

KEY = "obverse_key"

_FEW = 8


class SeedRun(NamedTuple):
    """The results of one arm and seed.

    Attributes:
        parameters: The parameters that set it apart from the study's other runs.
        metrics: Each is (name, value, step).
    """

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
    """Log the runs that MLflow does not have yet.

    A run counts as logged only once it is finished, so the next call completes an interrupted one.

    Args:
        tracker: The connection to MLflow.
        shared: The parameters of all the runs, including `study` and `preset`.
        runs: The study's runs.
        commit: The project's git commit, for a tag.

    Returns:
        The parent run's id, and the number of new runs.
    """
    try:
        return _log_study(tracker, shared, runs, commit)
    except BaseException as error:
        if not isinstance(error, Exception):  # we were interrupted, so MLflow still answers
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

    new = [
        NewRun(
            " ".join("{method} {variant} k={k} seed={seed}".format(**run.parameters).split()),
            tags | {KEY: key, "mlflow.parentRunId": parent_id},
            shared | run.parameters,
            run.metrics,
        )
        for key, run in zip(keys, runs, strict=True)
        if key not in logged
    ]
    _log_children(tracker, new)
    tracker.mlflow.set_terminated(parent_id)
    return parent_id, len(new)


def _log_children(tracker: Tracker, runs: list[NewRun]) -> None:
    """Log runs through MLflow's API. A local database gets all but the first few in bulk."""
    database = tracker.database
    in_bulk = [
        bool(database)
        and index >= _FEW
        and all(math.isfinite(value) for _, value, _ in run.metrics)
        for index, run in enumerate(runs)
    ]
    with progress("Logging", len(runs) - sum(in_bulk), "runs") as counter:
        for run in (run for run, later in zip(runs, in_bulk, strict=True) if not later):
            last = _create(tracker, run.name, run.tags, SeedRun(run.parameters, run.metrics))
            tracker.mlflow.set_terminated(last)
            counter.update()
    if database and any(in_bulk):
        try:
            insert_runs(database, last, list(compress(runs, in_bulk)))
        except sqlite3.Error as error:
            raise TrackingUnavailable(f"MLflow's database refused the runs ({error}).") from error
