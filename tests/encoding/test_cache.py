"""A cache that cannot be used costs one warning, and never the vectors."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from obverse.encoding.cache import VectorCache
from obverse.encoding.encoder import Encoder
from tests.samples import SMALL_ENCODER

TEXTS = [f"text {number}" for number in range(6)]
connect = sqlite3.connect


def read_only(path, monkeypatch):
    # File modes would not stop a test that runs as root.
    monkeypatch.setattr(
        sqlite3, "connect", lambda *_, **__: connect(f"file:{path}?mode=ro", uri=True)
    )


def full(path, monkeypatch):
    def connect_with_no_room(*_, **__):
        database = connect(path)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_with_no_room)


def overwritten(path, _):
    path.write_bytes(b"not a database" * 100)


def damaged_after_the_header(path, _):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))


def file_in_place_of_the_folder(path, _):
    path.unlink()
    path.parent.rmdir()
    path.parent.touch()


@pytest.fixture
def encoder(monkeypatch, tmp_path):
    """An encoder that has cached the first text."""
    monkeypatch.setenv("OBVERSE_CACHE", str(tmp_path))
    encoder = Encoder(SMALL_ENCODER, "cpu")
    encoder.encode(TEXTS[:1])
    return encoder


@pytest.mark.parametrize(
    "spoil", [read_only, full, overwritten, damaged_after_the_header, file_in_place_of_the_folder]
)
def test_an_unusable_cache_gives_one_warning_and_the_vectors(encoder, spoil, monkeypatch, capsys):
    [expected] = encoder.run([TEXTS])
    spoil(encoder._cache.path, monkeypatch)
    for user in (encoder, encoder, Encoder(SMALL_ENCODER, "cpu")):
        np.testing.assert_allclose(user.encode(TEXTS), expected, atol=0.02)
    assert capsys.readouterr().err.count("Warning: the vector cache") == 1


def test_a_read_only_cache_is_still_read(encoder, monkeypatch):
    read_only(encoder._cache.path, monkeypatch)
    encoder.encode(TEXTS)
    assert [text for text, _ in encoder._cache.get(TEXTS)] == TEXTS[:1]


@pytest.mark.parametrize("value", ["NULL", "'words'", "x''"])
def test_an_entry_that_is_not_a_vector_is_made_again(encoder, value):
    with closing(connect(encoder._cache.path)) as database, database:
        database.execute(f"UPDATE vectors SET vector = {value}, checksum = 0")
    assert encoder.encode(TEXTS[:1]).shape == (1, 384)


def test_a_premise_and_a_hypothesis_keep_the_key_of_earlier_releases():
    cache = VectorCache("reader", "identity")
    cache.put(["It rains.\0It is wet."], np.ones((1, 2), np.float32))
    asked = [("It rains.", "It is wet."), ("It rains.It", " is wet.")]
    assert [pair for pair, _ in cache.get(asked)] == asked[:1]
