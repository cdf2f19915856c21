"""An exported model. tests/wheel/test_exported.py runs one in an environment of its own."""

import runpy
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from tokenizers import Tokenizer

from obverse import Classifier, ObverseError
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.questions import LabelSet
from obverse.language.cleaning import Cleaning
from obverse.model.export import export_model
from obverse.model.folder import load_model
from obverse.model.session import Session
from obverse.spec import TrainSpec
from tests.encoding.tiny_encoders import save_encoder

TEXTS = ["a b", "in e " * 400, " Ünï\xa0code 🙂 [SEP] ", "x", "", " \ufeff\n", "a x", "in", "c d"]
TEXTS += ["in a d e. " * 30 + "x xy", "好香" * 40]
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

    # A program in another language needs no more than these two files for a short text.
    [tokens] = Tokenizer.from_file(str(out / "tokenizer.json")).encode_batch(TEXTS[:1])
    inputs = {"input_ids": [tokens.ids], "attention_mask": [tokens.attention_mask]}
    [found] = onnxruntime.InferenceSession(out / "model.onnx").run(["probabilities"], inputs)
    np.testing.assert_allclose(found, expected[:1], atol=1e-3)


@pytest.mark.parametrize(
    ("features", "multi_label"), [("words", False), ("words", True), ("encoder,words", True)]
)
def test_word_counts_and_many_labels_give_the_same_answers(tmp_path, features, multi_label):
    texts = [f"{words} {number}" for words in ("a b", "in d", "x xy") for number in range(4)]
    classes = map(LabelSet, ["a", "ab", ""]) if multi_label else "abc"
    rows = Examples("rows", texts, [one for one in classes for _ in range(4)], list(range(12)))
    spec = TrainSpec(features=features, multi_label=multi_label, precision="float32")
    if features != "words":
        spec = spec.but(encoder=save_encoder(tmp_path, "bert"))
    model = Session(Inputs(rows), spec).model()
    model = replace(model, priors=[0.2, 0.7, 0.1][: len(model.labels)], temperature=0.5)
    model.abstain_below = 0.6
    for _ in range(1 + (features == "words")):  # the second replaces the first
        export_model(model, out := tmp_path / "out")
    script, expected = runpy.run_path(out / "predict.py"), model.probabilities(TEXTS)
    np.testing.assert_allclose(script["predict_proba"](TEXTS), expected, atol=1e-3)
    decisions = [list(one) if isinstance(one, tuple) else one for one in model.decide(expected)]
    assert script["predict"](TEXTS) == decisions
    assert len(set(map(str, decisions))) > 2
    assert ("onnxruntime" in (out / "requirements.txt").read_text()) == (features != "words")


def test_what_cannot_be_exported_is_refused_with_the_reason(cli, model_folder, tmp_path):
    with pytest.raises(ObverseError, match="two text fields"):
        export_model(replace(load_model(model_folder), text_column=("claim", "evidence")), tmp_path)
    (tmp_path / "README.md").write_text("mine")
    assert "holds more than an export" in cli("export", model_folder, "--out", tmp_path).err
    assert cli("export", model_folder, "--out", model_folder).code == 2
