"""What a user might pick instead, on the same rows and the same 16 pairs, which the others add."""

import time
from collections.abc import Callable
from functools import partial
from statistics import mean
from typing import Any

import numpy as np

from benchmarks import data, learners
from benchmarks.peers import peer_process
from benchmarks.timing import Record, Records, cold_cache
from obverse import Classifier
from obverse.model.options import DEFAULT_ENCODER

_PAIRS = 16
_TEST_ROWS = 128  # of each test set, which is what the slowest can read in a few minutes
_SETFIT_SECONDS, _DISTILBERT_SECONDS = 30, 90

Pair = tuple[str, int, str, int]
Task = tuple[data.Labelled, list[Pair], dict[str, data.Labelled]]


def _task(design: Any) -> Task:
    """The default study of this design, with the draw of its first seed."""
    from obverse.research.corpora.public import imdb, without_markup
    from obverse.research.studies.offsets.scenarios import scenarios_of, select_rows
    from obverse.settings import DataSettings

    settings = DataSettings(
        corpus="imdb", design=design, score_on="test", ood=True, extras=[], pair_pool=None
    )
    rows = select_rows(imdb(data.source).with_columns(without_markup("^(text|revised)$")), settings)
    scenario = scenarios_of(rows, settings)[0]
    texts, labels = every = data.Labelled(rows["text"].to_list(), scenario.labels)
    draw = scenario.draw(_PAIRS, 0)
    sides = zip(scenario.original[draw], scenario.revised[draw], strict=True)
    pairs = [(texts[old], int(labels[old]), texts[new], int(labels[new])) for old, new in sides]
    size = _TEST_ROWS // 2 if design == "shortcut" else _TEST_ROWS
    tests = {name: every.take(at).sample(size) for name, at in scenario.tests.items()}
    return every.take(scenario.train), pairs, tests


def _obverse(training: data.Labelled, pairs: list[Pair], texts: list[str]) -> learners.Outcome:
    start = time.perf_counter()
    with cold_cache():
        model = Classifier().fit(*training, pairs)
        return learners.outcome(start, model.predict, texts)


def _row(learn: Callable[..., learners.Outcome], tasks: dict[str, Task]) -> Record:
    row: Record = {}
    for name, (training, pairs, tests) in tasks.items():
        found = learn(training, pairs, [text for test in tests.values() for text in test.texts])
        ends = np.cumsum([len(test.texts) for test in tests.values()])
        parts = zip(np.split(found.predictions, ends), tests.values(), strict=False)
        accuracy = [100 * float(np.mean(part == test.labels)) for part, test in parts]
        if name == "imdb":
            row["imdb_average"] = mean([*accuracy[:2], mean(accuracy[2:])])
            row["training_seconds"] = found.training_seconds
            row["texts_per_second"] = len(found.predictions) / found.predicting_seconds
        else:
            row["shortcut_worst_group"] = min(accuracy)
        row[f"{name}_training"] = found.note
    return row


def run() -> Records:
    """Times are those of `imdb`, in one run."""
    tasks = {"imdb": _task("benchmark"), "shortcut": _task("shortcut")}
    with peer_process() as call:

        def peer(
            function: Any, options: tuple[Any, ...], training: Any, pairs: Any, texts: Any
        ) -> Any:
            revised = [pair[2:] for pair in pairs]
            originals = [pair[:2] for pair in pairs]
            rows = list(zip(training.texts, training.labels.tolist(), strict=True))
            return call(function, rows, originals + revised, texts, *options)

        rivals: dict[str, Callable[..., learners.Outcome]] = {
            "obverse": _obverse,
            "tfidf": partial(peer, learners.tfidf, ()),
            "setfit": partial(peer, learners.setfit, (DEFAULT_ENCODER, _SETFIT_SECONDS)),
            "distilbert": partial(peer, learners.distilbert, (_DISTILBERT_SECONDS,)),
        }
        return {"alternatives": {name: _row(learn, tasks) for name, learn in rivals.items()}}
