"""What a user might pick instead, on the `intents` study, where all are told the signatures.

Obverse gets them as `--ignore`, and the others train on the rows that `obverse augment` writes.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from benchmarks import data, learners
from benchmarks.peers import peer_process
from benchmarks.timing import Record, Records, cold_cache
from obverse import Classifier, augment_rows
from obverse.research.studies.comparisons.intents import Intents
from obverse.research.studies.comparisons.seed_data import SeedData

# The networks take minutes for each seed, so they get only the first.
_SEEDS, _SLOW = range(5), (learners.setfit, learners.distilbert)

Learn = Callable[[list[str]], learners.Outcome]


def _obverse(
    texts: list[str], labels: list[str], phrases: list[str], new: list[str]
) -> learners.Outcome:
    start = time.perf_counter()
    with cold_cache():
        return learners.outcome(start, Classifier(ignore=phrases).fit(texts, labels).predict, new)


def _figures(case: SeedData, learn: Learn) -> Record:
    """The study's metrics and the times, from one training and one call to predict."""
    asked: list[str] = []

    def listen(texts: Sequence[object]) -> NDArray[np.str_]:
        asked.extend(map(str, texts))
        return np.array(texts)

    case.measure(listen)
    found = learn(asked)
    answers = dict(zip(asked, found.predictions, strict=True))
    return case.measure(lambda texts: np.array([answers[str(text)] for text in texts])) | {
        "training_seconds": found.training_seconds,
        "texts_per_second": len(asked) / found.predicting_seconds,
    }


def run() -> Records:
    """For each rival: the figures of each seed, and their means."""
    intents, by_seed = Intents(data.source, "test"), dict[str, list[Record]]()
    with peer_process() as call:
        for seed in _SEEDS:
            case = intents(seed, 16)
            setup = case.setups["ignore"]
            given = list(map(str, setup.training.texts)), list(map(str, setup.training.labels))
            rivals: dict[str, Learn] = {
                "obverse": partial(_obverse, *given, setup.choices["ignore"])
            }
            rows = augment_rows(*given, ignore=setup.choices["ignore"])
            for peer in (learners.tfidf, learners.model2vec, *(() if seed else _SLOW)):
                rivals[peer.__name__] = partial(call, peer, *rows, seed)
            for name, learn in rivals.items():
                by_seed.setdefault(name, []).append(_figures(case, learn))
    means = {
        name: {key: mean(one[key] for one in seeds) for key in seeds[0]}
        for name, seeds in by_seed.items()
    }
    return {"alternatives": {"quality": means, "by_seed": by_seed}}
