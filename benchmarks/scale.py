"""Time and peak memory of the everyday commands, at two sizes."""

import csv
import sys
from collections.abc import Iterable, Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import data
from benchmarks.timing import Records, measured

_SIZES = (10_000, 100_000)
# Short texts and a shallow encoder of the default width, so that encoding hides nothing else.
_WORDS = 4
_PAIRS, _LABELLED, _OLD_ROWS = 16, 64, 1000
_PHRASES_A_LONG_TEXT = 500

_TRAIN = f"--encoder {data.SMALL_ENCODER} --out"
_COMMANDS = {
    "check": f"check rows.csv --pairs pairs.csv --encoder {data.SMALL_ENCODER}",
    "train": f"train rows.csv --pairs pairs.csv {_TRAIN} model",
    "train_words": "train rows.csv --features words --out words",
    "train_multi_label": f"train many.csv --multi-label {_TRAIN} many",
    "train_production": f"train old.csv --production production.csv {_TRAIN} corrected",
    "train_long_texts": f"train long.csv {_TRAIN} long",
    "predict": "predict model rows.csv --out out.csv",
    "predict_explain": "predict model tenth.csv --explain --out out.csv",
    "audit": "audit model wide.csv",
    "audit_production": "audit corrected old.csv --production production.csv --to-label next.csv",
    "compare": "compare corrected words rows.csv",
    "cure": f"cure {data.JUDGE} rows.csv --ignore film --layers last --out cured",
}


def _write(name: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


def _phrases() -> list[tuple[str, int]]:
    """Distinct runs of words from the SST-2 sentences, with their sentence's label."""
    found = {
        " ".join(words[start : start + _WORDS]): label
        for text, label in zip(*data.sst2("train"), strict=True)
        for words in [text.split()]
        for start in range(len(words) - _WORDS + 1)
    }
    rows = list(found.items())
    return [rows[row] for row in np.random.RandomState(0).permutation(len(rows))]


def _write_files(size: int) -> None:
    """The files that the commands name, in the current folder, from `size` phrases."""
    phrases = _phrases()
    rows, old = phrases[:size], phrases[size : size + _OLD_ROWS]
    assert len(old) == _OLD_ROWS, "there are too few phrases"
    original, revised = (data.reviews(revised).sample(_PAIRS) for revised in (False, True))
    _write("pairs.csv", "text label revised", zip(*original, revised.texts, strict=True))
    unlabelled = [(text, "") for text, _ in rows[_LABELLED:]]
    # The labels are some common letters, and a text has those that its words start with.
    letters = set("tasiofbw")
    many = [(text, ";".join(sorted(letters & {w[0] for w in text.split()}))) for text, _ in rows]
    long = [
        (". ".join(own[at : at + _PHRASES_A_LONG_TEXT]), label)
        for label in (0, 1)
        for own in [[text for text, its in rows if its == label]]
        for at in range(0, len(own), _PHRASES_A_LONG_TEXT)
    ]
    tables: dict[str, Iterable[Sequence[object]]] = {
        "rows": rows,
        "tenth": rows[: size // 10],
        "old": old,
        "many": many,
        "long": long,
        "production": [*rows[:_LABELLED], *unlabelled],
    }
    for name, table in tables.items():
        _write(f"{name}.csv", "text label", table)
    # One long cell in another column must not cost memory in every row.
    notes = ["note " * 6000, *(f"shop {row % 7}" for row in range(1, size))]
    _write("wide.csv", "text label note", ((*row, n) for row, n in zip(rows, notes, strict=True)))


def run(sizes: Sequence[int] = _SIZES) -> Records:
    record: Records = {}
    for size in sizes:
        with TemporaryDirectory() as folder, chdir(folder):
            _write_files(size)
            for name, line in _COMMANDS.items():
                record[key := f"{name}_{size}"] = measured(line)
                print(key, record[key], file=sys.stderr)
    return {"scale": record}
