"""Time and memory of `audit` and `train` with 100,000 production rows, from a cold cache."""

import csv
import os
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import data
from benchmarks.timing import Record, Records, cold_cache
from obverse.research.corpora.shifted import crisis

_ROWS, _LABELLED = 100_000, 64


def _write_rows() -> None:
    """The study `crisis`, in the current folder. Its tweets recur, each time with a new number."""
    rows = crisis(data.source, "test")
    rows.training.write_csv("train.csv")
    shifted = rows.shifted.rows()
    with Path("log.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for number in range(_ROWS):
            text, label = shifted[number % len(shifted)]
            writer.writerow([number, f"{text} {number}", label if number < _LABELLED else ""])


def _measure(arguments: str) -> Record:
    command = [sys.executable, "-m", "obverse", *arguments.split()]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    with cold_cache():
        start = time.perf_counter()
        process = os.posix_spawn(command[0], command, os.environ, file_actions=quiet)
        _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit(f"obverse {arguments} failed.")
    return {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_gb": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
    }


def run() -> Records:
    with TemporaryDirectory() as folder, chdir(folder):
        _write_rows()
        record = {
            "rows": _ROWS,
            "train": _measure("train train.csv --production log.csv --out model"),
            "audit": _measure("audit model train.csv --production log.csv --to-label next.csv"),
        }
    return {"production_scale": record}
