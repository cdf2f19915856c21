"""Packs the weights of a linear layer for the C kernel, in float32, int16 or int8.

The sums are taken in the order that torch takes them. A last bit that differs in a scale changes
how later layers round their inputs, and with that the figures in results/.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.fast import kernels
from obverse.encoding.fast.kernels import PANEL
from obverse.extras import has_torch

Floats = NDArray[np.float32]

_INT16_LENGTH = 32767  # each row is scaled to this Euclidean norm, so no sum overflows
_SPAN = 16  # in fine int16, this many neighbouring inputs are scaled and summed by themselves
_SPAN_LENGTH = 65000  # the greatest norm of a span's weights: 32,767 times this fits 32 bits
_FINE_INT16 = 17  # its code among the kernel's formats, of which the others are their bits
_GROUP = 128  # in int8, this many neighbouring inputs share one scale
# In AVX2, a sum of 64 int8 products must fit 16 bits. The weights are scaled to a norm of at most
# 140 and the inputs to 221. Rounding adds at most 4 to each, and (140 + 4) × (221 + 4) < 32,768.
_INT8_LENGTH = 140
# AVX2 adds each two neighbouring products with saturation, and an input may be 255. So each two
# neighbouring weights must sum to no more than this.
_INT8_PAIR = 127
_INT8_SCALE = 16383


class PackedLinear(NamedTuple):
    """A linear layer as `_linear.h` reads it.

    Attributes:
        panels: The weights, as (panel, step along the inputs, output within the panel).
        scales: A factor for each output.
        bias: A term for each output.
        bits: Of each weight: 32, 16 or 8. For fine int16 it is 17.
    """

    panels: NDArray[np.int32]
    scales: Floats
    bias: Floats
    bits: int

    def multiply(self, inputs: Any, out: Any, gelu: bool, residual: Any) -> None:
        """Compute the layer in this thread. The arrays are contiguous float32, of NumPy or torch.

        Args:
            inputs: One row for each token.
            out: Gets the result.
            gelu: Whether to apply GELU to the result.
            residual: An array to add last, or None.
        """
        arrays = inputs, self.panels, self.scales, self.bias, residual, out
        kernels.call("linear", arrays, *inputs.shape, len(self.bias), int(self.bits), gelu)


def pack(weight: Floats, bias: Floats, precision: str) -> PackedLinear:
    """A layer for the kernel. int16 is about as exact as float16, and int8 errs by 1% to 2%.

    Args:
        weight: The matrix, (width, depth): one row for each output, one column for each input.
        bias: One value for each output.
        precision: `float32`, `fine_int16`, `int16` or `int8`. A layer whose depth does not suit
            int8 takes int16.
    """
    width, depth = weight.shape
    if width % PANEL or (depth % PANEL and precision != "float32"):
        raise ValueError(f"Both sides of a packed layer must be multiples of {PANEL}.")
    scales = np.ones(width, np.float32)
    if precision == "float32":
        bits, rows = 32, weight
    elif precision == "fine_int16":
        bits, rows = _FINE_INT16, _in_fine_int16(weight.reshape(width, -1, _SPAN))
    elif precision == "int16" or depth % _GROUP:
        bits, (scales, rows) = 16, _in_int16(weight)
    elif kernels.instructions() == "avx512":
        bits, rows = 8, _for_wide_sums(weight.reshape(width, -1, _GROUP))
    else:
        bits, (scales, rows) = 8, _for_narrow_sums(weight)
    steps = rows.view(np.int32).reshape(width // PANEL, PANEL, -1)
    return PackedLinear(kernels.aligned(steps.mT), scales, bias.copy(), bits)


def _in_int16(weight: Floats) -> tuple[Floats, NDArray[Any]]:
    """Each row's scale, and the rows in int16."""
    lanes = np.square(weight).reshape(len(weight), -1, 8).sum(axis=1)
    scales = np.sqrt(reduce(np.add, lanes.T)).clip(1e-15) / _INT16_LENGTH
    return scales, np.rint(weight / scales[:, None]).astype(np.int16, order="C")


def _in_fine_int16(spans: Floats) -> NDArray[Any]:
    """Each of the `spans` in int16, as large as its sum allows, and then its scale."""
    lengths = np.sqrt(np.einsum("rsk,rsk->rs", spans, spans))
    peaks = reduce(np.maximum, np.moveaxis(np.abs(spans), 2, 0))  # `max` is slow on a short axis
    scales = np.maximum(lengths / _SPAN_LENGTH, peaks / _INT16_LENGTH).clip(1e-20)[..., None]
    return np.concatenate([np.rint(spans / scales).astype(np.int16), scales.view(np.int16)], 2)


def _for_wide_sums(groups: Floats) -> NDArray[Any]:
    """The int8 weights for `_integers_vnni.h`, which accumulates in 32 bits."""
    scales = np.abs(groups).max(axis=2, keepdims=True).clip(1e-15) / 127
    rounded = np.rint(groups / scales)
    starts = (-128 * rounded.sum(axis=2, keepdims=True)).astype(np.int32)
    return np.concatenate([starts.view(np.int8), rounded.astype(np.int8), scales.view(np.int8)], 2)


def _for_narrow_sums(weight: Floats) -> tuple[Floats, NDArray[Any]]:
    """The scales and int8 weights for `_integers_avx2.h`, which accumulates in 16 bits."""
    # The axes: group, step of four inputs, pair within the step, value within the pair, row.
    values = weight.T.copy().reshape(-1, _GROUP // 4, 2, 2, len(weight))
    one, other = values[..., 0, :], values[..., 1, :]
    squares = (one * one + np.square(other, dtype=float)).astype(np.float32)  # rounded once, as FMA
    lengths = _root(squares.reshape(len(values), -1, 4, *one.shape[2:]).sum(axis=1).sum(axis=1))
    peaks = np.maximum(np.abs(one + other).max(axis=1), np.abs(values).max(axis=(1, 3)))
    needed = np.maximum(lengths / _INT8_LENGTH, peaks / _INT8_PAIR).clip(1e-15)
    scales = needed.max(axis=(0, 1)) / _INT8_SCALE
    multiples = np.ceil(needed / scales)
    rounded = np.rint(values / (multiples * scales)[:, None, :, None])
    starts = (-128 * rounded.sum(axis=(1, 3))).astype(np.int32)
    parts = starts.astype(np.int16), rounded.astype(np.int8), multiples.astype(np.int16)
    by_row = [np.moveaxis(part, -1, 0).reshape(len(weight), len(values), -1) for part in parts]
    return scales, np.concatenate([np.ascontiguousarray(part).view(np.int8) for part in by_row], 2)


def _root(values: Floats) -> Floats:
    """The square root. torch's last bit depends on the processor, so NumPy cannot copy it."""
    if not has_torch():
        return np.sqrt(values)
    import torch

    return torch.from_numpy(values).sqrt().numpy()
