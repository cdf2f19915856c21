"""The optional C kernels for x86.

They are compiled from `_avx2.c` and `_avx512.c`. Keep those two names in this file: the pipeline
finds the C sources for its fingerprints through them.
"""

import ctypes
import importlib.util
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.cache import cache_folder
from obverse.errors import warn

PANEL = 16  # the kernels read weights in panels of this many output columns
_CACHE_LINE = 64
_INTERFACE_VERSION = 3  # as in `_processor.h`


@cache
def _library() -> ctypes.CDLL | None:
    found = importlib.util.find_spec("obverse.encoding.fast._kernels")
    with suppress(OSError, AttributeError):  # it was built for another system or version
        if found and (library := ctypes.CDLL(found.origin)).has_avx2():
            return library if library.interface_version() == _INTERFACE_VERSION else None
    return None


def available() -> bool:
    """Whether the kernels were compiled at installation and this processor can run them."""
    return _library() is not None


def mention_absence() -> None:
    """Warn that the kernels are missing, if they are, once for each cache folder."""
    said = cache_folder() / "no-kernels"
    if available() or said.exists():
        return
    warn(
        "Obverse's C kernels are not in use, so encoding on the CPU is slower. They need an x86 "
        "processor with AVX2, and a C compiler when Obverse is installed. This is said only once."
    )
    with suppress(OSError):
        said.parent.mkdir(parents=True, exist_ok=True)
        said.touch()


@cache
def instructions() -> str:
    """The widest instruction set that this processor has kernels for: `avx512` or `avx2`."""
    return "avx512" if (library := _library()) and library.has_avx512() else "avx2"


def has_amx() -> bool:
    """Whether the processor says that it has Intel's AMX. False without the kernels."""
    return bool((library := _library()) and library.has_amx())


def empty(shape: tuple[int, ...], kind: Any = np.float32) -> NDArray[Any]:
    """An array that starts at a cache line, so that no vector of it lies across two."""
    size = int(np.prod(shape)) * np.dtype(kind).itemsize
    spare = np.empty(size + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][:size].view(kind).reshape(shape)


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous copy of the `array` that starts at a cache line."""
    (copy := empty(array.shape, array.dtype))[:] = array
    return copy


def call(name: str, arrays: tuple[Any, ...], *numbers: int) -> None:
    """Run a kernel in this thread, with the GIL released.

    Args:
        name: The C function, without the suffix of its instruction set.
        arrays: Its pointer arguments, as contiguous tensors or NumPy arrays. None is null.
        numbers: Its integer arguments.
    """
    pointers = (ctypes.c_void_p(_address(array)) for array in arrays)
    if getattr(_library(), f"{name}_{instructions()}")(*pointers, *map(ctypes.c_int64, numbers)):
        raise MemoryError


def _address(array: Any) -> int | None:
    if array is None:
        return None
    return array.data_ptr() if hasattr(array, "data_ptr") else array.ctypes.data
