"""Prefect's and MLflow's own servers on loopback, for `obverse ui`."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from obverse.errors import ObverseError
from obverse.pipeline.tracking.environment import local_tracking_uri, prepare_environment
from obverse.pipeline.tracking.store import connect
from obverse.pipeline.watchdog import watched

HOST = "127.0.0.1"


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _stop(server: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGTERM)
    server.wait()


def serve_pages(
    project: Path, prefect_port: int, mlflow_port: int, announce: Callable[[str, str], None]
) -> None:
    """Run Prefect's and MLflow's servers until interrupted.

    If `PREFECT_API_URL` or `MLFLOW_TRACKING_URI` names another server, that one is announced and no
    local one is started for that tool.

    Args:
        project: The project whose state they show.
        prefect_port: The port of Prefect's server.
        mlflow_port: The port of MLflow's server.
        announce: Receives each tool's name and URL once it is ready.
    """
    prepare_environment(project)
    commands = {}
    if remote := os.environ.get("PREFECT_API_URL"):
        announce("Prefect", remote.rstrip("/").removesuffix("/api"))
    else:
        commands["Prefect"] = prefect_port, ["prefect", "server", "start"]
    store = os.environ.get("MLFLOW_TRACKING_URI") or local_tracking_uri(project)
    if store.startswith("http"):
        announce("MLflow", store)
    else:
        with connect(project):
            commands["MLflow"] = mlflow_port, ["mlflow", "server", "--workers", "1"]
    environment = (
        os.environ
        | watched()
        | {
            "PREFECT_API_URL": f"http://{HOST}:{prefect_port}/api",
            # By default any web page could call Prefect's API.
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://localhost:{prefect_port}",
            "MLFLOW_BACKEND_STORE_URI": store,
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        servers = {}
        for tool, (port, command) in commands.items():
            if _listening(port):
                raise ObverseError(
                    f"Port {port} is in use. Choose another with --{tool.lower()}-port."
                )
            log = stack.enter_context((project / ".obverse" / f"{tool.lower()}.log").open("wb"))
            arguments = [sys.executable, "-m", *command, "--host", HOST, "--port", str(port)]
            servers[tool] = subprocess.Popen(
                arguments, env=environment, stdout=log, stderr=log, start_new_session=True
            )
            stack.callback(_stop, servers[tool])
        starting = set(servers)
        while servers:
            for tool, server in servers.items():
                if server.poll() is not None:
                    raise ObverseError(f"{tool} stopped. See .obverse/{tool.lower()}.log.")
                if tool in starting and _listening(commands[tool][0]):
                    starting.remove(tool)
                    announce(tool, f"http://{HOST}:{commands[tool][0]}")
            time.sleep(0.5)
