import json
import socket
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from obverse.encoding import encoder as encoder_module
from obverse.encoding.batches import token_batches
from obverse.encoding.catalogue import EncoderSpec, describe, locate
from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import kernels
from obverse.encoding.fast.packed import PackedBackend
from obverse.errors import ObverseError
from obverse.spec import DEFAULT_ENCODER
from tests.encoding.core import as_in_core
from tests.samples import SMALL_ENCODER, needs_cuda

TEXTS = ["A fine day.", "A poor day.", "Ünïcode 🙂 and <br /> tags", "no", "long words " * 300]


@pytest.fixture
def computed(monkeypatch, tmp_path):
    """An empty cache, and the list of texts that reach the network."""
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path / "cache"))
    texts, forward = [], PackedBackend._forward

    def watched(self, network, batch):
        read = self._tokenizer.decode_batch([list(tokens) for tokens in batch])
        texts.extend(text.removeprefix(self._prompt) for text in read)
        return forward(self, network, batch)

    monkeypatch.setattr(PackedBackend, "_forward", watched)
    return texts


def tiny_model(folder, family):
    """Random weights and a real tokenizer, saved as SimCSE is: with no pooling settings."""
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(locate(describe(SMALL_ENCODER))[1])
    shape = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        family, num_hidden_layers=2, vocab_size=len(tokenizer), initializer_range=0.3, **shape
    )
    config.pad_token_id = tokenizer.pad_token_id
    torch.manual_seed(0)
    model = AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.fixture(scope="module")
def reference():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(locate(describe(DEFAULT_ENCODER))[1]), device="cpu")
    return model.encode([f"query: {text}" for text in TEXTS], normalize_embeddings=True)


@pytest.mark.parametrize(
    ("precision", "error"), [("float32", 1e-5), ("int16", 2e-3), ("int8", 0.08), ("bfloat16", 0.05)]
)
def test_vectors_are_those_of_sentence_transformers(reference, precision, error):
    if precision.startswith("int") and not kernels.available():
        pytest.skip("needs AVX2 and the compiled kernel")
    count = 4 if precision == "bfloat16" else None  # emulated, it is slow on the long text
    vectors = Encoder(DEFAULT_ENCODER, "cpu", precision).encode(TEXTS[:count])
    assert np.linalg.norm(vectors - reference[:count], axis=1).max() < error


@pytest.mark.parametrize("kernels_on", [True, False])
def test_without_torch_they_are_the_same(reference, monkeypatch, kernels_on):
    as_in_core(monkeypatch, kernels_on)
    encoder = Encoder(DEFAULT_ENCODER, allow_int8=True)
    assert encoder.precision == ("int8" if kernels.available() else "float32")
    [vectors] = encoder.run([TEXTS])
    error = {"int8": 0.08, "float32": 1e-5}[encoder.precision]
    assert np.linalg.norm(vectors - reference, axis=1).max() < error


@needs_cuda
def test_cuda_agrees_with_the_cpu(reference):
    assert (Encoder(DEFAULT_ENCODER, "cuda").encode(TEXTS) * reference).sum(axis=1).min() > 0.999


@needs_cuda
@pytest.mark.parametrize(("precision", "packed"), [("bfloat16", True), ("float32", False)])
def test_both_cuda_paths_agree_with_the_cpu(precision, packed, monkeypatch):
    monkeypatch.setenv("OBVERSE_FAST_CUDA", "1")
    encoder, texts = Encoder(SMALL_ENCODER, "cuda", precision), [*TEXTS, ""]
    [vectors] = encoder.run([texts])
    assert isinstance(encoder._backend, PackedBackend) == packed
    assert (vectors * Encoder(SMALL_ENCODER, "cpu", "float32").encode(texts)).sum(
        axis=1
    ).min() > 0.999


