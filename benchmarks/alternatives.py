"""What a user might pick instead of Obverse, on a natural shift and on a planted shortcut.

On `crisis`, all get the training tweets and the same 64 labelled ones from production. A peer tries
several ways to use those, and its best on the scored rows is reported, which favours the peers.
On `intents`, Obverse is told the signatures, and TF-IDF trains on what `obverse augment` writes.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import data, learners
from benchmarks.learners import Outcomes, Rows
from benchmarks.peers import peer_process
from benchmarks.timing import Record, Records, cold_cache
from obverse import Classifier, augment_rows
from obverse.io.examples import Examples
from obverse.research.studies.comparisons.intents import Intents
from obverse.research.studies.comparisons.seed_data import SeedData
from obverse.research.studies.comparisons.shifts import Crisis

_SEEDS, _LABELLED = range(3), 64
_QUICK = (learners.tfidf, learners.sentence_encoder)
# These train a network, which is slow, so they get only the first seed.
_SLOW = (learners.model2vec, learners.setfit, learners.distilbert)

Figures = dict[str, Record]
"""One seed's metrics and times, for each way that a rival tried."""


def _rows(examples: Examples) -> Rows:
    return Rows(list(map(str, examples.texts)), list(map(str, examples.labels)))


def _obverse(model: Classifier, old: Rows, new: list[str], **production: Any) -> Outcomes:
    start = time.perf_counter()
    with cold_cache():
        return {"defaults": learners.outcome(start, model.fit(*old, **production).predict, new)}


def _figures(case: SeedData, learn: Callable[[list[str]], Outcomes]) -> Figures:
    """The study's metrics and the times, from one call to train and predict."""
    asked: list[str] = []

    def listen(texts: Sequence[object]) -> NDArray[np.str_]:
        asked.extend(map(str, texts))
        return np.array(texts)

    def measured(found: learners.Outcome) -> Record:
        answers = dict(zip(asked, found.predictions, strict=True))
        return case.measure(lambda texts: np.array([answers[str(text)] for text in texts])) | {
            "training_seconds": found.training_seconds,
            "texts_per_second": len(asked) / found.predicting_seconds,
        }

    case.measure(listen)
    return {way: measured(found) for way, found in learn(asked).items()}


def summary(seeds: list[Figures], metric: str) -> Record:
    """The means of the way whose mean `metric` is highest, and that metric in the first seed."""
    best = max(seeds[0], key=lambda way: mean(seed[way][metric] for seed in seeds))
    means = {key: mean(seed[best][key] for seed in seeds) for key in seeds[0][best]}
    return {"way": best, "seeds": len(seeds), "first_seed": seeds[0][best][metric], **means}


def _record(by_seed: dict[str, list[Figures]], metric: str) -> Record:
    quality = {name: summary(seeds, metric) for name, seeds in by_seed.items()}
    return {"quality": quality, "by_seed": by_seed}


def _natural(call: Callable[..., Outcomes]) -> Record:
    crisis, by_seed = Crisis(data.source, "test"), dict[str, list[Figures]]()
    for seed in _SEEDS:
        case = crisis(seed, _LABELLED)
        old, few = (_rows(case.setups[name].training) for name in ("", "production_only"))
        given = {"production": few.texts, "production_labels": few.labels}
        rivals = {"obverse": partial(_obverse, Classifier(seed=seed), old, **given)}
        for peer in (*_QUICK, *(() if seed else _SLOW)):
            rivals[peer.__name__] = partial(call, peer, old, few, seed)
        for name, learn in rivals.items():
            by_seed.setdefault(name, []).append(_figures(case, learn))
    return _record(by_seed, "production")


def _planted() -> Record:
    intents, by_seed = Intents(data.source, "test"), dict[str, list[Figures]]()
    for seed in _SEEDS:
        case = intents(seed, 16)
        setup = case.setups["ignore"]
        old, signatures = _rows(setup.training), setup.choices["ignore"]
        copies = Rows(*augment_rows(*old, ignore=signatures))
        rivals = {
            "obverse": partial(_obverse, Classifier(ignore=signatures), old),
            "tfidf": partial(learners.tfidf, copies, Rows([], []), seed),
        }
        for name, learn in rivals.items():
            by_seed.setdefault(name, []).append(_figures(case, learn))
    return _record(by_seed, "shuffled")


def run() -> Records:
    with peer_process() as call:
        return {"alternatives": _natural(call), "alternatives_planted": _planted()}
