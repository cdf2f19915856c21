"""The configuration that `obverse deploy` hands to each deployed run. None of it is secret."""

import os
import tempfile
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from obverse.errors import ObverseError
from obverse.network import without_password
from obverse.pipeline.template import copy_template, template_folder
from obverse.pipeline.workers.remote import Remote

VARIABLE = "OBVERSE_DEPLOYMENT"
RECORDING = "obverse-record"
"""The concurrency limit that lets one run at a time log to MLflow."""


class DeploymentConfig(BaseModel):
    """Where a deployed run finds its project, and how it uses the work pools.

    Attributes:
        remote: The URL or path of the DVC remote.
        project: The hash that names the project's archive on the remote.
        home: The folder that the project was deployed from.
        gpu: Whether there is a `gpu` pool for the stages that can use one.
        patience: The seconds with no heartbeat after which a stage counts as dead.
        options: The remote's other settings in DVC's configuration, without its secrets.
    """

    remote: str
    project: str
    home: Path
    gpu: bool
    patience: float
    options: dict[str, str] = Field(default={})

    @classmethod
    def read(cls) -> Self:
        """Read the configuration from the environment variable that the deployment sets."""
        if VARIABLE not in os.environ:
            raise ObverseError("This flow runs from a deployment. Make one with `obverse deploy`.")
        return cls.model_validate_json(os.environ[VARIABLE])

    @property
    def store(self) -> Remote:
        """The remote, opened as a store of files."""
        return Remote(self.remote, self.options)

    def tracking_home(self, folder: Path) -> Path:
        """The folder for `results/`: the run's own `folder` with an MLflow server, else `home`."""
        if os.environ.get("MLFLOW_TRACKING_URI"):
            return folder
        if not self.home.is_dir():
            raise ObverseError("This worker cannot see the project. Give it MLFLOW_TRACKING_URI.")
        return self.home

    def experiment_link(self, experiment: str) -> str:
        """The URL of the page of the MLflow `experiment` with this id.

        Set `MLFLOW_UI_URL` if browsers reach the server at another address than workers do.
        """
        names = (os.environ.get(name, "") for name in ("MLFLOW_UI_URL", "MLFLOW_TRACKING_URI"))
        server = next((url for url in names if url.startswith("http")), "http://127.0.0.1:5000")
        return f"{without_password(server).rstrip('/')}/#/experiments/{experiment}/runs"


def copy_flows() -> dict[str, str]:
    """Prefect's pull step: give a run a new folder, with the flows that this worker installed."""
    folder = tempfile.mkdtemp(prefix="obverse-", dir=Path.cwd())
    copy_template(template_folder(), Path(folder), ("flows",))
    return {"directory": folder}