@pytest.mark.parametrize("family", ["bert", "roberta"])
@pytest.mark.parametrize("packed", [True, False])
def test_simcse_pools_the_first_token_before_the_pooler(tmp_path, monkeypatch, family, packed):
    folder = tmp_path / f"unsup-simcse-{family}"
    model, tokenizer = tiny_model(folder, family)
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path))
    if not packed:
        monkeypatch.setattr(encoder_module.packed, "why_unsupported", lambda *_: "of this test")
    encoder = Encoder(str(folder), "cpu", "float32")
    batch = tokenizer(TEXTS, padding=True, truncation=True, max_length=128, return_tensors="pt")
    expected = torch.nn.functional.normalize(model(**batch).last_hidden_state[:, 0])
    np.testing.assert_allclose(encoder.encode(TEXTS), expected.detach(), atol=1e-5)
    assert isinstance(encoder._backend, PackedBackend) == packed
    assert max(map(len, encoder.tokenise(TEXTS))) == encoder.max_tokens == 128


def test_another_architecture_keeps_its_own_pooling(tmp_path):
    model, tokenizer = tiny_model(tmp_path, "mpnet")
    tokens = tokenizer(TEXTS[0], return_tensors="pt")["input_ids"]
    expected = torch.nn.functional.normalize(model(tokens).last_hidden_state.mean(dim=1))
    vectors = Encoder(str(tmp_path), "cpu", "float32").encode(TEXTS[:3])
    np.testing.assert_allclose(vectors[:1], expected.detach(), atol=1e-5)


def test_no_text_is_encoded_twice(computed):
    first = Encoder(SMALL_ENCODER, "cpu").encode(["a", "b", "a"])
    second = Encoder(SMALL_ENCODER, "cpu").encode(["c", "b", "a"])
    assert sorted(computed) == ["a", "b", "c"]
    np.testing.assert_array_equal(first[[1, 2]], second[[1, 2]])


def test_another_prompt_or_limit_does_not_share_the_cache(computed):
    for changes in ({}, {"prompt": "x "}, {"max_tokens": 9}):
        Encoder(EncoderSpec(**vars(describe(SMALL_ENCODER)) | changes), "cpu").encode(["a"])
    assert computed == ["a"] * 3


def test_an_interrupted_run_keeps_what_it_finished(computed, monkeypatch):
    monkeypatch.setattr(encoder_module, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(PackedBackend, "budget", 1)
    encoder = Encoder(SMALL_ENCODER, "cpu")
    work = encoder._compute(["one two", "three"], quiet=True)
    next(work)
    work.close()
    computed.clear()
    encoder.encode(["one two", "three"])
    assert computed == ["three"]


def test_a_damaged_cache_entry_is_made_again(computed):
    encoder = Encoder(SMALL_ENCODER, "cpu")
    whole = encoder.encode(["a"])
    with closing(sqlite3.connect(encoder._cache.path)) as database, database:
        database.execute("UPDATE vectors SET vector = zeroblob(length(vector))")
    np.testing.assert_array_equal(encoder.encode(["a"]), whole)


def test_a_cached_encoder_needs_no_network(monkeypatch):
    online = Encoder(SMALL_ENCODER, "cpu")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it went online"))
    offline = Encoder(online.spec, "cpu")
    assert offline.encode(["never seen before"]).shape == (1, 384)


def test_a_missing_or_changed_encoder_is_never_substituted(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ObverseError, match="'nobody/nothing'"):
        Encoder("nobody/nothing")
    (tmp_path / "config.json").write_text("{}")
    spec, _ = locate(describe(str(tmp_path)))
    (tmp_path / "config.json").write_text(json.dumps({"changed": True}))
    with pytest.raises(ObverseError, match="has changed"):
        Encoder(spec)


@given(st.lists(st.integers(1, 600)), st.integers(1, 2000))
def test_batches_keep_to_the_budget(lengths, budget):
    batches = list(token_batches(lengths, budget))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= budget for b in batches)
