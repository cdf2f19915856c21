"""DVC's graph, read and run one stage at a time."""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from obverse.errors import ObverseError
from obverse.network import redact
from obverse.pipeline.dvc_commands import dvc
from obverse.pipeline.settings import read_yaml
from obverse.pipeline.watchdog import watched

PREFLIGHT = "preflight"
"""The stage that writes the fingerprints, which tell DVC what has changed."""

# DVC's status lines. They are hidden, because the flow reports the same facts.
_DVC_NOISE = re.compile(
    r"$|> |Stage '|Data and pipelines|(Updating|Generating) lock|To (track|enable)|\t|Use `dvc push"
)
_DVC_FRAME = re.compile(r"Running stage|ERROR: failed to reproduce")
_LONGEST_CAUSE = 1000


def read_graph(folder: Path, studies: Sequence[str]) -> dict[str, list[str]]:
    """Map each stage that `studies` need to the stages it depends on, in the order to run them.

    `folder` is the DVC project to read.
    """
    needs: dict[str, list[str]] = {}
    declared = list(read_yaml(folder / "dvc.yaml").get("stages", ()))
    lines = [re.findall(r'"([^"]+)"', line) for line in dvc(folder, "dag", "--dot").splitlines()]

    def place(name: str) -> tuple[int, str]:
        kind = name.partition("@")[0]
        return declared.index(kind) if kind in declared else len(declared), name

    for name in sorted({name for names in lines for name in names}, key=place):
        needs[name] = sorted((edge[0] for edge in lines if edge[1:] == [name]), key=place)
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


def outdated_stages(folder: Path, graph: dict[str, list[str]]) -> set[str]:
    """The stages of a `graph` that may have work to do in `folder`, once `preflight` has run.

    They are those that DVC finds changed, and all that follow from them. One call answers for
    every stage, where asking each would start DVC once for each.
    """
    outdated = set(json.loads(dvc(folder, "--wait-for-lock", "status", "--json"))) - {PREFLIGHT}
    for name, needs in graph.items():
        if outdated.intersection(needs):
            outdated.add(name)
    return outdated


@contextmanager
def exclusive(project: Path, seconds: float) -> Iterator[None]:
    """Hold the lock of `project` for the block. If another run has it, wait up to `seconds`."""
    lock = FileLock(project / ".obverse" / "run.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Another run is using this project. Waiting up to {seconds:g} s.", file=sys.stderr)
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
    """Bring one stage up to date. Returns False if it already was.

    Args:
        project: The project's folder.
        folder: The folder that DVC works in: the project, or a work folder.
        name: The stage's name in DVC, such as `embed@imdb`.
        show: Receives each line of the stage's output.
    """
    command = ["dvc", "--wait-for-lock", "repro", "--single-item", name]
    lines = _run(name, command, folder, {"OBVERSE_PROJECT": str(project)}, show)
    return any(line.startswith("Running stage") for line in lines)


def run_part(folder: Path, name: str, part: int, show: Callable[[str], object]) -> None:
    """Run one part of a stage. It leaves only a checkpoint, which the whole stage later reads.

    Args:
        folder: The project's folder.
        name: The stage's name in DVC.
        part: The part's index.
        show: Receives each line of the stage's output.
    """
    script, _, study = name.partition("@")
    variables = {"OBVERSE_PROJECT": str(folder), "OBVERSE_PART": str(part)}
    _run(name, ["obverse", "stage", script, study], folder, variables, show)


def _run(
    name: str,
    arguments: list[str],
    folder: Path,
    variables: dict[str, str],
    show: Callable[[str], object],
) -> list[str]:
    environment = os.environ | watched() | variables | {"PYTHONUNBUFFERED": "1"}
    lines = []
    with subprocess.Popen(
        [sys.executable, "-m", *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            for line in map(str.rstrip, process.stdout or ()):
                lines.append(line)
                if not _DVC_NOISE.match(line):
                    show(line)
            code = process.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if code:
        raise ObverseError(f"The stage {name} failed: {_cause(lines, code)}")
    return lines


def _cause(lines: list[str], code: int) -> str:
    """A failed stage's own last words, for the state of its run."""
    own = [line for line in lines if not _DVC_NOISE.match(line) and not _DVC_FRAME.match(line)]
    errors = [at for at, line in enumerate(own) if line.startswith("Error: ")]
    said = (
        [own[errors[-1]].removeprefix("Error: "), *own[errors[-1] + 1 :][-1:]]
        if errors
        else own[-1:]
    )
    return redact(" ".join(said) or f"it ended with the status {code}.")[:_LONGEST_CAUSE]
