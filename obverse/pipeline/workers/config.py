"""What a deployed run needs to know of its surroundings. None of it is secret."""

import os
import re
import tempfile
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from obverse.errors import ObverseError
from obverse.pipeline.workers.remote import Remote

VARIABLE = "OBVERSE_SITE"
RECORDING = "obverse-record"
"""The concurrency limit that lets one run at a time log to MLflow."""

_SECRET_NAMES = re.compile("SECRET|PASSWORD|TOKEN$|AUTH_STRING|API_KEY|ACCESS_KEY")
_PASSWORD_IN_A_URL = re.compile(r"(?<=://)[^/@\s]+:[^/@\s]+@")
_SHORTEST_SECRET = 6


class DeploymentConfig(BaseModel):
    """`project` names the deployed archive, and `home` is the folder that it was deployed from.

    A stage counts as dead after `patience` seconds with no heartbeat.
    """

    remote: str
    project: str
    home: Path
    gpu: bool
    patience: float

    @classmethod
    def read(cls) -> Self:
        if VARIABLE not in os.environ:
            raise ObverseError("This flow runs from a deployment. Make one with `obverse deploy`.")
        return cls.model_validate_json(os.environ[VARIABLE])

    @property
    def store(self) -> Remote:
        return Remote(self.remote)

    def tracking_home(self, folder: Path) -> Path:
        """Where `results/` goes: the run's `folder`, or with no MLflow server the project."""
        if os.environ.get("MLFLOW_TRACKING_URI"):
            return folder
        if not self.home.is_dir():
            raise ObverseError("This worker cannot see the project. Give it MLFLOW_TRACKING_URI.")
        return self.home

    def experiment_link(self, experiment: str) -> str:
        """`MLFLOW_UI_URL` is the server as a browser knows it, where that differs."""
        names = (os.environ.get(name, "") for name in ("MLFLOW_UI_URL", "MLFLOW_TRACKING_URI"))
        server = next((url for url in names if url.startswith("http")), "http://127.0.0.1:5000")
        return f"{_PASSWORD_IN_A_URL.sub('', server).rstrip('/')}/#/experiments/{experiment}/runs"


def fetch_flows(remote: str, archive: str) -> dict[str, str]:
    """Prefect's pull step: the project's `flows/`, in a folder of this run's own."""
    folder = tempfile.mkdtemp(prefix="obverse-", dir=Path.cwd())
    Remote(remote).unpack(archive, Path(folder))
    return {"directory": folder}


def redact(text: str) -> str:
    """The text without the secrets of this process's environment, or any in an address."""
    secrets = (value for name, value in os.environ.items() if _SECRET_NAMES.search(name))
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***") if len(secret) >= _SHORTEST_SECRET else text
    return _PASSWORD_IN_A_URL.sub("***@", text)
