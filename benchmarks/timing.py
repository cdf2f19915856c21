"""Rivals timed in turn, so that a busy moment of the machine slows them alike."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Record = dict[str, Any]
Records = dict[str, Record]


@dataclass
class Runs:
    """The time and the result of each round."""

    seconds: list[float] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def summary(self) -> Record:
        times = self.seconds
        return {"median": self.median, "min": min(times), "max": max(times), "runs": len(times)}


def interleave(rivals: Mapping[str, Callable[[int], Any]], rounds: int) -> dict[str, Runs]:
    """Call each with the round's number. Every other round goes backwards."""
    runs = {name: Runs() for name in rivals}
    for turn in range(rounds):
        for name in list(rivals)[:: -1 if turn % 2 else 1]:
            start = time.perf_counter()
            runs[name].results.append(rivals[name](turn))
            runs[name].seconds.append(time.perf_counter() - start)
    return runs


def compared(ours: Runs, peer: Runs, quality: Record, equal: bool, /, **details: Any) -> Record:
    """An entry of `benchmarks.json`. `ratio` is the median of the rounds' own ratios."""
    ratios = [theirs / own for own, theirs in zip(ours.seconds, peer.seconds, strict=True)]
    return {
        "ratio": statistics.median(ratios),
        "ratio_range": [min(ratios), max(ratios)],
        "quality": quality,
        "equal_quality": bool(equal),
        "seconds": {"ours": ours.summary, "peer": peer.summary},
        **details,
    }


@contextmanager
def cold_cache() -> Iterator[str]:
    """No vector is cached, for encoders that are made here and for child processes."""
    before = os.environ.get("OBVERSE_CACHE", "")
    with TemporaryDirectory() as folder:
        os.environ["OBVERSE_CACHE"] = folder
        try:
            yield folder
        finally:
            os.environ["OBVERSE_CACHE"] = before


def measured(arguments: str, output: str = os.devnull) -> Record:
    """The times and the peak memory of one `obverse` command, with no vector cached.

    Args:
        arguments: What follows `obverse`.
        output: The file that gets its standard output.
    """
    command = [sys.executable, "-m", "obverse", *arguments.split()]
    to_file = [(os.POSIX_SPAWN_OPEN, 1, output, os.O_WRONLY | os.O_CREAT, 0o600)]
    with cold_cache():
        start = time.perf_counter()
        process = os.posix_spawn(command[0], command, os.environ, file_actions=to_file)
        _, status, usage = os.wait4(process, 0)
        seconds = time.perf_counter() - start
    has_verdict = command[3] in ("compare", "cure")
    if os.waitstatus_to_exitcode(status) not in (0, int(has_verdict)):
        sys.exit(f"obverse {arguments} failed.")
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_gb": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
    }


def local_environment(checkout: Path) -> dict[str, str]:
    """The variables under which a pipeline runs the code of this `checkout`, and uses no server."""
    dropped = {"MLFLOW_TRACKING_URI", "PREFECT_API_URL", "PREFECT_HOME", "OBVERSE_DASK"}
    dropped.add("PYTHONDONTWRITEBYTECODE")  # or each stage would compile Obverse anew
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    return kept | {"PATH": path, "PYTHONPATH": str(checkout)}
