"""Reading and writing many MLflow runs, through its public client.

MLflow has no call that creates several runs. The least that one costs is three calls: to create it
with its tags, to log all its parameters and metrics, and to finish it.
"""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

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
