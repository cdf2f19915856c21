"""`obverse run` and `dvc repro` with nothing to do, beside the same commands of release 0.2.0.

Both have their default studies. This checkout is first brought up to date, as by `make run`.
"""

import io
import re
import shutil
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path

from benchmarks.data import ROOT, WORK
from benchmarks.timing import Records, compared, interleave, local_environment

_RELEASE = "bfb62f9"
_COMMANDS = {"idle_run": ("obverse", "run"), "idle_repro": ("dvc", "repro")}


def _stages_run(checkout: Path, *command: str) -> list[str]:
    """Run a command in a `checkout`, with that checkout's code."""
    done = subprocess.run(
        [sys.executable, "-m", *command],
        cwd=checkout,
        env=local_environment(checkout),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return re.findall(r"Running stage '(.+?)'", done.stdout)


def _release() -> Path:
    """A checkout of the release. It takes our outputs for its own, which spares computing them."""
    folder = WORK / _RELEASE
    if not (finished := folder / "finished").exists():
        archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
        shutil.copytree(ROOT / "data", folder / "data", dirs_exist_ok=True)
        _stages_run(folder, "dvc", "repro", "preflight")
        _stages_run(folder, "dvc", "commit", "--force")
        _stages_run(folder, "obverse", "run")
        finished.touch()
    return folder


def run(rounds: int = 3) -> Records:
    _stages_run(ROOT, "obverse", "run")
    checkouts, records = {"ours": ROOT, "release": _release()}, {}
    for name, command in _COMMANDS.items():
        runs = interleave(
            {side: partial(_round, folder, command) for side, folder in checkouts.items()}, rounds
        )
        stages = {stage for one in runs.values() for found in one.results for stage in found}
        idle = stages == {"preflight", "record"}
        quality = {"stages_run": sorted(stages)}
        records[name] = compared(runs["ours"], runs["release"], quality, idle)
    return records


def _round(checkout: Path, command: tuple[str, ...], _: int) -> list[str]:
    return _stages_run(checkout, *command)
