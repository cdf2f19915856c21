"""Whole commands on a Hugging Face classifier, beside transformers' `pipeline`.

The peer does none of a command's own work. It is handed the distinct texts that the command
scored, all at once, and scores them sorted by length, in batches of the size that suits it best.
"""

import csv
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import data
from benchmarks.timing import Record, Records, cold_cache, compared, interleave
from obverse.encoding.cache import cache_folder
from obverse.encoding.catalogue import describe
from obverse.encoding.encoder import Encoder
from obverse.evaluation.huggingface_model import model_folder
from obverse.spec import DEFAULT_ENCODER

# The rows of SST-2 that each command gets, so that each scores about 20,000 tokens.
_COMMANDS = {
    "evaluate old rows.csv": 872,
    "test old rows.csv --ignore movie --swap gender": 200,
    "compare old new rows.csv": 436,
    "audit old rows.csv": 436,
}
_BATCH_SIZES, _TEXTS_TRIED = (8, 16, 32, 64), 64
_MOST_DIFFERENCE = 0.001
# The command as it is, but for keeping each model's answers.
_OURS = """
import atexit, json, pathlib
from obverse.cli import main
from obverse.evaluation.function_scorer import FunctionScorer
answers, predict_proba = {}, FunctionScorer.predict_proba
def keeping(scorer, texts):
    rows = predict_proba(scorer, texts)
    answers.setdefault(scorer.name, {}).update(zip(texts, rows[:, 1].tolist()))
    return rows
FunctionScorer.predict_proba = keeping
atexit.register(lambda: pathlib.Path("ours.json").write_text(json.dumps(answers)))
main()
"""
_PEER = """
import json, sys
from transformers import pipeline
differences = []
for name, ours in json.load(open("ours.json")).items():
    classify = pipeline("text-classification", name, device="cpu", top_k=None, truncation=True)
    lengths = dict(zip(ours, map(len, classify.tokenizer(list(ours))["input_ids"])))
    texts = sorted(ours, key=lengths.get)
    for text, answer in zip(texts, classify(texts, batch_size=int(sys.argv[1]))):
        score = {one["label"]: one["score"] for one in answer}["POSITIVE"]
        differences.append((abs(score - ours[text]), lengths[text]))
print(json.dumps(differences))
"""


def _best_batch_size(model: Path, texts: list[str]) -> int:
    """Tried on texts of the median length, as a sorted batch has little padding."""
    from transformers import pipeline

    classify = pipeline("text-classification", str(model), device="cpu", top_k=None)
    ordered = sorted(texts, key=lambda text: len(classify.tokenizer.tokenize(text)))
    some = ordered[len(texts) // 2 :][:_TEXTS_TRIED]

    def in_batches(size: int, _: int) -> None:
        classify(some, batch_size=size)

    runs = interleave({str(size): partial(in_batches, size) for size in _BATCH_SIZES}, rounds=2)
    return int(min(runs, key=lambda size: min(runs[size].seconds)))


def _timed(command: str, folder: Path, batch_size: int) -> Record:
    def output(script: str, *arguments: str) -> str:
        line = [sys.executable, "-c", script, *arguments]
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
        # An exit code of 1 or 2 may be a gate's verdict.
        if done.returncode not in (0, 1, 2) or "Error: " in done.stderr:
            sys.exit(done.stderr)
        return done.stdout

    def ours(_: int) -> str:
        shutil.rmtree(cache_folder() / "vectors", ignore_errors=True)
        return output(_OURS, *command.split())

    runs = interleave({"ours": ours, "peer": lambda _: output(_PEER, str(batch_size))}, rounds=3)
    differences, lengths = np.transpose(json.loads(runs["peer"].results[0]))
    quality = {"greatest_difference": differences.max()}
    sizes = {"texts": len(lengths), "tokens": int(lengths.sum()), "peer_batch_size": batch_size}
    is_equal = differences.max() <= _MOST_DIFFERENCE
    return compared(runs["ours"], runs["peer"], quality, is_equal, **sizes)


def run() -> Records:
    """Quality is the greatest difference in any probability that a command used."""
    model, rows, records = model_folder(data.JUDGE), data.sst2("dev"), {}
    batch_size = _best_batch_size(model, rows.texts)
    with TemporaryDirectory() as name, cold_cache():
        # The audit uses the encoder. Like its download, packing it is done once on a machine.
        Encoder(describe(DEFAULT_ENCODER), allow_int8=True).encode(["Any text."])
        for copy in ("old", "new"):
            Path(name, copy).symlink_to(model)
        for command, count in _COMMANDS.items():
            texts, labels = rows.sample(count)
            named = np.array(["negative", "positive"])[labels]
            with Path(name, "rows.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("text", "label"), *zip(texts, named, strict=True)])
            records[f"classifier_{command.split()[0]}"] = _timed(command, Path(name), batch_size)
    return records
