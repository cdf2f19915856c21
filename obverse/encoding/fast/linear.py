"""Frozen linear layers: torch's own, and the C kernel's in float32, int16 and int8."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from obverse.encoding.fast import kernels
from obverse.encoding.fast.kernels import PANEL
from obverse.encoding.fast.packing import pack


class Linear:
    """A frozen linear layer, computed by torch.

    Args:
        weight: The matrix, (width, depth): one row for each output, one column for each input.
        bias: One value for each output.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.weight, self.bias = weight, bias

    def __call__(
        self, inputs: Tensor, gelu: bool = False, residual: Tensor | None = None
    ) -> Tensor:
        """Compute `inputs @ weight.T + bias`.

        Args:
            inputs: One row for each token.
            gelu: Whether to apply GELU to the result.
            residual: A tensor to add last.
        """
        out = functional.linear(inputs, self.weight, self.bias)
        out = torch.ops.aten.gelu_(out) if gelu else out
        return out if residual is None else out.add_(residual)


class KernelLinear(Linear):
    """`Linear` in the C kernel, on one thread. It takes the arguments of `pack`, as tensors."""

    def __init__(self, weight: Tensor, bias: Tensor, precision: str) -> None:
        weight, bias = (part.detach().float().contiguous() for part in (weight, bias))
        self._packed, self._depth = pack(weight.numpy(), bias.numpy(), precision), weight.shape[1]

    def __call__(
        self, inputs: Tensor, gelu: bool = False, residual: Tensor | None = None
    ) -> Tensor:
        inputs = inputs.float().contiguous().view(len(inputs), self._depth)
        out = torch.empty(len(inputs), len(self._packed.bias), dtype=torch.float32)
        if residual is not None:
            residual = residual.float().contiguous().view(out.shape)
        self._packed.multiply(inputs, out, gelu, residual)
        return out


def frozen_linear(weight: Tensor, bias: Tensor, precision: str) -> Linear:
    """The fastest layer on this machine for this `weight` and `bias`, in this `precision`."""
    packs = precision != "bfloat16" and weight.is_cpu and kernels.available()
    return KernelLinear(weight, bias, precision) if packs else Linear(weight, bias)


def linear_of_any_width(weight: Tensor, bias: Tensor, precision: str) -> Callable[[Tensor], Tensor]:
    """`frozen_linear` with the same arguments, whose width need not be a multiple of `PANEL`."""
    width, spare = len(bias), -len(bias) % PANEL
    layer = frozen_linear(
        functional.pad(weight, (0, 0, 0, spare)), functional.pad(bias, (0, spare)), precision
    )
    return lambda inputs: layer(inputs)[:, :width]
