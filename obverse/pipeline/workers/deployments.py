"""Registering a project with a Prefect server, for `obverse deploy`."""

import re
import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from prefect import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.workers.process import ProcessWorker
from pydantic import ValidationError

from obverse.errors import ObverseError, warn
from obverse.network import without_password
from obverse.pipeline.dvc_commands import dvc_settings
from obverse.pipeline.settings import ProjectSettings
from obverse.pipeline.template import template_folder
from obverse.pipeline.workers.config import RECORDING, VARIABLE, DeploymentConfig, copy_flows
from obverse.pipeline.workers.exchange import input_files, project_files, travels
from obverse.pipeline.workers.notifications import set_notifications
from obverse.pipeline.workers.remote import Remote
from obverse.pipeline.workspace import resolve

FLOWS = Path("flows", "workers.py")
POOLS = ("cpu", "gpu")

_USUAL_CRON = "0 2 * * *"
_SECRET = re.compile(r"secret|password|passphrase|token|connection_string|_key$|access_key")


def choose_remote(project: Path, given: str | None) -> str:
    """The remote's address: `given`, or else the default DVC remote of `project`.

    With neither, it is a folder inside the project, which serves workers on the same machine.
    """
    settings = dvc_settings(project)
    default = settings.get(f"remote.{settings.get('core.remote')}.url")
    url = given or default or str(project / ".obverse" / "remote")
    if urlsplit(url).password or urlsplit(url).query:
        raise ObverseError(
            "The remote's address will be stored, so it must contain no credentials."
        )
    return url if "://" in url else str((project / url).resolve())


def options_of(project: Path, remote: str) -> dict[str, str]:
    """The other settings of the `remote` at this address, as DVC has them in `project`."""
    settings = dvc_settings(project)
    names = [key.removesuffix("url") for key, url in settings.items() if url == remote]
    default = f"remote.{settings.get('core.remote')}."
    prefix = default if default in names else next(iter(names), None)
    own = {key: value for key, value in settings.items() if prefix and key.startswith(prefix)}
    return {key.rpartition(".")[2]: value for key, value in own.items() if key != f"{prefix}url"}


