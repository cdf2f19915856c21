"""What obverse-core leaves out. `make test-core` runs each refused job in a real install of it."""

import sys
import tomllib

import pytest

from obverse import ObverseError, hardware
from obverse.encoding.catalogue import ReaderSpec
from obverse.encoding.encoder import Encoder, automatic_precision
from obverse.encoding.fast import kernels
from obverse.extras import has_torch, require
from tests.encoding.core import as_in_core
from tests.samples import ROOT, SMALL_ENCODER


def test_both_distributions_declare_the_same_bounds():
    full, core = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text("utf-8"))
        for folder in ("", "packaging/core")
    )
    assert set(core["project"]["dependencies"]) < set(full["project"]["dependencies"])
    for key in ("dynamic", "license", "requires-python", "scripts"):
        assert core["project"][key] == full["project"][key]
    assert core["build-system"]["requires"] == full["build-system"]["requires"]
    assert core["tool"]["setuptools"] == full["tool"]["setuptools"]


def test_the_message_names_only_what_is_missing(monkeypatch):
    require("Parquet", "numpy", "pyarrow")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ObverseError, match=r"^Parquet .*: pyarrow\. Run `pip install pyarrow`\.$"):
        require("Parquet", "numpy", "pyarrow")


def test_a_users_own_torch_is_not_enough(monkeypatch):
    assert has_torch()
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert not has_torch()


@pytest.mark.parametrize("system", ["darwin", "win32", "linux"])
def test_without_torch_no_gpu_or_amx_is_chosen(monkeypatch, system):
    as_in_core(monkeypatch)
    monkeypatch.setattr(kernels, "has_amx", lambda: True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(hardware.os.path, "exists", lambda _: True)  # every driver
        assert hardware.choose_device() == "cpu"
    assert automatic_precision("cpu", has_kernels=True, allow_int8=True) == "int8"
    assert automatic_precision("cpu", has_kernels=False, allow_int8=True) == "float32"


def test_an_encoder_that_needs_torch_is_refused_at_once(monkeypatch, tmp_path):
    as_in_core(monkeypatch)
    (tmp_path / "config.json").write_text('{"model_type": "mpnet"}')
    refused = {
        "The reader": (ReaderSpec("never/downloaded"),),
        "The encoder": (str(tmp_path),),
        "The device 'mps'": (SMALL_ENCODER, "mps"),
        "The precision 'bfloat16'": (SMALL_ENCODER, "cpu", "bfloat16"),
    }
    for job, arguments in refused.items():
        with pytest.raises(ObverseError, match=rf"^{job} .*torch.*`pip install \.`"):
            Encoder(*arguments)


@pytest.mark.parametrize(
    "line", ["run", "upgrade", "stage train", "export model --out onnx", "cure a b.csv --out c"]
)
def test_a_command_that_needs_more_gives_one_message(monkeypatch, cli, line):
    as_in_core(monkeypatch)
    done = cli(*line.split())
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert done.err.startswith(f"Error: `obverse {line.split()[0]}` needs")
