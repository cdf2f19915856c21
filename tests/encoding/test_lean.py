"""The path that needs no torch. `test_fast_path.py` and `test_precisions.py` check its vectors."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import kernels
from tests.encoding.tiny_encoders import change, save_encoder

pytestmark = pytest.mark.skipif(not kernels.available(), reason="needs the C kernels")
TEXTS = ["A fine day.", "", "a <pad> in it", "long words " * 30]


@pytest.mark.parametrize("family", ["bert", "roberta"])
@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_it_agrees_with_torch_and_packs_a_damaged_copy_again(
    tmp_path, monkeypatch, family, pooling
):
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path / "cache"))
    folder = change(
        save_encoder(tmp_path, family), {"1_Pooling/config.json": {"pooling_mode": pooling}}
    )

    def vectors(precision):
        return next(Encoder(str(folder), "cpu", precision).run([TEXTS]))

    first = vectors("int16")
    np.testing.assert_allclose(first, vectors("float32"), atol=2e-3)
    [copy] = (tmp_path / "cache" / "weights").iterdir()
    whole = copy.read_bytes()
    np.testing.assert_array_equal(vectors("int16"), first)
    for damaged in (whole[:500] + bytes(1000) + whole[1500:], whole[:100], b""):
        copy.write_bytes(damaged)
        np.testing.assert_array_equal(vectors("int16"), first)


def test_the_kernels_and_torch_see_the_same_processor():
    found = torch.cpu.get_capabilities()
    assert (kernels.instructions() == "avx512") == found["avx512_vnni"]


@pytest.mark.skipif(torch.cuda.is_available() or kernels.has_amx(), reason="those need torch")
def test_predict_does_not_import_torch(model_folder):
    command = [
        "-X",
        "importtime",
        "-m",
        "obverse",
        "predict",
        model_folder,
        "--input",
        "A new text.",
    ]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert " tokenizers\n" in done.stderr
    assert not any(f" {name}\n" in done.stderr for name in ("torch", "sklearn", "polars"))