def without_secrets(options: dict[str, str]) -> dict[str, str]:
    """The remote's `options` that a deployment may hold. The others are named in a warning."""
    secret = [
        k for k, value in options.items() if _SECRET.search(k) or without_password(value) != value
    ]
    if secret:
        warn(
            f"the remote's {', '.join(secret)} is not deployed. Give each worker its credentials "
            "in the environment, as in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return {key: value for key, value in options.items() if key not in secret}


def deploy(
    schema: type[ProjectSettings],
    project: Path,
    remote: str,
    cron: str | None,
    timezone: str | None,
    gpu: bool,
    patience: float,
    notify: str | None,
) -> Iterator[str]:
    """Upload the project, create its work pools, and create or update its deployments.

    Args:
        schema: The class of `params.yaml`, which names the kinds of study.
        project: The project's folder.
        remote: The remote's address, from `choose_remote`.
        cron: The schedule of the `nightly` deployment. With None, it keeps the one that it has.
        timezone: The time zone of that schedule, likewise.
        gpu: Whether to send the stages that can use a GPU to a `gpu` pool.
        patience: The seconds with no heartbeat after which a stage counts as dead.
        notify: A webhook to call when a run fails or production moves. With None, an earlier one
            stays.

    Yields:
        Each deployment's name.
    """
    presets = sorted(path.stem for path in project.glob("presets/*.yaml"))
    every = [resolve(schema, project, name)[0] for name in (None, *presets)]
    inputs = {path for one in every for path in input_files(one)}
    _schedule(cron or _USUAL_CRON, timezone)  # a mistake is reported before any upload
    for path in sorted(path for path in inputs if not travels(path)):
        warn(f"{path} is outside the project, so every worker needs it at that path.")

    options = options_of(project, remote)
    archive = Remote(remote, options).pack(project, project_files(project, *every))
    config = DeploymentConfig(
        remote=remote,
        project=archive,
        home=project,
        gpu=gpu,
        patience=patience,
        options=without_secrets(options),
    )
    shared: dict[str, Any] = {
        "pull_steps": [{f"{copy_flows.__module__}.{copy_flows.__name__}": {}}],
        "job_variables": {"env": {VARIABLE: config.model_dump_json()}},
        "enforce_parameter_schema": True,
    }
    pools = POOLS[: 1 + gpu]
    deployments: list[tuple[str, str, str, dict[str, Any]]] = [
        ("pipeline", "nightly", "cpu", {}),
        *(("pipeline", name, "cpu", {"parameters": {"preset": name}}) for name in presets),
        *(("stage", pool, pool, {}) for pool in pools),
        ("late_record", "late", "cpu", {}),
    ]
    flows = runpy.run_path(str(template_folder() / FLOWS))
    try:
        with get_client(sync_client=True) as client:
            for pool in pools:
                _create_pool(client, pool)
            client.upsert_global_concurrency_limit_by_name(RECORDING, 1)
            for function, name, pool, own in deployments:
                flow = flows[function]
                schedules, paused = _kept(client, f"{flow.name}/{name}")
                if name == "nightly":
                    schedules = _nightly(schedules, cron, timezone)
                client.create_deployment(
                    client.create_flow(flow),
                    name,
                    description=flow.description,
                    entrypoint=f"{FLOWS.as_posix()}:{function}",
                    work_pool_name=pool,
                    parameter_openapi_schema=flow.parameters.model_dump_for_openapi(),
                    **shared,
                    schedules=schedules or [],
                    paused=paused,
                    **own,
                )
                yield f"{flow.name}/{name}"
            if notify:
                set_notifications(client, flows["pipeline"].name, notify)
    except httpx.HTTPStatusError as error:
        raise ObverseError(
            f"Prefect refused with the status {error.response.status_code}. If that is 401, set "
            "PREFECT_API_AUTH_STRING."
        ) from error
    except httpx.TransportError as error:
        raise ObverseError("Prefect cannot be reached. Check PREFECT_API_URL.") from error


def _schedule(cron: str, timezone: str | None) -> DeploymentScheduleCreate:
    try:
        return DeploymentScheduleCreate(
            schedule=CronSchedule(cron=cron, timezone=timezone or "UTC")
        )
    except ValidationError as error:
        raise ObverseError(f"Wrong --cron or --timezone: {error.errors()[0]['msg']}") from error


def _kept(client: Any, name: str) -> tuple[list[DeploymentScheduleCreate] | None, bool]:
    """A deployment's schedules, or None if it is new, and whether it is paused."""
    try:
        found = client.read_deployment_by_name(name)
    except ObjectNotFound:
        return None, False
    kept = {"schedule", "active", "parameters", "slug"}
    schedules = [
        DeploymentScheduleCreate(**one.model_dump(include=kept)) for one in found.schedules
    ]
    return schedules, found.paused


def _nightly(
    present: list[DeploymentScheduleCreate] | None, cron: str | None, timezone: str | None
) -> list[DeploymentScheduleCreate]:
    """The `present` schedules, unless a `cron` or a `timezone` is given. The other then stays."""
    if present is not None and not (cron or timezone):
        return present
    old = present[0].schedule if present else None
    cron = cron or getattr(old, "cron", None) or _USUAL_CRON
    return [_schedule(cron, timezone or getattr(old, "timezone", None))]


def _create_pool(client: Any, name: str) -> None:
    """Create a process pool. An existing pool is left alone, whatever its type."""
    template = ProcessWorker.get_default_base_job_template()
    try:
        client.create_work_pool(
            WorkPoolCreate(name=name, type="process", base_job_template=template)
        )
    except ObjectAlreadyExists:
        return
