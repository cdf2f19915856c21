"""Each kernel's speed, as a share of the best float32 matrix product on the same cores."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import median
from typing import Any

import torch

from benchmarks.timing import Records, interleave
from obverse.encoding.cores import on_each_core
from obverse.encoding.fast import kernels
from obverse.encoding.fast.attention import attention
from obverse.encoding.fast.linear import frozen_linear

_SIDE, _TOKENS, _WIDTH, _HEADS, _BATCHES = 1536, 512, 384, 12, 24
# Each kernel is repeated for as many operations, so that starting the threads costs each as little.
_OPERATIONS = _BATCHES * 2 * _TOKENS * 4 * _WIDTH**2
_PRECISIONS = ("float32", "fine_int16", "int16", "int8")


def encoder_operations(config: Mapping[str, Any], lengths: Sequence[int]) -> float:
    """The multiplications and additions of its linear layers and its attention."""
    width, inner = config["hidden_size"], config["intermediate_size"]
    linear = 2 * (4 * width * width + 2 * width * inner) * sum(lengths)
    return config["num_hidden_layers"] * (linear + 4 * width * sum(n * n for n in lengths))


def run() -> Records:
    """At the shapes of e5-small-v2. Integers can pass 100%, as more of them fit a register."""
    square, states = torch.randn(_SIDE, _SIDE), torch.randn(_TOKENS, _WIDTH)
    weight, projected = torch.randn(4 * _WIDTH, _WIDTH), torch.randn(_TOKENS, 3 * _WIDTH)
    work: dict[str, tuple[Callable[[], object], int]] = {}
    for precision in _PRECISIONS if kernels.available() else ("float32",):
        expand = frozen_linear(weight, torch.zeros(4 * _WIDTH), precision)
        contract = frozen_linear(weight.T.contiguous(), torch.zeros(_WIDTH), precision)
        size = 2 * _TOKENS * weight.numel()
        work[f"{precision} with GELU"] = partial(expand, states, gelu=True), size
        work[f"{precision} with residual"] = (
            partial(contract, expand(states), residual=states),
            size,
        )
    for length in (16, 32, 256):
        attend = attention(torch.full((_TOKENS // length,), length), _HEADS, states)
        work[f"attention, {length} tokens"] = (
            partial(attend, projected),
            4 * _TOKENS * length * _WIDTH,
        )

    def repeated(call: Callable[[], object], size: int) -> Callable[[int], object]:
        def batch(_: int) -> bool:
            return all(call() is not None for _ in range(_OPERATIONS // size // _BATCHES))

        return lambda _: all(on_each_core(batch, range(_BATCHES)))

    rivals = {name: repeated(call, size) for name, (call, size) in work.items()}
    plain = frozen_linear(weight, torch.zeros(4 * _WIDTH), "float32")
    bare = repeated(partial(plain, states), 2 * _TOKENS * weight.numel())
    runs = interleave({"torch": lambda _: (square @ square).numel(), "own": bare, **rivals}, 15)
    # torch's library does not reach the peak on every processor.
    best = {
        "torch": 2 * _SIDE**3 / min(runs["torch"].seconds),
        "own": _OPERATIONS / min(runs["own"].seconds),
    }
    peak = max(best.values())
    shares = {name: _OPERATIONS / median(runs[name].seconds) / peak for name in work}
    return {
        "kernels": {
            "peak_gflops": peak / 1e9,
            "torch_share": best["torch"] / peak,
            "share_of_peak": shares,
        }
    }
