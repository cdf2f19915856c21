"""Reading and writing many MLflow runs, through its public client.

MLflow has no call that creates several runs. The least that one costs is three calls: to create it
with its tags, to log all its parameters and metrics, and to finish it.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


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
    metrics = [Metric(metric, value, now, step) for metric, value, step in run.metrics]
    client.log_batch(identifier, metrics, [Param(*item) for item in run.parameters.items()])
    return identifier
