"""An exported model. tests/wheel/test_exported.py runs one in an environment of its own."""

import runpy
from dataclasses import replace

import numpy as np
import pytest

from obverse import Classifier, ObverseError
from obverse.language.cleaning import Cleaning
from obverse.model.export import export_model
from obverse.model.folder import load_model
from tests.encoding.tiny_encoders import save_encoder

TEXTS = ["a b", "in e " * 400, " Ünï\xa0code 🙂 [SEP] ", "x", "", " \ufeff\n", "a x", "in", "c d"]
TEXTS += ["Re: a b Café\xa0team", "cafe\u0301 team!\r\n> in d"]


def test_it_answers_as_the_model_does(tmp_path):
    fitted = Classifier(str(save_encoder(tmp_path, "roberta")), precision="float32")
    fitted.fit(["a b", "a c", "in d", "in e", "x", "xy"], ["```", "```", 'b"', 'b"', "c", "c"])
    model = replace(fitted.as_model(), priors=[0.9, 0.09, 0.01], temperature=20.0)
    model.cleaning = Cleaning(["café team"], ["^Re: "], ["quotes"])
    expected = model.probabilities(TEXTS)
    chosen = expected[range(len(TEXTS)), model.choose(expected)]
    model.abstain_below = float(np.mean(np.sort(chosen)[:2]))
    decisions = model.decide(expected)
    assert decisions.count(None) == 4
    assert any(label not in (None, model.labels[0]) for label in decisions)
    assert not np.nan_to_num(expected).argmax(axis=1).any()

    # An export of 0.2.0 is replaced.
    (out := tmp_path / "out").mkdir()
    for name in ("model.onnx", "tokenizer.json", "README.md"):
        (out / name).touch()
    export_model(model, out)
    script = runpy.run_path(out / "predict.py")
    np.testing.assert_allclose(script["predict_proba"](TEXTS), expected, atol=1e-3)
    np.testing.assert_allclose(script["predict_proba"](TEXTS[:1]), expected[:1], atol=1e-3)
    assert script["predict"](TEXTS) == decisions
    assert script["predict"]([]) == []
    assert "regex==" in (out / "requirements.txt").read_text()
    assert "from obverse" not in (out / "cleaning.py").read_text()
    assert b"site-packages" not in (out / "model.onnx").read_bytes()


def test_what_cannot_be_exported_is_refused_with_the_reason(cli, model_folder, tmp_path):
    with pytest.raises(ObverseError, match="two text fields"):
        export_model(replace(load_model(model_folder), text_column=("claim", "evidence")), tmp_path)
    (tmp_path / "README.md").write_text("mine")
    assert "holds more than an export" in cli("export", model_folder, "--out", tmp_path).err
    assert cli("export", model_folder, "--out", model_folder).code == 2
