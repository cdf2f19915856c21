"""The pipeline as a Prefect flow, with one task for each DVC stage. `obverse run` calls it."""

from pathlib import Path
from typing import Any

from prefect import flow, get_client, get_run_logger, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.runtime import flow_run
from prefect.states import Completed, Crashed, State

from obverse.pipeline.graph import PREFLIGHT, outdated_stages, run_stage
from obverse.research.report.terminal import print_study


# DVC is the cache, so Prefect's is off.
@task(cache_policy=NO_CACHE)
def stage(project: Path, folder: Path, name: str, outdated: bool) -> State[Any]:
    """Run the DVC stage `name` of `project` in `folder`, if it may be `outdated`.

    One that is up to date ends as `Cached`.
    """
    logger = get_run_logger()

    def show(line: str) -> None:
        print(line, flush=True)
        logger.info("%s", line)

    ran = outdated and run_stage(project, folder, name, show)
    return Completed(name="Completed" if ran else "Cached")


def mark_dead_runs(project: Path) -> None:
    """Mark as crashed the other runs of `project` that Prefect still shows as running.

    This run holds the project's lock, so they must have died.
    """
    running = FlowRunFilter.model_validate({"state": {"type": {"any_": ["RUNNING"]}}})
    ours = FlowFilter.model_validate({"name": {"any_": [pipeline.name]}})
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_filter=ours, flow_run_filter=running):
            if str(run.id) != flow_run.id and run.parameters.get("project") == str(project):
                client.set_flow_run_state(run.id, Crashed(message="Its process died."), force=True)


@flow(name="obverse")
def pipeline(project: Path, folder: Path, graph: dict[str, list[str]]) -> Path:
    """Bring a `graph` of stages of `project` up to date in `folder`. Returns the report's path."""
    mark_dead_runs(project)
    done: dict[str, State[Any]] = {}
    outdated = set(graph)
    # One stage at a time: each of the long ones uses every core.
    for name, needs in graph.items():
        named = stage.with_options(name=name, task_run_name=name)
        earlier = [done[need] for need in needs]
        arguments = project, folder, name, name in outdated
        done[name] = named(*arguments, wait_for=earlier, return_state=True)
        if not done[name].is_completed():
            done[name].result()
        if name == PREFLIGHT:
            outdated = outdated_stages(folder, graph)
        if done[name].name == "Cached":
            print(f"Up to date: {name}", flush=True)
        if name.startswith("evaluate"):
            rows = print_study(folder / "data" / "tables" / name.partition("@")[2])
            create_table_artifact(rows, description=name)
    return folder / "data" / "report.html"
