"""A linear layer that multiplies in 16-bit integers, through the kernel in `_int16.c`."""

import ctypes
import importlib.util
from functools import cache

import torch
from torch import Tensor

LENGTH = 32767
PANEL = 16


@cache
def _kernel() -> ctypes.CDLL | None:
    found = importlib.util.find_spec("obverse.encoding._int16")
    if found is None or not torch.cpu._is_avx2_supported():
        return None
    library = ctypes.CDLL(found.origin)
    library.linear.argtypes = [ctypes.c_void_p] * 5 + [ctypes.c_int64] * 3
    return library


def available() -> bool:
    """Whether the kernel was compiled at installation and this processor can run it."""
    return _kernel() is not None


class Int16Linear:
    """`x @ weight.T + bias` for float32 matrices, about as exact as float16. Uses one thread."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.width, self.depth = weight.shape
        if self.width % PANEL or self.depth % PANEL:
            raise ValueError(f"Both sides of an int16 layer must be multiples of {PANEL}.")
        self.scales = weight.norm(dim=1).clamp_min(1e-15) / LENGTH
        rounded = (weight / self.scales[:, None]).round_().to(torch.int16)
        self.panels = rounded.view(-1, PANEL, self.depth // 2, 2).transpose(1, 2).contiguous()
        self.bias = bias.clone()

    def __call__(self, inputs: Tensor) -> Tensor:
        kernel = _kernel()
        assert kernel is not None
        inputs = inputs.float().contiguous().view(len(inputs), self.depth)
        out = torch.empty(len(inputs), self.width, dtype=torch.float32)
        arrays = (inputs, self.panels, self.scales, self.bias, out)
        if kernel.linear(*(a.data_ptr() for a in arrays), len(inputs), self.depth, self.width):
            raise MemoryError
        return out
