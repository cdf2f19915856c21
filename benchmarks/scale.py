"""Time and peak memory of `obverse check`, `train`, `predict` and `audit`, at two sizes."""

import csv
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import data
from benchmarks.timing import Record, Records, cold_cache

_SIZES = (10_000, 100_000)
# Short texts and a shallow encoder of the default width, so that encoding hides nothing else.
_WORDS = 4
_PAIRS = 16


def _write(path: Path, rows: list[tuple[object, ...]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def _phrases() -> list[tuple[object, ...]]:
    """Distinct runs of words from the SST-2 sentences, with their sentence's label."""
    found = {
        " ".join(words[start : start + _WORDS]): label
        for text, label in zip(*data.sst2("train"), strict=True)
        for words in [text.split()]
        for start in range(len(words) - _WORDS + 1)
    }
    rows = list(found.items())
    return [rows[row] for row in np.random.RandomState(0).permutation(len(rows))]


def _measured(*arguments: str | Path) -> Record:
    """With no vector cached."""
    command = [sys.executable, "-m", "obverse", *map(str, arguments)]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    with cold_cache():
        start = time.perf_counter()
        _, status, usage = os.wait4(
            os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0
        )
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"obverse {arguments[0]} failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": seconds, "peak_gb": usage.ru_maxrss * unit / 1e9}


def run() -> Records:
    phrases, record = _phrases(), {}
    if len(phrases) < max(_SIZES):
        sys.exit(f"There are only {len(phrases)} phrases.")
    old, new = (data.reviews(revised).sample(_PAIRS) for revised in (False, True))
    with TemporaryDirectory() as name:
        folder, model = Path(name), Path(name, "model")
        header = ("text", "label", "revised")
        pairs = _write(folder / "pairs.csv", [header, *zip(*old, new.texts, strict=True)])
        for size in _SIZES:
            file = _write(folder / "rows.csv", [header[:2], *phrases[:size]])
            record[f"check_{size}"] = _measured(
                "check", file, "--pairs", pairs, "--encoder", data.SMALL_ENCODER
            )
            record[f"train_{size}"] = _measured(
                "train", file, "--pairs", pairs, "--out", model, "--encoder", data.SMALL_ENCODER
            )
            record[f"predict_{size}"] = _measured(
                "predict", model, file, "--out", folder / "out.csv"
            )
            # One long cell in another column must not cost memory in every row.
            notes = ["note " * 6000, *(f"shop {row % 7}" for row in range(1, size))]
            rows = [(*row, note) for row, note in zip(phrases, notes, strict=False)]
            wide = _write(folder / "wide.csv", [("text", "label", "note"), *rows])
            record[f"audit_{size}"] = _measured("audit", model, wide)
    return {"scale": record}
