"""How long the whole command `obverse cure` takes on 600 short rows, with its verdict."""

import csv
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cure_tasks import intents
from benchmarks.timing import Records, interleave
from obverse.spec import TrainSpec


def run(rounds: int = 3) -> Records:
    """The seconds from a cold process, for each choice of `--layers`."""
    task = intents(0, "test")
    with TemporaryDirectory() as scratch:
        with (rows := Path(scratch, "rows.csv")).open("w", encoding="utf-8", newline="") as file:
            labelled = zip(task.rows.texts, task.rows.labels, strict=True)
            csv.writer(file).writerows([("text", "label"), *labelled])

        def cure(layers: str, turn: int) -> None:
            out = Path(scratch, f"{layers}-{turn}")
            words = ["cure", task.model, rows, "--out", out, "--layers", layers]
            command = [sys.executable, "-m", "obverse", *words, *TrainSpec.of(**task.cures).words]
            done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
            if not out.exists():  # the exit code is the verdict's
                raise RuntimeError(done.stderr)

        rivals: dict[str, Callable[[int], None]] = {n: partial(cure, n) for n in ("last", "all")}
        runs = interleave(rivals, rounds)
    return {"cure_speed": {layers: found.summary for layers, found in runs.items()}}
