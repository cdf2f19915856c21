"""The pipeline as Prefect flows that run on work pools. `obverse deploy` registers them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

from prefect import flow, get_run_logger, task
from prefect.artifacts import create_link_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.concurrency.sync import concurrency
from prefect.deployments import run_deployment
from prefect.futures import wait
from prefect.runtime import flow_run
from prefect.states import Completed, State
from pydantic import Field

from obverse.hardware import Device
from obverse.network import redact
from obverse.pipeline.graph import read_graph, run_stage
from obverse.pipeline.record import record
from obverse.pipeline.tracking.environment import prepare_environment
from obverse.pipeline.workers.config import RECORDING, DeploymentConfig
from obverse.pipeline.workers.exchange import Exchange, Lock
from obverse.pipeline.workers.heartbeat import Dispatcher, beating, mark_silent_runs
from obverse.pipeline.workers.notifications import announce_move
from obverse.pipeline.workers.stages import Order, carry_out, pin_project, unpacked
from obverse.pipeline.workspace import edits_for, resolve
from obverse.research.kinds import Settings
from obverse.research.report.paper_tables import write_paper_files
from obverse.research.report.terminal import print_study


def say(line: str) -> None:
    """Write `line` to the run's log, with secrets masked."""
    get_run_logger().info("%s", redact(line))


@contextmanager
def alive(parent: str | None = None) -> Iterator[DeploymentConfig]:
    """Yield the deployment's configuration, and send heartbeats during the block.

    The process is terminated if the flow run whose id is `parent` ends first.
    """
    config = DeploymentConfig.read()
    prepare_environment(Path.cwd())
    with beating(str(flow_run.id), config.patience, parent):
        yield config


@flow(name="obverse-stage")
def stage(order: Order) -> None:
    """Run the stage in `order`. The pipeline submits this flow; do not start it by hand."""
    with alive(order.parent) as config:
        carry_out(config, Settings, order, say)


@task(cache_policy=NO_CACHE)
def delegate(
    config: DeploymentConfig,
    exchange: Exchange,
    dispatcher: Dispatcher,
    project: str,
    name: str,
    needs: list[str],
) -> State[Any]:
    """Have a work pool run one stage, with its parts in parallel, unless the run cache has it.

    Args:
        config: The deployment's configuration.
        exchange: This run's copy of the project, which receives the outputs.
        dispatcher: Submits and watches the workers' runs.
        project: The name of the archive from `pin_project`.
        name: The stage's name in DVC.
        needs: The stages that it depends on.
    """
    if exchange.restore(name):
        return Completed(name="Cached")
    key, uses_device = exchange.describe(name)
    deployment = f"{stage.name}/{'gpu' if uses_device and config.gpu else 'cpu'}"
    order = Order(
        parent=str(flow_run.id),
        project=project,
        fingerprint=exchange.fingerprint,
        stage=name,
        key=key,
        inputs=exchange.entries(needs),
    )

    def run(part: int | None) -> None:
        title = name if part is None else f"{name} part {part + 1}"
        dispatcher.run(deployment, title, {"order": order.model_dump() | {"part": part}}, say)

    if (parts := exchange.count_parts(name)) > 1:
        with ThreadPoolExecutor(parts) as threads:
            for part in [threads.submit(copy_context().run, run, i) for i in range(parts)]:
                part.result()
    run(None)
    exchange.collect(order.answer)
    return Completed()


