"""Sharing batches of work among the CPU's cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Batch = TypeVar("Batch")
Result = TypeVar("Result")
_LEAST_BUDGET = 48


def on_each_core(
    work: Callable[[Batch], Result], batches: Iterable[Batch], threads: int | None = None
) -> Iterator[Result]:
    """One batch on each core, which wastes less than sharing every product among them."""
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads or cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield from pool.map(work, batches)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def shared_budget(lengths: Sequence[int], budget: int) -> int:
    """A smaller budget where this one would leave a core with no batch, or with a late one."""
    return min(budget, max(_LEAST_BUDGET, sum(lengths) // (2 * torch.get_num_threads())))
