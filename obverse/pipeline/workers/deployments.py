"""Registering a project with a Prefect server, for `obverse deploy`."""

import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from prefect import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectAlreadyExists
from prefect.workers.process import ProcessWorker
from pydantic import ValidationError

from obverse.errors import ObverseError, warn
from obverse.pipeline.workers.config import RECORDING, VARIABLE, DeploymentConfig, fetch_flows
from obverse.pipeline.workers.exchange import input_files, project_files, travels
from obverse.pipeline.workers.remote import Remote
from obverse.pipeline.workspace import resolve

FLOWS = Path("flows", "workers.py")
POOLS = ("cpu", "gpu")


def choose_remote(project: Path, given: str | None) -> str:
    """The remote's address: `given`, or else the default DVC remote of `project`.

    With neither, it is a folder inside the project, which serves workers on the same machine.
    """
    from dvc.config import Config

    config = Config(str(project / ".dvc"))
    default = config["remote"].get(config["core"].get("remote"), {}).get("url")
    url = given or default or str(project / ".obverse" / "remote")
    if urlsplit(url).password or urlsplit(url).query:
        raise ObverseError(
            "The remote's address will be stored, so it must contain no credentials."
        )
    return url if "://" in url else str((project / url).resolve())


def deploy(
    project: Path, remote: str, cron: str, timezone: str, gpu: bool, patience: float
) -> Iterator[str]:
    """Upload the project, create its work pools, and create or update its deployments.

    Args:
        project: The project's folder.
        remote: The remote's address, from `choose_remote`.
        cron: The schedule of the `nightly` deployment.
        timezone: The time zone of that schedule.
        gpu: Whether to send the stages that can use a GPU to a `gpu` pool.
        patience: The seconds with no heartbeat after which a stage counts as dead.

    Yields:
        Each deployment's name.
    """
    presets = sorted(path.stem for path in project.glob("presets/*.yaml"))
    inputs = {path for name in (None, *presets) for path in input_files(resolve(project, name)[0])}
    if not (project / FLOWS).exists():
        raise ObverseError(
            f"This project has no {FLOWS}. Copy it from one that `obverse init` makes."
        )
    try:
        nightly = DeploymentScheduleCreate(schedule=CronSchedule(cron=cron, timezone=timezone))
    except ValidationError as error:
        raise ObverseError(f"Wrong --cron or --timezone: {error.errors()[0]['msg']}") from error
    for path in sorted(path for path in inputs if not travels(path)):
        warn(f"{path} is outside the project, so every worker needs it at that path.")

    store = Remote(remote)
    archive = store.pack(project, project_files(project, list(inputs)))
    config = DeploymentConfig(
        remote=remote, project=archive, home=project, gpu=gpu, patience=patience
    )
    code = {"remote": remote, "archive": store.pack(project, project.glob("flows/*.py"))}
    shared: dict[str, Any] = {
        "pull_steps": [{f"{fetch_flows.__module__}.{fetch_flows.__name__}": code}],
        "job_variables": {"env": {VARIABLE: config.model_dump_json()}},
        "enforce_parameter_schema": True,
    }
    pools = POOLS[: 1 + gpu]
    deployments: list[tuple[str, str, str, dict[str, Any]]] = [
        ("pipeline", "nightly", "cpu", {"schedules": [nightly]}),
        *(("pipeline", name, "cpu", {"parameters": {"preset": name}}) for name in presets),
        *(("stage", pool, pool, {}) for pool in pools),
        ("late_record", "late", "cpu", {}),
    ]
    flows = runpy.run_path(str(project / FLOWS))
    try:
        with get_client(sync_client=True) as client:
            for pool in pools:
                _create_pool(client, pool)
            client.upsert_global_concurrency_limit_by_name(RECORDING, 1)
            for function, name, pool, options in deployments:
                flow = flows[function]
                client.create_deployment(
                    client.create_flow(flow),
                    name,
                    description=flow.description,
                    entrypoint=f"{FLOWS.as_posix()}:{function}",
                    work_pool_name=pool,
                    parameter_openapi_schema=flow.parameters.model_dump_for_openapi(),
                    **shared,
                    **options,
                )
                yield f"{flow.name}/{name}"
    except httpx.HTTPStatusError as error:
        raise ObverseError(
            f"Prefect refused with the status {error.response.status_code}. If that is 401, set "
            "PREFECT_API_AUTH_STRING."
        ) from error
    except httpx.TransportError as error:
        raise ObverseError("Prefect cannot be reached. Check PREFECT_API_URL.") from error


def _create_pool(client: Any, name: str) -> None:
    """Create a process pool. An existing pool is left alone, whatever its type."""
    template = ProcessWorker.get_default_base_job_template()
    try:
        client.create_work_pool(
            WorkPoolCreate(name=name, type="process", base_job_template=template)
        )
    except ObjectAlreadyExists:
        return