@flow(name="obverse-workers")
def pipeline(
    preset: Annotated[str, Field(description="An overlay in presets/.")] = "default",
    studies: Annotated[list[str] | None, Field(description="Run only these studies.")] = None,
    seeds: Annotated[int | None, Field(ge=1, description="For every study that has seeds.")] = None,
    encoder: Annotated[str | None, Field(description="For the offsets studies.")] = None,
    device: Annotated[Device | None, Field(description="Where the workers compute.")] = None,
    edits: Annotated[list[str] | None, Field(description="KEY=VALUE, as for --set.")] = None,
) -> None:
    """Bring the studies up to date on the work pools, and record them in MLflow."""
    with alive() as config, unpacked(config, config.project) as folder:
        mark_silent_runs(config.patience)
        home = config.tracking_home(folder)
        unedited, _ = resolve(Settings, folder, preset)
        changes = [*edits_for(unedited, encoder, seeds, device), *(edits or ())]
        for study in studies or ():
            resolve(Settings, folder, preset, changes, study)
        settings, all_studies = resolve(Settings, folder, preset, changes)
        project = pin_project(config, folder, settings)
        exchange, dispatcher = Exchange(folder, config, Settings), Dispatcher(config.patience)
        exchange.fetch_run_cache()
        graph = {
            n: needs for n, needs in read_graph(folder, studies or all_studies).items() if "@" in n
        }
        futures: dict[str, Any] = {}
        try:
            for name, needs in graph.items():
                earlier = [futures[need] for need in needs if need in futures]
                named = delegate.with_options(name=name, task_run_name=name)
                arguments = config, exchange, dispatcher, project, name, needs
                futures[name] = named.submit(*arguments, wait_for=earlier, return_state=False)
            wait(list(futures.values()))
        except BaseException:
            dispatcher.stop()
            wait(list(futures.values()))  # each cancels its stage, and needs the folder until then
            raise
        for future in sorted(futures.values(), key=lambda one: not one.state.is_failed()):
            future.result()
        publish(config, folder, studies or all_studies)
        keep_records(config, exchange, home, project, studies or all_studies, list(graph))


@task(name="report", task_run_name="report", cache_policy=NO_CACHE)
def publish(config: DeploymentConfig, folder: Path, studies: list[str]) -> None:
    """Show the tables of `studies` on the run's page, and upload the report.

    The report is built in `folder`, and goes to the remote in `config`.
    """
    run_stage(folder, folder, "report", say)
    config.store.put(folder / "data" / "report.html", name := f"runs/{flow_run.id}/report.html")
    say(f"Report: {config.remote}/obverse/{name}")
    for study in studies:
        create_table_artifact(print_study(folder / "data" / "tables" / study), description=study)


@task(name="record", task_run_name="record", cache_policy=NO_CACHE)
def keep_records(
    config: DeploymentConfig,
    exchange: Exchange,
    home: Path,
    project: str,
    studies: list[str],
    stages: list[str],
) -> State[Any]:
    """Log to MLflow, one run at a time. If MLflow is down, schedule `late_record` to do it.

    Args:
        config: The deployment's configuration.
        exchange: The copy of the project that holds the outputs.
        home: The folder for `results/`, from `DeploymentConfig.tracking_home`.
        project: The name of the archive from `pin_project`.
        studies: The studies to record.
        stages: The stages whose outputs a later run would need.
    """
    data = exchange.folder / "data"
    with concurrency(RECORDING, strict=True, lease_duration=60):
        experiment, _, alerts = record(
            exchange.settings, home, data, studies, write_paper_files, say, exchange.folder
        )
    for study, alert in alerts.items():
        announce_move(study, alert, str(flow_run.id))
    for study in studies:
        if (table := home / "results" / f"{study}.csv").exists():  # a refused model has none
            config.store.put(table, f"runs/{flow_run.id}/{table.name}")
    if experiment is None:
        later = datetime.now(UTC) + timedelta(seconds=2 * config.patience)
        parameters = {"project": project, "studies": studies, "outputs": exchange.entries(stages)}
        deployment = f"{late_record.name}/late"
        run_deployment(
            deployment, parameters=parameters, scheduled_time=later, timeout=0, as_subflow=False
        )
        return Completed(name="Deferred", message="MLflow is down. A later run will log these.")
    create_link_artifact(
        config.experiment_link(experiment), "These runs in MLflow", description="MLflow"
    )
    return Completed()


@flow(name="obverse-record")
def late_record(project: str, studies: list[str], outputs: Lock) -> None:
    """Log a run that finished while MLflow was down. That run schedules this flow.

    Args:
        project: The name of that run's archive on the remote.
        studies: The studies to record.
        outputs: The `dvc.lock` entries of that run's stages.
    """
    with alive() as config, unpacked(config, project) as folder:
        exchange = Exchange(folder, config, Settings)
        exchange.receive(outputs)
        keep_records(
            config, exchange, config.tracking_home(folder), project, studies, list(outputs)
        )
