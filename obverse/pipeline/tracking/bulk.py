"""Reading and writing many MLflow runs, through its public client.

MLflow has no call that creates several runs. The least that one costs is three calls: to create it
with its tags, to log all its parameters and metrics, and to finish it. With a local store, most of
their time is Python's and not the database's, so a second process helps.
"""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from obverse.encoding.cores import core_count
from obverse.garbage import collect_rarely
from obverse.pipeline.tracking.failures import telling_apart

_FEWEST_TO_SHARE = 400  # fewer runs are logged before another process has paid for its start
_RUNS_AT_ONCE = 20
_PROCESSES = 2  # more would wait for each other, as SQLite has one writer at a time
_LONGEST_KEY = 250
# MLflow takes a key for a path. These characters are those that it allows on every system.
_KEY_PART = r"(?!\.)[\w .-]+"
_KEY = re.compile(rf"{_KEY_PART}(?:/{_KEY_PART})*")


class NewRun(NamedTuple):
    """A run to add.

    Attributes:
        name: The name that MLflow shows.
        tags: Its tags.
        parameters: Its parameters.
        metrics: Each is (name, value, step).
    """

    name: str
    tags: dict[str, str]
    parameters: dict[str, str]
    metrics: list[tuple[str, float, int]]


def storable(key: str) -> str:
    """A `key` that MLflow takes, as one with a user's label may not be. Others stay distinct."""
    if _KEY.fullmatch(key) and len(key) <= _LONGEST_KEY:
        return key
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:8]
    plain = re.sub(r"[^\w .-]|^\.", "_", key)
    return f"{plain[: _LONGEST_KEY - len(digest) - 1]}-{digest}"


def every(search: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """The results of one of the client's `search` methods with these `arguments`, on all pages."""
    token = None
    while True:
        page = search(*arguments, page_token=token)
        yield from page
        if not (token := page.token):
            return


def start_run(client: Any, experiment: str, run: NewRun) -> str:
    """Add a run, and leave it running.

    Args:
        client: The `MlflowClient`.
        experiment: The experiment's id.
        run: What to log.

    Returns:
        The run's id.
    """
    from mlflow.entities import Metric, Param

    identifier: str = client.create_run(experiment, None, run.tags, run.name).info.run_id
    now = int(time.time() * 1000)
    metrics = [Metric(storable(metric), value, now, step) for metric, value, step in run.metrics]
    parameters = [Param(storable(key), value) for key, value in run.parameters.items()]
    client.log_batch(identifier, metrics, parameters)
    return identifier


def add_runs(client: Any, experiment: str, runs: list[NewRun]) -> Iterator[int]:
    """Add finished `runs` to an `experiment` of the `client`. Yields how many each step added."""
    if len(runs) < _FEWEST_TO_SHARE or core_count() < _PROCESSES:
        return (_add(client, experiment, [run]) for run in runs)
    from joblib import Parallel, delayed

    batches = (runs[at : at + _RUNS_AT_ONCE] for at in range(0, len(runs), _RUNS_AT_ONCE))
    jobs = (delayed(_add_in_worker)(client.tracking_uri, experiment, some) for some in batches)
    return Parallel(_PROCESSES, return_as="generator")(jobs)


def _add(client: Any, experiment: str, runs: list[NewRun]) -> int:
    for run in runs:
        client.set_terminated(start_run(client, experiment, run))
    return len(runs)


def _add_in_worker(store: str, experiment: str, runs: list[NewRun]) -> int:
    collect_rarely()
    from mlflow import MlflowClient

    with telling_apart(store):  # here, since an error's causes stay in this process
        return _add(MlflowClient(store), experiment, runs)
