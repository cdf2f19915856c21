"""The whole of `obverse train` on Banking77, beside a script that does its core."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import data
from benchmarks.timing import Records, cold_cache, compared, interleave
from obverse.encoding.catalogue import describe, locate
from obverse.encoding.encoder import Encoder
from obverse.spec import DEFAULT_ENCODER

_SCRIPT = """
import csv, sys
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegressionCV
encoder, file = sys.argv[1:]
texts, labels = zip(*list(csv.reader(open(file, newline="", encoding="utf-8")))[1:])
vectors = SentenceTransformer(encoder).encode(["query: " + text for text in texts])
search = LogisticRegressionCV(
    Cs=[1, 10, 100], cv=5, class_weight="balanced", max_iter=1000, n_jobs=-1,
    l1_ratios=(0,), scoring="accuracy", use_legacy_attributes=False,
).fit(vectors - vectors.mean(axis=0), labels)
print(search.scores_.mean(axis=0).max())
"""
_MOST_LOSS = 0.005


def run() -> Records:
    """Quality is the accuracy on held-out folds. The peer centres its vectors, to fit faster."""
    file, (_, encoder) = data.source("banking_data/train.csv"), locate(describe(DEFAULT_ENCODER))

    def output(*arguments: str | Path) -> str:
        command = [sys.executable, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def ours(_: int) -> float:
        with TemporaryDirectory() as folder:
            output("-m", "obverse", "train", file, "--out", folder)
            facts = json.loads(Path(folder, "model.json").read_bytes())
        return float(facts["training"]["held_out_accuracy"])

    def peer(_: int) -> float:
        return float(output("-c", _SCRIPT, encoder, file))

    with cold_cache():
        # Like the download, packing the encoder's weights is done once on a machine.
        Encoder(describe(DEFAULT_ENCODER), allow_int8=True).encode(["Any text."])
        runs = interleave({"ours": ours, "peer": peer}, rounds=1)
    [accuracy], [peers] = runs["ours"].results, runs["peer"].results
    quality = {"accuracy": accuracy, "peer_accuracy": peers}
    return {"train": compared(runs["ours"], runs["peer"], quality, accuracy >= peers - _MOST_LOSS)}
