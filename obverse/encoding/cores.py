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
    """Run one batch on each core, which is faster than splitting each matrix product among them.

    Args:
        work: The function to apply. torch uses one thread within it.
        batches: Its inputs. The results come in the same order.
        threads: How many batches run at once. By default, torch's number of threads.
    """
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads or cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield from pool.map(work, batches)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def shared_budget(lengths: Sequence[int], budget: int) -> int:
    """The tokens in a batch, lowered for a small job so that each core gets about two batches.

    Args:
        lengths: The number of tokens in each text.
        budget: The usual number of tokens in a batch.
    """
    return min(budget, max(_LEAST_BUDGET, sum(lengths) // (2 * torch.get_num_threads())))
