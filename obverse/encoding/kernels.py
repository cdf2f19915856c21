"""The optional C kernels for x86.

They are compiled from `_avx2.c` and `_avx512.c`. Keep those two names in this file: the pipeline
finds the C sources for its fingerprints through them.
"""

import ctypes
import importlib.util
from contextlib import suppress
from functools import cache

from torch import Tensor

from obverse.encoding.cache import cache_folder
from obverse.errors import warn
from obverse.hardware import cpu_has

PANEL = 16  # the kernels read weights in panels of this many output columns


@cache
def _library() -> ctypes.CDLL | None:
    found = importlib.util.find_spec("obverse.encoding._kernels")
    with suppress(OSError):  # such as a library that was built for another system
        return ctypes.CDLL(found.origin) if found and cpu_has("avx2", "fma3") else None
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
    wide = cpu_has("avx512_f", "avx512_vl", "avx512_bw", "avx512_dq", "avx512_vnni")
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
