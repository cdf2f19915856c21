"""The commands that work with a team's servers and machines."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option

from obverse.cli.options import AsJson, print_json
from obverse.errors import ObverseError


def deploy(
    context: Context,
    remote: Annotated[
        str | None,
        Option(metavar="URL", help="A shared folder or s3://… By default, the DVC remote."),
    ] = None,
    cron: Annotated[
        str,
        Option(metavar="SCHEDULE", help="When to retrain. Left out, a deployed schedule stays."),
    ] = "0 2 * * *",
    timezone: Annotated[str, Option(metavar="NAME", help="Of the schedule.")] = "UTC",
    gpu: Annotated[bool, Option(help="Send the stages that can use a GPU to a gpu pool.")] = True,
    patience: Annotated[
        float, Option(min=5, metavar="SECONDS", help="How long a stage may miss its heartbeat.")
    ] = 120,
    notify: Annotated[
        str | None,
        Option(
            metavar="URL", help="A webhook to call when a run fails or production moves, or none."
        ),
    ] = None,
) -> None:
    """Register the project in this folder with Prefect: a nightly run, and each preset."""
    from obverse.pipeline.tracking.environment import prepare_environment
    from obverse.pipeline.upgrade import upgrade_if_unedited
    from obverse.pipeline.workspace import resolve
    from obverse.research.kinds import Settings

    upgrade_if_unedited(project := Path.cwd())
    resolve(Settings, project)
    prepare_environment(project)

    from obverse.pipeline.workers import deployments

    def given(name: str, value: str) -> str | None:
        source = context.get_parameter_source(name)
        return None if source and source.name == "DEFAULT" else value

    schedule = given("cron", cron), given("timezone", timezone)
    url = deployments.choose_remote(project, remote)
    for name in deployments.deploy(Settings, project, url, *schedule, gpu, patience, notify):
        print(f"Deployed {name}")
    pools = " and ".join(f"`obverse worker {pool}`" for pool in deployments.POOLS[: 1 + gpu])
    print(f"The remote is {url}. Runs start once {pools} are at work.")


def worker(
    pool: Annotated[Literal["cpu", "gpu"], Argument(help="The work pool.")],
    limit: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Runs at once: by default 1 for gpu, and any for cpu."),
    ] = None,
    health_check: Annotated[
        bool, Option("--health-check", help="Answer at /health on port 8080.")
    ] = False,
) -> None:
    """Take runs from a work pool, until stopped."""
    from obverse.pipeline.tracking.environment import prepare_environment

    if not os.environ.get("PREFECT_API_URL"):
        raise ObverseError("Set PREFECT_API_URL, as in http://127.0.0.1:4200/api for `obverse ui`.")
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "INFO")
    os.environ.setdefault("PREFECT_WORKER_QUERY_SECONDS", "2")
    prepare_environment(Path.cwd())
    command = [sys.executable, "-m", "prefect", "worker", "start", "--type=process", "--pool", pool]
    command += ["--limit", str(limit or 1)] if limit or pool == "gpu" else []
    command += ["--with-healthcheck"] if health_check else []
    os.execv(sys.executable, command)


def rollback(
    name: Annotated[str, Argument(help="The registered model, named after its study.")] = "model",
) -> None:
    """Give the alias `champion` back to the model that held it before."""
    from obverse.pipeline.publishing import publish_champion
    from obverse.pipeline.tracking.champion import ALIAS, roll_back
    from obverse.pipeline.tracking.failures import TrackingUnavailable
    from obverse.pipeline.tracking.store import connect
    from obverse.pipeline.workspace import resolve
    from obverse.research.kinds import Settings

    if not os.environ.get("MLFLOW_TRACKING_URI"):
        resolve(Settings, Path.cwd())
    try:
        with connect(Path.cwd()) as tracker:
            print(f"Version {roll_back(tracker, name)} is the {ALIAS} of {name} again.")
            if Path("dvc.yaml").exists():
                publish_champion(tracker, name, Path.cwd())
    except TrackingUnavailable as error:
        raise ObverseError(str(error)) from error


def doctor(as_json: AsJson = False) -> None:
    """Print what a bug report needs: versions, hardware, caches and servers. It holds no secret."""
    from obverse.pipeline.diagnosis import diagnose

    facts = diagnose(Path.cwd())
    if as_json:
        print_json(facts)
        return
    for section, entries in facts.items():
        print(section.capitalize(), *(f"  {k}: {value}" for k, value in entries.items()), sep="\n")
