"""DVC's graph, read and run one stage at a time."""

import os
import re
import runpy
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from obverse.errors import ObverseError

# DVC's own remarks on a stage, which say nothing that the flow does not.
_CHATTER = re.compile(
    r"$|> |Stage '|Data and pipelines|(Updating|Generating) lock|To (track|enable)|\t|Use `dvc push"
)


def read_graph(folder: Path, studies: Sequence[str]) -> dict[str, list[str]]:
    """The stages that these studies need, each with those it waits for, study after study."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(folder)) as repository:
            graph = repository.index.graph
            needs = {stage.name: [s.name for s in graph.successors(stage)] for stage in graph}
    except DvcException as error:
        raise ObverseError(f"DVC cannot read the project in {folder}: {error}") from error
    ordered: dict[str, list[str]] = {}

    def visit(name: str) -> None:
        for earlier in needs[name]:
            visit(earlier)
        ordered.setdefault(name, needs[name])

    for study in studies:
        for name in needs:
            if name.partition("@")[2] == study and not name.startswith("fetch@"):
                visit(name)
    for name in needs:
        if "@" not in name:
            ordered.setdefault(name, [earlier for earlier in needs[name] if earlier in ordered])
    return ordered


@contextmanager
def exclusive(project: Path, seconds: float) -> Iterator[None]:
    """One run of a project at a time. A second waits, for a bounded time."""
    lock = FileLock(project / ".obverse" / "run.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Another run is at work here. Waiting for up to {seconds:g} s.", file=sys.stderr)
        try:
            lock.acquire(timeout=seconds)
        except Timeout as error:
            raise ObverseError(
                "The other run has not finished. Try later, or raise --wait."
            ) from error
    try:
        yield
    finally:
        lock.release()


def run_stage(project: Path, folder: Path, name: str, show: Callable[[str], object]) -> bool:
    """Bring one stage up to date, and say whether that took any work."""
    command = ["--wait-for-lock", "repro", "--single-item", name]
    lines = _run(name, command, folder, {"OBVERSE_PROJECT": str(project)}, show)
    return any(line.startswith("Running stage") for line in lines)


def run_part(folder: Path, name: str, part: int, show: Callable[[str], object]) -> None:
    """Do one part of a stage, which leaves only a checkpoint for the whole stage to find."""
    script, _, study = name.partition("@")
    variables = {"OBVERSE_PROJECT": str(folder), "OBVERSE_PART": str(part)}
    _run(name, [f"tasks/{script}.py", study], folder, variables, show)


def _run(
    name: str,
    arguments: list[str],
    folder: Path,
    variables: dict[str, str],
    show: Callable[[str], object],
) -> list[str]:
    environment = os.environ | variables | {"PYTHONUNBUFFERED": "1"}
    lines = []
    with subprocess.Popen(
        [sys.executable, "-m", __name__, *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            for line in map(str.rstrip, process.stdout or ()):
                lines.append(line)
                if not _CHATTER.match(line):
                    show(line)
            code = process.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if code:
        raise ObverseError(f"The stage {name} failed; see above.")
    return lines


def _die_with_parent() -> None:
    """Standard input closes however the flow ends, even by SIGKILL. The stage must end with it."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, daemon=True).start()
    del sys.argv[0]
    if sys.argv[0].endswith(".py"):
        runpy.run_path(sys.argv[0], run_name="__main__")
    else:
        from dvc.cli import main

        sys.exit(main(sys.argv))
