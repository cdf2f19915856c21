"""Running a stage on another machine: what the parent run does, and what the worker does."""

from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel
from ruamel.yaml import YAML

from obverse.errors import ObverseError
from obverse.pipeline.graph import run_part, run_stage
from obverse.pipeline.settings import ProjectSettings
from obverse.pipeline.workers.config import DeploymentConfig
from obverse.pipeline.workers.exchange import Exchange, Lock, input_files, project_files


class Order(BaseModel):
    """A request to a worker to run one stage, or one part of it.

    Attributes:
        parent: The id of the flow run that sends it.
        project: The hash that names the project's archive on the remote.
        fingerprint: The parent's hash of the code and the users' files. The worker's must match.
        stage: The stage's name in DVC.
        key: A hash of everything that the stage reads.
        inputs: The `dvc.lock` entries of the stages that it depends on.
        part: The index of the part to run, or None for the whole stage.
    """

    parent: str
    project: str
    fingerprint: str
    stage: str
    key: str
    inputs: Lock
    part: int | None = None

    @property
    def answer(self) -> str:
        """Where the worker leaves the stage's entry for `dvc.lock`."""
        return f"runs/{self.parent}/stages/{self.key}.json"


@contextmanager
def unpacked(config: DeploymentConfig, project: str) -> Iterator[Path]:
    """Unpack the archive `project` into a temporary folder, and yield that folder.

    It is the current folder during the block. The deployment's `config` names the remote.
    """
    with TemporaryDirectory(prefix="project-", dir=Path.cwd()) as folder, chdir(folder):
        config.store.unpack(project, Path(folder))
        yield Path(folder)


def pin_project(config: DeploymentConfig, folder: Path, settings: ProjectSettings) -> str:
    """Freeze a run's parameters and input files in an archive, so that all its stages agree.

    Args:
        config: The deployment's configuration.
        folder: The run's copy of the project.
        settings: The run's parameters.

    Returns:
        The archive's name.
    """
    inputs = {path.as_posix() for path in input_files(settings)}
    for name in set(config.store.names("inputs")) & inputs:
        config.store.get(f"inputs/{name}", folder / name)
    YAML().dump(settings.model_dump(exclude_unset=True), folder / "params.yaml")
    return config.store.pack(folder, project_files(folder, settings))


def carry_out(
    config: DeploymentConfig,
    schema: type[ProjectSettings],
    order: Order,
    show: Callable[[str], object],
) -> None:
    """On a worker, run an order from its last checkpoint, and upload what it makes.

    Args:
        config: The deployment's configuration.
        schema: The class of `params.yaml`, which names the kinds of study.
        order: What to run.
        show: Receives each line of the stage's output.
    """
    store, remote_checkpoints = config.store, f"checkpoints/{order.key}"
    own_part = "whole" if order.part is None else str(order.part)
    with unpacked(config, order.project) as folder:
        exchange = Exchange(folder, config, schema)
        checkpoints = folder / ".obverse" / "checkpoints"
        if exchange.fingerprint != order.fingerprint:
            raise ObverseError(
                "This worker has another version of Obverse, or of a file outside the project, "
                "than the worker that started the run. Use the same versions on every worker."
            )
        exchange.receive(order.inputs)
        for name in store.names(remote_checkpoints):
            part, _, path = name.partition("/")
            if part == own_part or (order.part is None and path.endswith(".zip")):
                store.get(f"{remote_checkpoints}/{name}", checkpoints / path)
        with store.mirror(checkpoints, f"{remote_checkpoints}/{own_part}"):
            if order.part is not None:
                run_part(folder, order.stage, order.part, show)
                return
            run_stage(folder, folder, order.stage, show)
        exchange.send(order.stage, order.answer)
        store.remove(remote_checkpoints)
