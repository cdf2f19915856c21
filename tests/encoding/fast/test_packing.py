"""The integer weights, to the last bit, beside the same formulas in torch.

The figures in results/ were measured with weights that torch had packed.
"""

import numpy as np
import pytest
import torch

from obverse.encoding.fast import kernels
from obverse.encoding.fast.packing import pack

pytestmark = pytest.mark.skipif(not kernels.available(), reason="needs AVX2 and the kernels")
WEIGHT = torch.randn(256, 384, generator=torch.Generator().manual_seed(0))


def scales(precision):
    return pack(WEIGHT.numpy(), np.zeros(256, np.float32), precision).scales


def test_the_scales_in_int16_are_those_of_torch():
    np.testing.assert_array_equal(scales("int16"), WEIGHT.norm(dim=1) / 32767)


@pytest.mark.skipif(kernels.instructions() != "avx2", reason="AVX-512 has another format")
def test_the_scales_in_int8_are_those_of_torch():
    one, other = WEIGHT.view(256, -1, 32, 2, 2).unbind(dim=-1)
    lengths = (one * one).addcmul_(other, other).sum(dim=2).sqrt()
    np.testing.assert_array_equal(scales("int8"), (lengths / 140).amax(dim=(1, 2)) / 16383)
