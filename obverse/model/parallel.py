"""Fitting several heads at once: whole fits keep the cores busier than shares of a product do."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from obverse.encoding.cores import core_count, on_each_core
from obverse.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_BYTES_AT_WORK = 300_000_000  # of vectors. Each fit holds two or three copies of them.
_THREAD = threading.local()


def fit_side_by_side(
    fit: Callable[[Item], Result], items: Sequence[Item], size: int, title: str, unit: str
) -> list[Result]:
    """The result of each fit, with a progress bar. Within such a fit, others run in turn.

    Args:
        fit: Fits one item.
        items: The folds or the questions.
        size: The bytes of the vectors that each fit reads.
        title: The bar's title.
        unit: What it calls the items.
    """
    if len(items) < 2 or getattr(_THREAD, "is_fitting", False):
        return list(map(fit, items))

    def work(item: Item) -> Result:
        _THREAD.is_fitting = True
        return fit(item)

    cores, results = core_count(), []
    at_once = max(1, min(len(items), cores, _MOST_BYTES_AT_WORK // size))
    with progress(title, len(items), unit) as counter, _blas().limit(limits=cores // at_once):
        for result in on_each_core(work, items, at_once):
            results.append(result)
            counter.update()
    return results


def threads_of_fit() -> int:
    """How many threads a fit that starts now may use: as many as NumPy's products do."""
    return min((library["num_threads"] for library in _blas().info()), default=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
