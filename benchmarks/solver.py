"""50 seeds of the mean offset with cross-validation, beside `LogisticRegressionCV`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from benchmarks import data, logistic
from benchmarks.timing import Records, compared, interleave
from obverse.encoding.catalogue import describe
from obverse.encoding.encoder import Encoder
from obverse.offsets.methods import MeanOffset
from obverse.offsets.shift import Labels, Vectors
from obverse.research.solver.batched import solve
from obverse.research.solver.training_set import TrainingSet
from obverse.spec import DEFAULT_ENCODER

CS = (1e-3, 1e-2, 0.1, 1.0)
MOST_ERROR = 1e-3

_SEEDS, _PAIRS, _POOL = 50, 16, 128
_TOKENS = 64  # which spares encoding, and leaves the problem as large as it is
_DEFAULT_TOLERANCE = 1e-4
_TOLERANCES = (1e-5, 1e-6, 1e-7, 1e-8)


def problem(model: str = DEFAULT_ENCODER) -> tuple[Vectors, Labels, list[TrainingSet]]:
    """The IMDb reviews, and each seed's set: negatives, their shifts, positives, their shifts."""
    encoder, (texts, labels) = Encoder(describe(model, _TOKENS)), data.reviews().sample(10_000)
    vectors = encoder.encode(texts)
    revised = encoder.encode(data.reviews(revised=True).sample(_POOL).texts)
    sets = []
    for rng in map(np.random.RandomState, range(_SEEDS)):
        pool, order = rng.permutation(_POOL), rng.permutation(len(labels))
        drawn = np.concatenate([pool[labels[pool] == y][: _PAIRS // 2] for y in (0, 1)])
        pairs = vectors[drawn], labels[drawn], revised[drawn], 1 - labels[drawn]
        method = MeanOffset().fit(vectors, labels, pairs)
        classes = [order[labels[order] == label] for label in (0, 1)]
        rows = np.concatenate([np.tile(own, 2) for own in classes])
        moved = np.concatenate([np.repeat([False, True], len(own)) for own in classes])
        sets.append(TrainingSet(rows, None, moved, (method.shift(0, 1), method.shift(1, 0))))
    return vectors, labels, sets


def error(
    vectors: Vectors, labels: Labels, sets: Sequence[TrainingSet], weights: Any, cs: Any
) -> float:
    """The greatest relative distance of a seed's weights from the tight optimum at its C."""

    def distance(one: TrainingSet, found: Vectors, c: float) -> float:
        rows, wanted = logistic.built(vectors.astype(float), labels, one)
        optimum = logistic.fitted(rows - rows.mean(axis=0), wanted, c, 1e-10).coef_[0]
        return float(np.linalg.norm(found - optimum) / np.linalg.norm(optimum))

    return float(max(Parallel(-1)(map(delayed(distance), sets, weights, cs))))


def _peer(vectors: Vectors, labels: Labels, sets: Sequence[TrainingSet], tolerance: float) -> Any:
    """One seed on each core, which is faster than sharing a seed's folds or products."""

    def fit(one: TrainingSet) -> tuple[Vectors, float]:
        model = logistic.validated(*logistic.built(vectors, labels, one), CS, tolerance)
        return model.coef_[0], float(model.C_)

    return list(zip(*Parallel(-1)(map(delayed(fit), sets)), strict=True))


def run() -> Records:
    """The peer gets the loosest tolerance that meets the quality. Two other forms are timed too."""
    vectors, labels, sets = whole = problem()
    few = vectors, labels, sets[:4]
    errors = {tolerance: error(*few, *_peer(*few, tolerance)) for tolerance in _TOLERANCES}
    enough = next(
        (t for t in errors if errors[t] <= MOST_ERROR), min(errors, key=errors.__getitem__)
    )
    solve(*whole, CS, logistic.FOLDS)
    runs = interleave(
        {
            "ours": lambda _: solve(*whole, CS, logistic.FOLDS).best()[::2],
            "peer": lambda _: _peer(*whole, enough),
            "default": lambda _: _peer(*whole, _DEFAULT_TOLERANCE),
        },
        rounds=3,
    )
    looped = interleave(
        {
            "": lambda _: [
                logistic.validated(*logistic.built(vectors, labels, one), CS, enough, jobs=-1)
                for one in sets
            ]
        },
        1,
    )
    ours, peer, default = (error(*whole, *one.results[0]) for one in runs.values())
    quality = {"coefficient_error": ours, "peer_coefficient_error": peer}
    loose = compared(
        runs["ours"], runs["default"], {"peer_coefficient_error": default}, default <= MOST_ERROR
    )
    details = {
        "peer_tolerance": enough,
        "against_default_tolerance": loose,
        "against_n_jobs": looped[""].median / runs["ours"].median,
    }
    return {"solver": compared(runs["ours"], runs["peer"], quality, ours <= MOST_ERROR, **details)}
