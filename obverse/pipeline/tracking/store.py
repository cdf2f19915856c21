"""The connection to MLflow: a server if `MLFLOW_TRACKING_URI` names one, or else a local file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from filelock import FileLock

from obverse.network import redact
from obverse.pipeline.tracking.environment import local_tracking_uri, set_defaults
from obverse.pipeline.tracking.failures import TrackingRefused, telling_apart
from obverse.pipeline.tracking.moving import follow_move

EXPERIMENT = "obverse"

_KIND = "mlflow.experimentKind"


class Tracker(NamedTuple):
    """A connection to MLflow.

    Attributes:
        mlflow: The `MlflowClient`.
        experiment: The id of the experiment that every study is logged in.
    """

    mlflow: Any
    experiment: str


@contextmanager
def connect(project: Path) -> Iterator[Tracker]:
    """Connect to the store of `project`, creating the database and experiment if they are missing.

    An error of MLflow's in the block is raised as `TrackingUnavailable` if it is an outage, and
    otherwise as `TrackingRefused`.
    """
    set_defaults(project)
    import mlflow
    from mlflow.exceptions import MlflowException

    remote = os.environ.get("MLFLOW_TRACKING_URI")
    store, artifacts = remote or local_tracking_uri(project), project / ".obverse" / "artifacts"
    try:
        with telling_apart(store):
            with FileLock(project / ".obverse" / "mlflow.lock"):
                if not remote:
                    _fetch_stray_store(project)
                mlflow.set_tracking_uri(store)
                client = mlflow.MlflowClient()
                _refuse_deleted(client)
                if not remote:
                    follow_move(client, EXPERIMENT, artifacts.absolute())
                if found := client.get_experiment_by_name(EXPERIMENT):
                    experiment = found.experiment_id
                else:
                    location = None if remote else artifacts.absolute().as_uri()
                    experiment = client.create_experiment(EXPERIMENT, location)
                if not found or _KIND not in found.tags:  # or MLflow opens it as one of GenAI
                    with suppress(MlflowException):  # a user who may only read
                        client.set_experiment_tag(experiment, _KIND, "custom_model_development")
            yield Tracker(client, experiment)
    finally:
        if not remote:
            os.environ.pop("MLFLOW_TRACKING_URI", None)


def _refuse_deleted(client: Any) -> None:
    import mlflow
    from mlflow.exceptions import MlflowException

    found = client.get_experiment_by_name(EXPERIMENT)
    if found and found.lifecycle_stage == "deleted":
        try:
            mlflow.set_experiment(EXPERIMENT)  # which refuses in MLflow's own words
        except MlflowException as error:
            raise TrackingRefused(
                f"MLflow refused: {error} To restore it, run `MLFLOW_TRACKING_URI="
                f"'{redact(client.tracking_uri)}' mlflow experiments restore --experiment-id "
                f"{found.experiment_id}`."
            ) from error


def _fetch_stray_store(project: Path) -> None:
    """Version 0.1.0 kept the store of a project called `a%20b` in a folder called `a b`."""
    own, stray = project / ".obverse", Path(unquote(str(project))) / ".obverse"
    of_another_project = stray.with_name("params.yaml").exists()
    if stray != own and not of_another_project and not (own / "mlflow.db").exists():
        for name in ("artifacts", "mlflow.db"):
            if (stray / name).exists():
                (stray / name).rename(own / name)
