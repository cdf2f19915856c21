"""The two ends of a stage that runs on another machine."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel
from ruamel.yaml import YAML

from obverse.errors import ObverseError
from obverse.pipeline.graph import run_part, run_stage
from obverse.pipeline.workers.config import DeploymentConfig
from obverse.pipeline.workers.exchange import Exchange, Lock, input_files, project_files
from obverse.pipeline.workspace import resolve
from obverse.settings import Settings


class Order(BaseModel):
    """One stage, or one part of it. `key` stands for all that it reads, and `inputs` lists that."""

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


def count_parts(settings: Settings, stage: str) -> int:
    """Encoding is split by encoder, and neural training by encoder and seed."""
    kind, _, name = stage.partition("@")
    if kind == "embed":
        return len(settings.studies.offsets[name].encoders)
    if kind not in ("diffusion", "classifier_dual"):
        return 1
    study = settings.studies.diffusion[name]
    return study.seeds * (1 if kind == "diffusion" else len(study.encoders))


@contextmanager
def unpacked(site: DeploymentConfig, project: str) -> Iterator[Path]:
    """A copy of the project for the block. DVC's run cache needs it to be the current folder."""
    with TemporaryDirectory(prefix="project-", dir=Path.cwd()) as folder, chdir(folder):
        site.store.unpack(project, Path(folder))
        yield Path(folder)


def pin_project(
    site: DeploymentConfig, folder: Path, preset: str, edits: Sequence[str]
) -> tuple[str, list[str]]:
    """Fix a run's parameters and input files, so that all its stages see the same.

    Returns the archive's name, and the studies to run.
    """
    settings, studies = resolve(folder, preset, edits)
    inputs = input_files(settings)
    for name in set(site.store.names("inputs")) & {path.as_posix() for path in inputs}:
        site.store.get(f"inputs/{name}", folder / name)
    YAML().dump(settings.model_dump(exclude_unset=True), folder / "params.yaml")
    return site.store.pack(folder, project_files(folder, inputs)), studies


def carry_out(site: DeploymentConfig, order: Order, show: Callable[[str], object]) -> None:
    """Run the order from its last checkpoint, and leave what it makes on the remote."""
    store, kept = site.store, f"checkpoints/{order.key}"
    own = "whole" if order.part is None else str(order.part)
    with unpacked(site, order.project) as folder:
        exchange, checkpoints = Exchange(folder, site.remote), folder / ".obverse" / "checkpoints"
        if exchange.fingerprint != order.fingerprint:
            raise ObverseError(
                "This worker has another version of Obverse, or of a file outside the project, "
                "than the worker that started the run. Install the same on all."
            )
        exchange.receive(order.inputs)
        for name in store.names(kept):
            part, _, path = name.partition("/")
            if part == own or (order.part is None and path.endswith(".zip")):
                store.get(f"{kept}/{name}", checkpoints / path)
        with store.mirror(checkpoints, f"{kept}/{own}"):
            if order.part is not None:
                run_part(folder, order.stage, order.part, show)
                return
            run_stage(folder, folder, order.stage, show)
        (answer := folder / "answer.json").write_text(json.dumps(exchange.send(order.stage)))
        store.put(answer, order.answer)
        store.remove(kept)


def collect(site: DeploymentConfig, order: Order, exchange: Exchange) -> None:
    """Bring in what a worker made."""
    site.store.get(order.answer, answer := exchange.folder / ".obverse" / f"{order.key}.json")
    exchange.receive(json.loads(answer.read_bytes()))
