"""The optional C kernels for x86.

They are compiled from `_avx2.c` and `_avx512.c`. Keep those two names in this file: the pipeline
finds the C sources for its fingerprints through them.
"""

import ctypes
import importlib.util
from functools import cache

import torch
from torch import Tensor

PANEL = 16  # the kernels read weights in panels of this many output columns


@cache
def _library() -> ctypes.CDLL | None:
    found = importlib.util.find_spec("obverse.encoding._kernels")
    return ctypes.CDLL(found.origin) if found and torch.cpu._is_avx2_supported() else None


def available() -> bool:
    """Whether the kernels were compiled at installation and this processor can run them."""
    return _library() is not None


@cache
def instructions() -> str:
    """The widest instruction set that this processor has kernels for: `avx512` or `avx2`."""
    wide = torch.cpu._is_avx512_supported() and torch.cpu._is_vnni_supported()
    return "avx512" if wide else "avx2"


def call(name: str, arrays: tuple[Tensor | None, ...], *numbers: int) -> None:
    """Run a kernel in this thread, with the GIL released.

    Args:
        name: The C function, without the suffix of its instruction set.
        arrays: Its pointer arguments, as contiguous tensors. None is a null pointer.
        numbers: Its integer arguments.
    """
    pointers = (ctypes.c_void_p(None if array is None else array.data_ptr()) for array in arrays)
    if getattr(_library(), f"{name}_{instructions()}")(*pointers, *map(ctypes.c_int64, numbers)):
        raise MemoryError
