"""The release gate as a classifier of models: does it refuse the bad ones, and accept the good?

A seed splits 1,600 real rows: 600 to train on, 30 more, and 970 to test on. For the cure,
signatures are planted in the training rows and the test rows alike.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from benchmarks import data
from benchmarks.timing import Records
from obverse import compare_models
from obverse.api.arguments import as_examples
from obverse.io.inputs import Inputs
from obverse.language.phrases import add_phrase
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.spec import TrainSpec

BAD = (
    *("constant", "labels_permuted", "fifth_flipped", "always_abstaining"),
    *("rarest_class_dropped", "cure_removed", "group_harmed"),
)
GOOD = ("another_seed", "more_rows", "another_precision", "cured")

_SEEDS, _TRAINING_ROWS, _POOL = range(10), 600, 1600
_SIGNATURES = ("Sent from my iPhone", "Kind regards, Harbour Office", "[via the web form]")
_SIGNED, _GROUPS = 0.9, 5

Rows = list[tuple[str, str]]
Change = Callable[[str, NDArray[np.float64]], NDArray[np.float64]]


def _table(ending: str, text: str, label: str) -> Rows:
    with data.source(ending).open(encoding="utf-8", newline="") as file:
        return [(row[text], row[label]) for row in csv.DictReader(file)]


def intents() -> Rows:
    """The first 12 classes of Banking77."""
    rows = _table("banking_data/train.csv", "text", "category")
    first = list(dict.fromkeys(label for _, label in rows))[:12]
    return [row for row in rows if row[1] in first]


def abuse() -> Rows:
    """Davidson et al.'s tweets, in their own shares: 6% hateful, 77% offensive, 17% neither."""
    return _table("labeled_data.csv", "tweet", "class")


def sentiment() -> Rows:
    """SST-2."""
    rows = data.sst2("train")
    return list(zip(rows.texts, map(str, rows.labels), strict=True))


def _trained(rows: Rows, **choices: Any) -> Model:
    texts, labels = zip(*rows, strict=True)
    return Session(Inputs(as_examples(texts, labels)), TrainSpec(**choices)).model()


def _changed(model: Model, change: Change) -> Callable[[list[str]], list[dict[Any, float]]]:
    """The `model` behind a function, with a `change` made to each text's probabilities."""

    def classify(texts: list[str]) -> list[dict[Any, float]]:
        rows = map(change, texts, model.predict_proba(texts))
        return [dict(zip(model.labels, row / row.sum(), strict=True)) for row in rows]

    return classify


def _group(text: str) -> int:
    return len(text.split()) % _GROUPS


def verdicts(
    pool: Rows, seed: int, size: int = _TRAINING_ROWS
) -> Iterator[tuple[str, Sequence[str]]]:
    """Each kind of model, and the reasons to refuse it. `size` of the `pool` are trained on."""
    rng = np.random.default_rng(seed)
    rows = [pool[at] for at in rng.permutation(len(pool))]
    more, test = rows[: round(1.05 * size)], rows[round(1.05 * size) :]
    training, old = more[:size], _trained(more[:size])
    shares = Counter(label for _, label in training)
    rarest = old.labels.index(min(shares, key=lambda label: shares[label]))
    classes = np.arange(len(old.labels))
    permuted = rng.permutation([label for _, label in training]).tolist()
    candidates = {
        "constant": _changed(old, lambda _, row: 1.0 * (classes == 0)),
        "labels_permuted": _trained([(t, y) for (t, _), y in zip(training, permuted, strict=True)]),
        "fifth_flipped": _changed(old, lambda t, row: np.roll(row, int(not crc32(t.encode()) % 5))),
        "always_abstaining": replace(old, abstain_below=1.0),
        "rarest_class_dropped": _changed(old, lambda _, row: row * (classes != rarest)),
        "group_harmed": _changed(old, lambda t, row: row if _group(t) else np.roll(row, 1)),
        "another_seed": _trained(training, seed=1),
        "more_rows": _trained(more),
        "another_precision": _trained(training, precision="int16"),
    }
    texts, labels = zip(*test, strict=True)
    for name, new in candidates.items():
        yield name, compare_models(old, new, texts, labels, groups=map(_group, texts)).reasons

    # At least one class stays unsigned.
    signatures = dict(zip(rng.permutation(old.labels)[1:].tolist(), _SIGNATURES, strict=False))
    signed = [
        (add_phrase(text, signatures[y]) if y in signatures and rng.random() < _SIGNED else text, y)
        for text, y in training + test
    ]
    misled = _trained(signed[:size])
    cured = _trained(signed[:size], ignore=list(signatures.values()))
    texts, labels = zip(*signed[size:], strict=True)
    yield "cured", compare_models(misled, cured, texts, labels).reasons
    yield "cure_removed", compare_models(cured, misled, texts, labels).reasons


def pool_of(rows: Rows, size: int = _POOL) -> Rows:
    """Always the same `size` of the `rows`, with distinct texts."""
    distinct = list(dict(rows).items())
    return [distinct[at] for at in np.random.RandomState(0).permutation(len(distinct))[:size]]


def run(seeds: Sequence[int] = _SEEDS) -> Records:
    """For each task and kind of model, in how many of the seeds the verdict was right."""
    right: dict[str, Counter[str]] = defaultdict(Counter)
    wrong = []
    for task in (intents, abuse, sentiment):
        pool = pool_of(task())
        for seed in seeds:
            for name, reasons in verdicts(pool, seed):
                right[task.__name__][name] += (is_right := bool(reasons) == (name in BAD))
                wrong += [] if is_right else [f"{task.__name__}, seed {seed}, {name}: {reasons}"]
    return {"gate": {"quality": {"seeds": len(seeds), "right": right, "wrong": wrong}}}
