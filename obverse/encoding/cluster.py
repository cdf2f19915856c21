"""Encoding spread over a Dask cluster. The vectors come back to this machine's cache."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.backends import Backend, load_backend
from obverse.encoding.cache import Input
from obverse.encoding.catalogue import EncoderSpec, locate
from obverse.errors import ObverseError
from obverse.extras import require
from obverse.hardware import choose_device

_BATCHES_PER_TASK = 8
_PENDING_TASKS_PER_THREAD = 2
_SECONDS_TO_CONNECT = 10


@lru_cache(maxsize=1)
def _backend(spec: EncoderSpec, precision: str) -> Backend:
    return load_backend(*locate(spec), precision, choose_device())


def _encode(spec: EncoderSpec, precision: str, batches: list[Sequence[Input]]) -> list[Any]:
    return list(_backend(spec, precision).run(batches))


def run_on_cluster(
    address: str, spec: EncoderSpec, precision: str, batches: Iterable[Sequence[Input]]
) -> Iterator[NDArray[np.float32]]:
    """The vectors of each batch, in order. Only a few tasks are submitted ahead, to bound memory.

    Args:
        address: The Dask scheduler's address.
        spec: The encoder, which each worker loads for itself.
        precision: The number format, which is not `auto`.
        batches: The texts, in batches.
    """
    require("The Dask cluster that OBVERSE_DASK names", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ObverseError(
            f"Cannot use the Dask cluster that OBVERSE_DASK names ({error}). It needs a running "
            "scheduler."
        ) from error
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise ObverseError("The Dask cluster that OBVERSE_DASK names has no worker.")
        remaining, waiting = iter(batches), deque[Any]()
        while group := list(islice(remaining, _BATCHES_PER_TASK)):
            waiting.append(client.submit(_encode, spec, precision, group, pure=False))
            if len(waiting) > _PENDING_TASKS_PER_THREAD * threads:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
