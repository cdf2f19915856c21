"""Frozen linear layers: torch's own, and the C kernel's in float32, int16 and int8."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from obverse.encoding.fast import kernels
from obverse.encoding.fast.kernels import PANEL

LENGTH = 32767  # in int16, each row is scaled to this Euclidean norm, so no sum overflows
GROUP = 128  # in int8, this many neighbouring inputs share one scale

# In AVX2, a sum of 64 int8 products must fit 16 bits. The weights are scaled to a norm of at most
# 140 and the inputs to 221. Rounding adds at most 4 to each, and (140 + 4) × (221 + 4) < 32,768.
_INT8_LENGTH = 140
# AVX2 adds each two neighbouring products with saturation, and an input may be 255. So each two
# neighbouring weights must sum to no more than this.
_INT8_PAIR = 127
_INT8_SCALE = 16383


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


class Float32Linear(Linear):
    """`Linear` in the C kernel, on one thread. Its weights are packed once, in advance."""

    bits = 32

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.width, self.depth = weight.shape
        if self.width % PANEL or (self.depth % PANEL and self.bits < 32):
            raise ValueError(f"Both sides of a packed layer must be multiples of {PANEL}.")
        self.scales, rows = self._quantise(weight.float())
        steps = rows.contiguous().view(torch.int32)
        self.panels = steps.view(-1, PANEL, steps.shape[1]).transpose(1, 2).contiguous()
        self.bias = bias.float().clone()

    def _quantise(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's scale, and the rows in the kernel's number format."""
        return torch.ones(self.width), weight

    def __call__(
        self, inputs: Tensor, gelu: bool = False, residual: Tensor | None = None
    ) -> Tensor:
        inputs = inputs.float().contiguous().view(len(inputs), self.depth)
        out = torch.empty(len(inputs), self.width, dtype=torch.float32)
        if residual is not None:
            residual = residual.float().contiguous().view(out.shape)
        arrays = inputs, self.panels, self.scales, self.bias, residual, out
        kernels.call("linear", arrays, len(inputs), self.depth, self.width, self.bits, gelu)
        return out


class Int16Linear(Float32Linear):
    """`Linear` in 16-bit integers, which is about as exact as float16."""

    bits = 16

    def _quantise(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        scales = weight.norm(dim=1).clamp_min(1e-15) / LENGTH
        return scales, (weight / scales[:, None]).round_().to(torch.int16)


class Int8Linear(Float32Linear):
    """`Linear` in 8-bit integers, with errors of 1% to 2% of a typical output.

    Its depth must be a multiple of `GROUP`.
    """

    bits = 8

    def _quantise(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        if self.depth % GROUP:
            raise ValueError(f"The depth of an int8 layer must be a multiple of {GROUP}.")
        if kernels.instructions() == "avx512":
            return torch.ones(self.width), self._for_wide_sums(weight.view(self.width, -1, GROUP))
        return self._for_narrow_sums(weight)

    def _for_wide_sums(self, groups: Tensor) -> Tensor:
        """The weights for `_integers_vnni.h`, which accumulates in 32 bits."""
        scales = groups.abs().amax(dim=2, keepdim=True).clamp_min(1e-15) / 127
        rounded = (groups / scales).round_()
        starts = (-128 * rounded.sum(dim=2, keepdim=True)).to(torch.int32)
        parts = starts, rounded.to(torch.int8), scales
        return torch.cat([part.view(torch.int8) for part in parts], 2).flatten(1)

    def _for_narrow_sums(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        """The scales and weights for `_integers_avx2.h`, which accumulates in 16 bits."""
        # The axes: row, group, step of four inputs, pair within the step, value within the pair.
        values = weight.view(self.width, -1, GROUP // 4, 2, 2)
        one, other = values.unbind(dim=-1)
        lengths = (one * one).addcmul_(other, other).sum(dim=2).sqrt()
        peaks = (one + other).abs_().maximum(one.abs()).maximum(other.abs()).amax(dim=2)
        needed = torch.maximum(lengths / _INT8_LENGTH, peaks / _INT8_PAIR).clamp_min(1e-15)
        scales = needed.amax(dim=(1, 2)) / _INT8_SCALE
        multiples = (needed / scales[:, None, None]).ceil()
        rounded = (values / (multiples * scales[:, None, None])[:, :, None, :, None]).round_()
        starts = (-128 * rounded.sum(dim=2).sum(dim=-1)).to(torch.int32)
        start, scale = (part.to(torch.int16).view(torch.int8) for part in (starts, multiples))
        return scales, torch.cat([start, rounded.to(torch.int8).flatten(2), scale], 2).flatten(1)


def frozen_linear(weight: Tensor, bias: Tensor, precision: str) -> Linear:
    """The fastest layer on this machine for this `weight` and `bias`, in this `precision`.

    A layer whose depth does not suit int8 takes int16.
    """
    if precision == "int8" and weight.shape[1] % GROUP == 0:
        return Int8Linear(weight, bias)
    if precision in ("int8", "int16"):
        return Int16Linear(weight, bias)
    packs = precision == "float32" and weight.is_cpu and kernels.available()
    return (Float32Linear if packs else Linear)(weight, bias)


def linear_of_any_width(weight: Tensor, bias: Tensor, precision: str) -> Callable[[Tensor], Tensor]:
    """`frozen_linear` with the same arguments, whose width need not be a multiple of `PANEL`."""
    width, spare = len(bias), -len(bias) % PANEL
    layer = frozen_linear(
        functional.pad(weight, (0, 0, 0, spare)), functional.pad(bias, (0, spare)), precision
    )
    return lambda inputs: layer(inputs)[:, :width]
