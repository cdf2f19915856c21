"""Logs a study to MLflow: a parent run, with a child run for each arm and seed.

Each run is tagged with a hash of its contents, so that it is never logged twice.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from obverse.pipeline.runs import BIASED
from obverse.pipeline.tracking.bulk import NewRun, add_runs, every, start_run
from obverse.pipeline.tracking.store import Tracker
from obverse.pipeline.tracking.summary import Summary, log_summary
from obverse.progress import progress

KEY = "obverse_key"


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


def _warnings(*runs: SeedRun) -> dict[str, str]:
    """A tag for each biased metric of the `runs`, which has the metric's name."""
    return {name: BIASED[name] for run in runs for name, *_ in run.metrics if name in BIASED}


def _search(tracker: Tracker, condition: str) -> Iterator[Any]:
    return every(tracker.mlflow.search_runs, [tracker.experiment], condition)


@contextmanager
def closing_runs(tracker: Tracker, study: str) -> Iterator[None]:
    """If the block is interrupted, mark the runs that it left open for a `study` as killed."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Exception):  # we were interrupted, so MLflow still answers
            condition = f"tags.obverse_study = '{study}' AND attributes.status = 'RUNNING'"
            for run in list(_search(tracker, condition)):
                tracker.mlflow.set_terminated(run.info.run_id, "KILLED")
        raise


def log_study(
    tracker: Tracker,
    shared: dict[str, str],
    runs: list[SeedRun],
    commit: str,
    summary: Summary | None = None,
) -> tuple[str, int]:
    """Log the runs that MLflow does not have yet.

    A run counts as logged only once it is finished, so the next call completes an interrupted one.

    Args:
        tracker: The connection to MLflow.
        shared: The parameters of all the runs, including `study` and `preset`.
        runs: The study's runs.
        commit: The project's git commit, for a tag.
        summary: What the parent run is to show of the whole study.

    Returns:
        The parent run's id, and the number of new runs.
    """
    keys = [_key(shared, run) for run in runs]
    study, study_key = shared["study"], _key(keys)
    parent = next(_search(tracker, f"tags.{KEY} = '{study_key}'"), None)
    if parent and parent.info.status == "FINISHED":
        return parent.info.run_id, 0

    tags = {"mlflow.source.git.commit": commit, "commit": commit, "obverse_study": study}
    title, member = f"{study} ({shared['preset']}) {study_key[:8]}", f"in_{study_key[:8]}"
    # Only seeds have the parameter `study`, so that a search for it finds no parent.
    parameters = {name: value for name, value in shared.items() if name != "study"}
    own = NewRun(title, tags | _warnings(*runs) | {KEY: study_key}, parameters, [])
    parent_id = parent.info.run_id if parent else start_run(tracker.mlflow, tracker.experiment, own)
    logged = {}
    for run in list(_search(tracker, f"tags.obverse_study = '{study}'")):
        if run.info.status == "FINISHED":
            logged[run.data.tags[KEY]] = run
        elif "mlflow.parentRunId" in run.data.tags:
            tracker.mlflow.delete_run(run.info.run_id)

    new = [
        NewRun(
            " ".join("{method} {variant} k={k} seed={seed}".format(**run.parameters).split()),
            tags | _warnings(run) | {KEY: key, "mlflow.parentRunId": parent_id, member: "yes"},
            shared | run.parameters,
            run.metrics,
        )
        for key, run in zip(keys, runs, strict=True)
        if key not in logged
    ]
    with progress("Logging", len(new), "runs") as counter:
        for count in add_runs(tracker.mlflow, tracker.experiment, new):
            counter.update(count)
    # A run has one parent, so the seeds that earlier experiments logged are joined by a tag.
    earlier = [logged[key] for key in keys if key in logged and member not in logged[key].data.tags]
    with progress("Linking", len(earlier), "runs") as counter:
        for run in earlier:
            tracker.mlflow.set_tag(run.info.run_id, member, "yes")
            counter.update()
    if summary:
        log_summary(tracker, parent_id, member, summary)
    tracker.mlflow.set_terminated(parent_id)
    return parent_id, len(new)
