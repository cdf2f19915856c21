"""Texts that are longer than the encoder's window."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse import Classifier
from obverse.encoding import windowed
from obverse.encoding.catalogue import ReaderSpec
from obverse.encoding.encoder import Encoder
from obverse.encoding.fast.packed import why_unsupported
from obverse.encoding.features import Features
from obverse.encoding.windows import Split, Windows
from obverse.proof.answers import Answers
from tests.encoding.test_reader import save_reader
from tests.encoding.tiny_encoders import LIMIT, change, save_encoder

LONG = "A text. It goes on and on, and on again. " * 4


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return str(save_encoder(tmp_path_factory.mktemp("tiny"), "bert"))


@given(st.lists(st.sampled_from(["a", "word ", ". ", "\n", "好", "。", "b" * 90]), max_size=200))
def test_windows_fit_and_hold_all_of_a_text_in_order(parts):
    split = Windows().split(text := "".join(parts), lambda one: min(len(one), 70))
    windows = split.passages or [split.start.strip()]
    assert max(map(len, windows)) <= 70
    assert "".join("".join(windows).split()) == "".join(text.split())


@pytest.mark.parametrize("long", [LONG, "好香" * 40])
def test_only_a_long_text_has_another_vector_and_its_end_counts(folder, long):
    encoder, texts = Encoder(folder), ["short", f"{long} a", f"{long} b"]
    plain, whole = encoder.encode(texts), Features(encoder, windows=Windows()).encode(texts)
    np.testing.assert_array_equal(plain[0], whole[0])
    np.testing.assert_allclose(plain[1], plain[2], atol=1e-6)
    assert np.abs(whole[1] - whole[2]).max() > 1e-4
    np.testing.assert_allclose(np.linalg.norm(whole, axis=1), 1, atol=1e-6)


@pytest.mark.parametrize(("room", "splits"), [(10_000, 3), (3 * len(LONG), 4), (0, 5)])
def test_a_text_is_split_once_for_all_models_while_there_is_room(folder, monkeypatch, room, splits):
    seen, split = [], Windows.split
    monkeypatch.setattr(Windows, "split", lambda *given: seen.append(1) or split(*given))
    monkeypatch.setattr(windowed, "_MOST_BYTES_REMEMBERED", room)
    windows, (a, b, c) = Windows(50_000 + room), (f"{LONG} {end}" for end in "abc")
    first, second, third = (
        Features(Encoder(folder), windows=windows).encode(texts) for texts in ([a, b], [b, c], [a])
    )
    np.testing.assert_array_equal([first[1], first[0]], [second[0], third[0]])
    assert len(seen) == splits


def test_a_text_that_just_fits_keeps_its_vector(folder):
    encoder, texts = Encoder(folder), [" ".join("a" * (LIMIT - 2)), " ".join("a" * LIMIT + "b")]
    same = encoder.encode(texts) == Features(encoder, windows=Windows()).encode(texts)
    assert same.all(axis=1).tolist() == [True, False]


def test_the_start_moves_toward_the_last_passage_and_the_unusual_one():
    start, usual, unusual = np.eye(3, dtype=np.float32)
    passages = np.stack([usual] * 20 + [unusual] + [usual] * 5)
    expected = start + 0.45 * 0.5 * (usual / 3 + unusual * 2 / 3 - usual)
    found = Split("", (), in_start=10, rest=0.5).pool(start, passages)
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-6)


def test_an_encoder_off_the_fast_path_reads_the_same_windows(folder, tmp_path):
    slow = change(Path(shutil.copytree(folder, tmp_path / "slow")), {"config.json": {"new": 1}})
    encoders = [Encoder(str(one), precision="float32") for one in (folder, slow)]
    assert why_unsupported(encoders[1].spec, slow)
    fast, general = (Features(one, windows=Windows()).encode([LONG, "a"]) for one in encoders)
    np.testing.assert_allclose(fast, general, atol=1e-3)


def test_the_reader_reads_all_of_both_fields_in_linear_time(tmp_path):
    save_reader(tmp_path, "roberta")
    features = Features(None, Encoder(ReaderSpec(str(tmp_path))), ["Good."], 2, Windows())
    texts = [(LONG, LONG), (f"{LONG}x", LONG), (LONG, f"{LONG}x")]
    assert features.reader.uncached(texts * 2) == texts
    whole, *edited = features.encode(texts)
    assert not features.reader.uncached(texts)
    assert np.abs(edited - whole).max(axis=1).min() > 1e-4
    assert not any(one.cut for one in features.inspect(texts))
    once, tenfold = map(len, features.tokenise([(LONG, LONG), (LONG * 10, LONG * 10)]))
    assert tenfold < 12 * once


def test_only_a_text_past_the_limit_is_said_to_be_truncated(folder):
    features = Features(Encoder(folder), fields=2, windows=Windows(len(LONG)))
    texts = [("a", LONG), ("a", f"{LONG}a"), ("a", f"{LONG}b"), ("a", f"{LONG[:-3]}x.")]
    assert [one.cut for one in features.inspect(texts)] == [False, True, True, False]
    whole, first, second, edited = features.tokenise(texts)
    assert whole == first == second != edited


def test_a_model_reads_in_windows_unless_told_or_saved_otherwise(folder, tmp_path):
    def reads_the_end(model):
        first, second = model.as_model().load_features().encode([f"{LONG}a", f"{LONG}x"])
        reads = np.abs(first - second).max() > 1e-4
        assert Answers(model.as_model()).misses(f"{LONG}a", f"{LONG}x") != reads
        return reads

    rows = ["a b", "a c", "a d", "x y", "x z", "x w"], [0, 0, 0, 1, 1, 1]
    assert not reads_the_end(Classifier(folder, truncate=True).fit(*rows))
    Classifier(folder).fit(*rows).save(tmp_path)
    assert reads_the_end(Classifier.load(tmp_path))
    stored = json.loads((tmp_path / "model.json").read_text())
    assert stored["format"] == 3
    del stored["windows"], stored["spec"]
    (tmp_path / "model.json").write_text(json.dumps(stored | {"format": 1}))
    assert not reads_the_end(Classifier.load(tmp_path))
