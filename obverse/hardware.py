"""Which device and which number format to compute in."""

import os
from typing import Literal

from obverse.errors import ObverseError

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32", "bfloat16", "int16", "int8"]


def choose_device(wanted: Device = "auto") -> str:
    """The device `wanted`, which must be available. `auto` takes CUDA, then MPS, then the CPU."""
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return next(name for name, there in present.items() if there)
    if not present.get(wanted):
        raise ObverseError(f"The device {wanted!r} is not available here. Use 'auto' or 'cpu'.")
    return wanted


def wants_fast_cuda() -> bool:
    """Whether `OBVERSE_FAST_CUDA=1` asks for the padding-free encoder and CUDA graphs."""
    return os.environ.get("OBVERSE_FAST_CUDA") == "1"


def has_bfloat16(device: str) -> bool:
    """Whether `device` has bfloat16 in hardware. Emulated, it is much slower than float32."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def has_matrix_units() -> bool:
    """Whether the CPU has Intel's AMX, which torch uses for bfloat16 and the C kernels do not."""
    import torch

    return has_bfloat16("cpu") and torch.cpu._is_amx_tile_supported()
