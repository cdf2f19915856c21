"""The path that needs no torch. `test_known_encoders.py` checks its vectors in float32."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import kernels
from obverse.errors import ObverseError
from obverse.model.folder import load_model
from tests.encoding.core import as_in_core
from tests.encoding.tiny_encoders import change, save_encoder
from tests.samples import ROOT, read_csv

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

    exact = vectors("float32")
    as_in_core(monkeypatch)
    first = vectors("int16")
    np.testing.assert_allclose(first, exact, atol=2e-3)
    [copy] = (tmp_path / "cache" / "weights").iterdir()
    whole = copy.read_bytes()
    np.testing.assert_array_equal(vectors("int16"), first)
    for damaged in (whole[:500] + bytes(1000) + whole[1500:], whole[:100], b""):
        copy.write_bytes(damaged)
        np.testing.assert_array_equal(vectors("int16"), first)


def test_a_full_install_reuses_nothing_that_core_has_cached(tmp_path, monkeypatch):
    folder = str(save_encoder(tmp_path, "bert"))
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path / "cache"))
    with pytest.MonkeyPatch.context() as patch:
        as_in_core(patch)
        Encoder(folder, "cpu", "int8").encode(TEXTS)
    Encoder(folder, "cpu", "int8").encode(TEXTS)
    assert [len(list(kind.iterdir())) for kind in (tmp_path / "cache").iterdir()] == [2, 2]


def test_damaged_weights_are_named(tmp_path, monkeypatch):
    file = save_encoder(tmp_path, "bert") / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-100])
    as_in_core(monkeypatch, kernels_on=False)
    with pytest.raises(ObverseError, match=r"model\.safetensors are damaged"):
        Encoder(str(file.parent)).encode(TEXTS)


@pytest.mark.skipif(torch.cuda.is_available() or kernels.has_amx(), reason="those take bfloat16")
def test_a_model_that_was_trained_in_int8_runs_without_the_kernels(
    model_folder, tmp_path, monkeypatch
):
    texts = [row["text"] for row in read_csv(ROOT / "examples" / "test.csv")][:24]
    model = load_model(model_folder)
    assert model.training["precision"] == "int8"
    expected = model.predict_proba(texts)
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path))
    as_in_core(monkeypatch, kernels_on=False)
    model = load_model(model_folder)
    assert model.load_encoder().precision == "float32"
    np.testing.assert_allclose(model.predict_proba(texts), expected, atol=0.1)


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
