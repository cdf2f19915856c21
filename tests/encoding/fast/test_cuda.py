"""The padding-free encoder on CUDA, beside the CPU's float32."""

from dataclasses import replace

import pytest

from obverse.encoding.catalogue import describe
from obverse.encoding.encoder import Encoder
from obverse.encoding.fast.packed import PackedBackend
from tests.encoding.tiny_encoders import change, save_encoder
from tests.samples import needs_cuda

pytestmark = needs_cuda
TEXTS = ["A fine day.", "A poor day.", "", "no", "a <pad> in it", "long words " * 30]


@pytest.mark.parametrize("family", ["bert", "roberta"])
@pytest.mark.parametrize("pooling", ["mean", "cls"])
@pytest.mark.parametrize("heads", [2, 8], ids=["flash", "heads too small for flash"])
def test_each_kind_of_encoder_agrees_with_the_cpu(tmp_path, monkeypatch, family, pooling, heads):
    monkeypatch.setenv("OBVERSE_FAST_CUDA", "1")
    folder = change(save_encoder(tmp_path, family), {"config.json": {"num_attention_heads": heads}})
    spec = replace(describe(str(folder), 24), pooling=pooling)
    on_gpu, on_cpu = Encoder(spec, "cuda", "bfloat16"), Encoder(spec, "cpu", "float32")
    assert isinstance(on_gpu._backend, PackedBackend)
    assert (on_gpu.encode(TEXTS) * on_cpu.encode(TEXTS)).sum(axis=1).min() > 0.998
