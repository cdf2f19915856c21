"""An exported model, run by its own README in an environment with neither torch nor Obverse."""

import json
import re
import subprocess
import venv
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest

from obverse import Classifier, ObverseError
from obverse.model.export import export_model
from obverse.model.folder import load_model
from tests.encoding.tiny_encoders import save_encoder

TEXTS = [
    "Lovely tea.",
    "The train was late, and the guard was rude. " * 90,
    " Ünï\xa0code 🙂 [SEP] ",
    "x",
]


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("bare"), symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for one in map(distribution, ("numpy", "onnxruntime", "tokenizers")):
        for top in {file.parts[0] for file in one.files} - {".."}:
            (packages / top).symlink_to(Path(one.locate_file(top)))
    return folder / "bin" / "python"


def exported_probabilities(python, folder):
    [script] = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.S)
    script += f"""
import importlib.util, json
assert not importlib.util.find_spec("torch") and not importlib.util.find_spec("obverse")
texts = {TEXTS!r}
print(json.dumps([predict_proba(texts).tolist(), [predict_proba([t])[0].tolist() for t in texts]]))
"""
    printed = subprocess.check_output([python, "-I", "-c", script], cwd=folder, text=True)
    return json.loads(printed.splitlines()[-1])


@pytest.mark.parametrize("encoder", ["default", "roberta"])
def test_it_gives_the_same_probabilities_alone_or_padded(
    cli, model_folder, bare_python, tmp_path, encoder
):
    if encoder != "default":
        model = Classifier(str(save_encoder(tmp_path, encoder)))
        model.fit(["a b", "a c", "in d", "in e", "x", "xy"], ["```", "```", 'b"', 'b"', "c", "c"])
        model.save(model_folder := tmp_path / "model")
    done = cli("export", model_folder, "--out", tmp_path / "out")
    assert done.code == 0, done.err
    expected = load_model(model_folder, "cpu", "float32").predict_proba(TEXTS)
    for found in exported_probabilities(bare_python, tmp_path / "out"):
        np.testing.assert_allclose(found, expected, atol=1e-3)
    assert b"site-packages" not in (tmp_path / "out" / "model.onnx").read_bytes()


def test_what_cannot_be_exported_is_refused_with_the_reason(cli, model_folder, tmp_path):
    with pytest.raises(ObverseError, match="two text fields"):
        export_model(replace(load_model(model_folder), text_column=("claim", "evidence")), tmp_path)
    (tmp_path / "README.md").write_text("mine")
    assert "holds more than an export" in cli("export", model_folder, "--out", tmp_path).err
    assert cli("export", model_folder, "--out", model_folder).code == 2
