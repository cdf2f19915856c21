"""The environment variables of MLflow, Prefect and DVC. Set them before importing those tools."""

import os
import sys
from pathlib import Path
from urllib.parse import quote

from obverse.network import keep_loopback_direct

_DEFAULTS = {
    "DO_NOT_TRACK": "true",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # An outage should cost seconds: what is not logged now is logged by the next run.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    # Printing the link costs one more request for each run.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # The temporary server builds its database at its first start, which is slow on small machines.
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    # The flow prints for the terminal itself. Its logs still reach Prefect's pages.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


def set_defaults(project: Path) -> None:
    """Turn usage reporting off, and create the folder for local state in `project`."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    keep_loopback_direct()
    (project / ".obverse").mkdir(exist_ok=True)


def prepare_environment(project: Path) -> None:
    """Call `set_defaults`, keep Prefect's state in `project`, and put this Python first on PATH.

    DVC's stages then run with the same interpreter.
    """
    set_defaults(project)
    if "PREFECT_HOME" not in os.environ:
        os.environ["PREFECT_HOME"] = str(home := project / ".obverse" / "prefect")
        database = sqlite_uri(home / "prefect.db").replace("sqlite", "sqlite+aiosqlite", 1)
        os.environ.setdefault("PREFECT_API_DATABASE_CONNECTION_URL", database)
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def local_tracking_uri(project: Path) -> str:
    """The URI of the MLflow database inside `project`."""
    return sqlite_uri(project / ".obverse" / "mlflow.db")


def sqlite_uri(database: Path) -> str:
    """The URI of the SQLite file `database`, whatever characters its path has."""
    return f"sqlite:///{quote(str(database), safe='/ :')}"
