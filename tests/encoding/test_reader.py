"""The reader's fast path beside `transformers`, on tiny random NLI models."""

import numpy as np
import pytest
import torch

from obverse.encoding.catalogue import ReaderSpec
from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import kernels
from obverse.encoding.fast.known_readers import why_unsupported
from obverse.encoding.features import Features
from obverse.errors import ObverseError
from tests.encoding.tiny_encoders import change, make_tokenizer

READINGS = [("A fine day.", "It is fine."), ("", "no"), ("long words " * 30, "a"), ("b", "c d")]
DEBERTA = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "position_buckets": 16,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "type_vocab_size": 0,
}
KINDS = {
    "deberta": ("deberta-v2", DEBERTA, True),
    "roberta": ("roberta", {"type_vocab_size": 1}, True),
    "deberta with absolute positions": (
        "deberta-v2",
        DEBERTA | {"position_biased_input": True},
        False,
    ),
    "bert": ("bert", {}, False),
}


def save_reader(folder, kind):
    from transformers import AutoConfig, AutoModelForSequenceClassification

    family, settings, _ = KINDS[kind]
    tokenizer = make_tokenizer("roberta" if family == "roberta" else "bert")
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        num_hidden_layers=2,
        max_position_embeddings=66,
        initializer_range=0.3,
        pooler_hidden_size=32,
        id2label={0: "contradiction", 1: "entailment"},
        **sizes | settings,
    )
    if family != "deberta-v2":
        del config.pooler_hidden_size
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_the_state_that_transformers_does(tmp_path, kind):
    model, tokenizer = save_reader(tmp_path, kind)
    assert (why_unsupported(tmp_path) is None) == KINDS[kind][2], why_unsupported(tmp_path)
    fast = KINDS[kind][2] and kernels.available()
    for precision, error in [("float32", 1e-4), *[("int16", 5e-3)] * fast]:
        reader = Encoder(ReaderSpec(str(tmp_path)), "cpu", precision)
        found = reader.encode(READINGS)
        for pair, vector in zip(READINGS, found, strict=True):
            options = {"truncation": True, "max_length": reader.max_tokens, "return_tensors": "pt"}
            state = model.base_model(**tokenizer([pair], **options)).last_hidden_state[0, 0]
            np.testing.assert_allclose(vector, (state / state.norm()).detach(), atol=error)


def test_a_model_that_is_not_for_nli_is_refused(tmp_path):
    save_reader(tmp_path, "roberta")
    change(tmp_path, {"config.json": {"id2label": {"0": "bad", "1": "good"}}})
    with pytest.raises(ObverseError, match="not an NLI model"):
        Encoder(ReaderSpec(str(tmp_path)), "cpu").encode([("a", "b")])


def test_readings_are_cached_and_a_long_run_is_announced(tmp_path, monkeypatch, capsys):
    save_reader(tmp_path, "roberta")
    monkeypatch.setattr("obverse.encoding.features._LONG_RUN_TOKENS", 100)
    reader = Encoder(ReaderSpec(str(tmp_path)), "cpu")
    features = Features(None, reader, ["It is good.", "It is bad."], fields=2)
    texts = [(f"Claim {number}", "Evidence") for number in range(30)]
    vectors = features.encode(texts)
    assert "120 readings to make, 4 for each text" in capsys.readouterr().err
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    monkeypatch.setattr(reader, "run", None)
    np.testing.assert_array_equal(features.encode(texts), vectors)
    assert "readings" not in capsys.readouterr().err
