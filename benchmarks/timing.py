"""Rivals timed in turn, so that a busy moment of the machine slows them alike."""

import os
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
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
