"""Time and memory of `audit` and `train` with 100,000 production rows, from a cold cache."""

import csv
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import data
from benchmarks.timing import Records, measured
from obverse.research.corpora.shifted import crisis

_ROWS, _LABELLED = 100_000, 64


def _write_rows() -> None:
    """The study `crisis`, in the current folder. Its tweets recur, each time with a new number."""
    rows = crisis(data.source, "test")
    rows.training.write_csv("train.csv")
    shifted = rows.shifted.rows()
    with Path("log.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for number in range(_ROWS):
            text, label = shifted[number % len(shifted)]
            writer.writerow([number, f"{text} {number}", label if number < _LABELLED else ""])


def run() -> Records:
    with TemporaryDirectory() as folder, chdir(folder):
        _write_rows()
        record = {
            "rows": _ROWS,
            "train": measured("train train.csv --production log.csv --out model"),
            "audit": measured("audit model train.csv --production log.csv --to-label next.csv"),
        }
    return {"production_scale": record}
