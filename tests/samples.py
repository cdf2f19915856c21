"""The small data that the tests share. All of it is made here or model-written."""

import csv
import io
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch

from obverse.offsets.shift import VectorPairs

ROOT = Path(__file__).parents[1]
REVIEWS, PAIRS, TEST = (ROOT / "examples" / f"{name}.csv" for name in ("reviews", "pairs", "test"))
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

OPPOSITES = {"good": "bad", "lovely": "awful", "superb": "dire", "pleasant": "dreary"}
LEXICON = {word: [other] for pair in OPPOSITES.items() for word, other in (pair, pair[::-1])}


@contextmanager
def serving(handler):
    """Yields the address of an HTTP server on loopback, whose requests go to this class."""
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def read_csv(path):
    return parse_csv(Path(path).read_bytes().decode("utf-8-sig"))


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def sentences(count, seed, nouns=("plot", "cast", "score", "ending")):
    """(words, label) rows in which one adjective gives the label."""
    rng = np.random.default_rng(seed)
    for index in range(count):
        label = index % 2
        adjective = rng.choice(list(OPPOSITES if label else OPPOSITES.values()))
        start = rng.choice(["the", "i found the", "frankly the", "we agreed that the"])
        end = rng.choice(["", "overall", "at times", "from the start"])
        yield f"{start} {rng.choice(nouns)} was {adjective} {end}".split(), label


def labelled(count, seed):
    words, labels = zip(*sentences(count, seed), strict=True)
    return words, np.array(labels)


def shortcut_vectors(seed, classes=2, rows=60, pairs=16, size=24):
    """Each class has a true direction, and in training also a longer, spurious one.

    Returns training rows, pairs that link neighbouring classes only, and test rows whose spurious
    direction is another class's.
    """
    rng = np.random.default_rng(seed)
    true, spurious = np.eye(size)[:classes], 3 * np.eye(size)[classes : 2 * classes]

    def draw(labels, domains):
        noise = 0.15 * rng.standard_normal((len(labels), size))
        return (true[labels] + spurious[domains] + noise).astype(np.float32)

    labels = np.arange(rows * classes) % classes
    low = np.arange(pairs) // 2 % (classes - 1)
    old, new = low + np.arange(pairs) % 2, low + 1 - np.arange(pairs) % 2
    linked = VectorPairs(draw(old, old), old, draw(new, old), new)
    return (draw(labels, labels), labels), linked, (draw(labels, (labels + 1) % classes), labels)
