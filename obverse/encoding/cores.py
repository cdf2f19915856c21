"""Sharing batches of work among the CPU's cores."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")
_LEAST_BUDGET = 48


def core_count() -> int:
    """torch's number of threads. If torch is not loaded, the number that it would choose."""
    if from_torch := getattr(sys.modules.get("torch"), "get_num_threads", None):
        return int(from_torch())
    if (wanted := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(wanted):
        return int(wanted)
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else sys.maxsize
    return min(allowed, psutil.cpu_count(logical=False) or 1)


def on_each_core(
    work: Callable[[Batch], Result], batches: Iterable[Batch], threads: int | None = None
) -> Iterator[Result]:
    """Run one batch on each core, which is faster than splitting each matrix product among them.

    Args:
        work: The function to apply. torch uses one thread within it.
        batches: Its inputs. The results come in the same order.
        threads: How many batches run at once. By default, `core_count()`.
    """
    cores = core_count()
    set_threads = getattr(sys.modules.get("torch"), "set_num_threads", lambda _: None)
    pool = ThreadPoolExecutor(threads or cores, initializer=set_threads, initargs=(1,))
    try:
        yield from pool.map(work, batches)
    finally:
        pool.shutdown(cancel_futures=True)
        set_threads(cores)


def shared_budget(lengths: Sequence[int], budget: int) -> int:
    """The tokens in a batch, lowered for a small job so that each core gets about two batches.

    Args:
        lengths: The number of tokens in each text.
        budget: The usual number of tokens in a batch.
    """
    return min(budget, max(_LEAST_BUDGET, sum(lengths) // (2 * core_count())))
