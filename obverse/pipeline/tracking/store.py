"""The connection to MLflow: a server if `MLFLOW_TRACKING_URI` names one, or else a local file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from obverse.pipeline.tracking.environment import local_tracking_uri, set_defaults

EXPERIMENT = "obverse"

_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


class TrackingUnavailable(Exception):
    """MLflow could not be reached, or refused a request."""


class Tracker(NamedTuple):
    """A connection to MLflow.

    Attributes:
        mlflow: The `MlflowClient`.
        experiment: The id of the experiment that every study is logged in.
    """

    mlflow: Any
    experiment: str

    @property
    def database(self) -> Path | None:
        """The store's SQLite file, or None for any other kind of store."""
        scheme, _, path = self.mlflow.tracking_uri.partition(":///")
        return Path(path) if scheme == "sqlite" and Path(path).is_file() else None


@contextmanager
def connect(project: Path) -> Iterator[Tracker]:
    """Connect to the store of `project`, creating the database and experiment if they are missing.

    An error of MLflow's in the block is raised as `TrackingUnavailable`.
    """
    set_defaults(project)
    import mlflow
    from mlflow.exceptions import MlflowException

    remote = os.environ.get("MLFLOW_TRACKING_URI")
    artifacts = None if remote else str(project / ".obverse" / "artifacts")
    try:
        mlflow.set_tracking_uri(remote or local_tracking_uri(project))
        client = mlflow.MlflowClient()
        found = client.get_experiment_by_name(EXPERIMENT)
        if found and artifacts and found.artifact_location != artifacts:
            _relocate(project / ".obverse" / "mlflow.db", found.artifact_location, artifacts)
        identifier = (
            found.experiment_id if found else client.create_experiment(EXPERIMENT, artifacts)
        )
        yield Tracker(client, identifier)
    except MlflowException as error:
        # The message itself may quote the address, and a password with it.
        raise TrackingUnavailable(f"MLflow is not available ({error.error_code}).") from error
    finally:
        if not remote:
            os.environ.pop("MLFLOW_TRACKING_URI", None)


def _relocate(database: Path, old: str, new: str) -> None:
    """MLflow stores absolute paths and has no call to change them when a project moves."""
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, column in _LOCATIONS.items():
            connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
