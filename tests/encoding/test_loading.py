"""Unusual encoders load, or are refused with the true cause."""

import shutil
from fnmatch import fnmatch
from fractions import Fraction

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from obverse.encoding.catalogue import EncoderSpec
from obverse.encoding.encoder import Encoder
from obverse.errors import ObverseError
from tests.encoding.tiny_encoders import WIDTH, change, make_tokenizer, save_encoder

TEXTS = ["a fine day", "", "a poor day " * 200]


def reference(folder):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), device="cpu").encode(TEXTS, normalize_embeddings=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    from sentence_transformers.sentence_transformer.modules import Dense

    folder = save_encoder(tmp_path_factory.mktemp("dense"), "bert", Dense(WIDTH, 8))
    weights = folder / "2_Dense" / "model.safetensors"
    torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    """An encoder whose last module has its weights in `2_Dense/pytorch_model.bin`."""
    return shutil.copytree(saved, tmp_path / "encoder")


def test_static_embeddings_load_and_have_no_limit_unless_one_is_set(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    module = StaticEmbedding(make_tokenizer("bert").backend_tokenizer, embedding_dim=8)
    SentenceTransformer(modules=[module], device="cpu").save(str(tmp_path), create_model_card=False)
    encoder = Encoder(str(tmp_path), "cpu", "float32")
    np.testing.assert_allclose(encoder.encode(TEXTS), reference(tmp_path), atol=1e-6)
    assert list(encoder.inspect([*TEXTS, "еда"])) == [(False, False)] * 3 + [(False, True)]
    limited = Encoder(EncoderSpec(str(tmp_path), max_tokens=16), "cpu", "float32")
    assert list(limited.is_cut(TEXTS)) == [False, False, True]


def test_word_embeddings_load(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, WordEmbeddings
    from sentence_transformers.sentence_transformer.modules.tokenizer import WhitespaceTokenizer

    words = WordEmbeddings(WhitespaceTokenizer(["pad", "fine", "poor", "day"]), torch.eye(4))
    model = SentenceTransformer(modules=[words, Pooling(4)], device="cpu")
    model.save(str(tmp_path), create_model_card=False)
    encoder = Encoder(str(tmp_path), "cpu", "float32")
    np.testing.assert_allclose(encoder.encode(TEXTS), reference(tmp_path), atol=1e-6)


def test_a_later_modules_weights_in_the_older_format_are_downloaded(folder, tmp_path, monkeypatch):
    snapshot = tmp_path / "snapshot"
    (folder / "pytorch_model.bin").touch()

    def download(name, allow_patterns, local_files_only, **_):
        for path in () if local_files_only else folder.rglob("*.*"):
            relative = path.relative_to(folder)
            if any(fnmatch(str(relative), pattern) for pattern in allow_patterns):
                (snapshot / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, snapshot / relative)
        return snapshot

    download("", ["*.json", "*.safetensors"], False)  # as an earlier release left it
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    vectors = Encoder("someone/dense", "cpu", "float32").encode(TEXTS)
    np.testing.assert_allclose(vectors, reference(folder), atol=1e-5)
    assert not (snapshot / "pytorch_model.bin").exists()


def test_a_pickle_that_holds_more_than_weights_is_refused(folder):
    torch.save({"linear.weight": Fraction(1)}, folder / "2_Dense" / "pytorch_model.bin")
    with pytest.raises(ObverseError, match="holds more than weights"):
        Encoder(str(folder), "cpu").encode(TEXTS)


OWN_CLASSES = {"AutoConfig": "own.OwnConfig", "AutoModel": "own.OwnModel"}


@pytest.mark.parametrize(
    ("changes", "pooling"),
    [
        ({"modules.json": {"2/type": "own.Module"}}, None),
        ({"config.json": {"model_type": "own", "auto_map": OWN_CLASSES}}, None),
        ({"config.json": {"model_type": "own", "auto_map": OWN_CLASSES}}, "cls"),
        ({"config.json": {"auto_map": OWN_CLASSES}}, None),
    ],
)
def test_custom_code_is_refused_and_never_run(folder, changes, pooling, monkeypatch, capsys):
    (change(folder, changes) / "own.py").write_text("print('it ran')")
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("it asked"))
    with pytest.raises(ObverseError, match="needs its own Python code") as refusal:
        Encoder(EncoderSpec(str(folder), pooling=pooling), "cpu").encode(TEXTS)
    assert "trust_remote_code" not in str(refusal.value)
    assert "it ran" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "name", ["config.json", "modules.json", "tokenizer.json", "model.safetensors"]
)
def test_a_damaged_file_gives_a_message(folder, name):
    change(folder, {"modules.json": {"2/type": "sentence_transformers.models.Normalize"}})
    change(folder, {"modules.json": {"2/path": "2_Normalize"}})
    (folder / name).write_text("{")
    with pytest.raises(ObverseError, match=r"cannot be loaded|damaged"):
        Encoder(str(folder), "cpu").encode(TEXTS)
