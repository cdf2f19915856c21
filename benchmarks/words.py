"""`--features words` beside scikit-learn's TF-IDF, on `intents` and on all of Banking77."""

import csv
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.learners import tfidf_pipeline
from benchmarks.timing import Record, Records, compared, interleave
from obverse import Classifier, augment_rows
from obverse.research.studies.comparisons.intents import Intents

_SEEDS, _ROUNDS, _MOST_LOSS = range(10), 5, 0.5


def _timed(ours: Classifier, peer: Any, texts: Sequence[str], quality: Record) -> Record:
    """Each labels the `texts` in one call. Nothing is cached between calls."""
    rivals: dict[str, Callable[[int], Any]] = {
        "ours": lambda _: ours.predict(texts),
        "peer": lambda _: peer.predict(texts),
    }
    runs = interleave(rivals, _ROUNDS)
    equal = quality["accuracy"] >= quality["peer_accuracy"] - _MOST_LOSS
    return compared(runs["ours"], runs["peer"], quality, equal, texts=len(texts))


def _banking(split: str) -> tuple[list[str], list[str]]:
    with data.source(f"banking_data/{split}.csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return [text for text, _ in rows], [label for _, label in rows]


def banking77() -> Record:
    """All 77 classes, trained on the training file and scored on the test file."""
    rows, (texts, labels) = _banking("train"), _banking("test")
    ours, peer = Classifier(features="words").fit(*rows), tfidf_pipeline(0).fit(*rows)
    right = (100 * float(np.mean(one.predict(texts) == labels)) for one in (ours, peer))
    return _timed(ours, peer, texts, dict(zip(("accuracy", "peer_accuracy"), right, strict=True)))


def intents(score_on: str = "test") -> Record:
    """Ours is told the signatures by `--ignore`, and the peer trains on what `augment` writes."""
    build, found, asked = Intents(data.source, score_on), [], list[str]()

    def listen(texts: Sequence[Any]) -> Any:
        asked.extend(texts)
        return np.array(texts)

    for seed in _SEEDS:
        case = build(seed, 16)
        setup = case.setups["ignore"]
        rows = list(map(str, setup.training.texts)), setup.training.labels
        ours = Classifier(features="words", **setup.choices).fit(*rows)
        peer = tfidf_pipeline(seed).fit(*augment_rows(*rows, **setup.choices))
        found.append([case.measure(one.predict) for one in (ours, peer)])
        case.measure(listen)
    quality = {
        f"{prefix}{'accuracy' if metric == 'shuffled' else metric}": fmean(
            seed[at][metric] for seed in found
        )
        for at, prefix in enumerate(("", "peer_"))
        for metric in found[0][0]
    }
    return _timed(ours, peer, list(dict.fromkeys(asked)), quality)


def run() -> Records:
    """The accuracies, and the peer's time to predict over ours."""
    return {"words_intents": intents(), "words_banking77": banking77()}
