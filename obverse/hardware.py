"""Which device and which number format to compute in."""

import os
import sys
from typing import Literal

from obverse.errors import ObverseError
from obverse.extras import TORCH, has_torch, require

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32", "bfloat16", "int16", "int8"]


def choose_device(wanted: Device = "auto") -> str:
    """The device `wanted`, which must be available. `auto` takes CUDA, then MPS, then the CPU."""
    if wanted == "cpu" or (wanted == "auto" and not _may_have_gpu()):
        return "cpu"
    require(f"The device {wanted!r}", *TORCH)
    import torch

    # Only the device in question is asked: with an old driver, even asking about CUDA warns.
    present = {"cuda": torch.cuda.is_available, "mps": _mps_works, "cpu": lambda: True}
    if wanted == "auto":
        return next(name for name, is_there in present.items() if is_there())
    if wanted not in present or not present[wanted]():
        raise ObverseError(f"The device {wanted!r} is not available here. Use 'auto' or 'cpu'.")
    return wanted


def _mps_works() -> bool:
    """A virtual Mac, such as a CI runner, reports an MPS on which nothing can be allocated."""
    import torch

    try:
        return torch.mps.is_available() and bool(torch.ones(1, device="mps").item())
    except RuntimeError:
        return False


def _may_have_gpu() -> bool:
    """False if there is surely none that can be used, which spares importing torch to ask."""
    drivers = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/nvmap")  # NVIDIA, AMD, WSL, Jetson
    may = sys.platform != "linux" or "torch" in sys.modules or any(map(os.path.exists, drivers))
    return may and has_torch()


def _torch_can_use(*features: str) -> bool:
    """Whether torch is installed, and finds all these `features` in the processor."""
    if not has_torch():
        return False
    import torch

    return all(map(torch.cpu.get_capabilities().get, features))


def wants_fast_cuda() -> bool:
    """Whether `OBVERSE_FAST_CUDA=1` asks for the padding-free encoder and CUDA graphs."""
    return os.environ.get("OBVERSE_FAST_CUDA") == "1"


def has_bfloat16(device: str) -> bool:
    """Whether `device` has bfloat16 in hardware. Emulated, it is much slower than float32."""
    if device == "cuda":
        import torch

        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and _torch_can_use("avx512_bf16")


def has_matrix_units() -> bool:
    """Whether the CPU has Intel's AMX, which torch uses for bfloat16 and the C kernels do not."""
    return _torch_can_use("avx512_bf16", "amx_tile")
