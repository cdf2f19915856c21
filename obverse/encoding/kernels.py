"""The optional C kernels for x86.

They are compiled from `_avx2.c` and `_avx512.c`. The pipeline finds the sources of its fingerprints
through those two names.
"""

import ctypes
import importlib.util
from functools import cache

import torch
from torch import Tensor

PANEL = 16


@cache
def _library() -> ctypes.CDLL | None:
    found = importlib.util.find_spec("obverse.encoding._kernels")
    return ctypes.CDLL(found.origin) if found and torch.cpu._is_avx2_supported() else None


def available() -> bool:
    """Whether they were compiled at installation and this processor can run them."""
    return _library() is not None


@cache
def instructions() -> str:
    """The widest vectors that this processor has."""
    wide = torch.cpu._is_avx512_supported() and torch.cpu._is_vnni_supported()
    return "avx512" if wide else "avx2"


def call(name: str, arrays: tuple[Tensor | None, ...], *numbers: int) -> None:
    """Run a kernel on contiguous arrays, in this thread, while other threads go on."""
    pointers = (ctypes.c_void_p(None if array is None else array.data_ptr()) for array in arrays)
    if getattr(_library(), f"{name}_{instructions()}")(*pointers, *map(ctypes.c_int64, numbers)):
        raise MemoryError
