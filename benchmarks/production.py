"""Whether the audit tells a shift from none, and whether its interval covers the true accuracy."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks import data
from benchmarks.timing import Record, Records
from obverse.audit.production_accuracy import ScoredProduction, draw
from obverse.audit.production_difference import Difference, difference
from obverse.evaluation.estimate import estimate_accuracy, represent, spread_rows
from obverse.evaluation.intervals import class_accuracies
from obverse.evaluation.predictions import class_indices, predict_all
from obverse.io.inputs import Inputs
from obverse.io.production import Production
from obverse.model.session import Session
from obverse.research.corpora import shifted
from obverse.research.studies.comparisons.seed_data import examples_of, shuffled
from obverse.spec import TrainSpec

_SEEDS, _DRAWS, _KS = 10, 200, (16, 32, 64, 128)

Places = NDArray[np.int64]
Rng = np.random.Generator


def _mixed(scores: NDArray[np.float64], k: int, hard: int, rng: Rng) -> Places:
    order = np.argsort(scores.max(axis=1))
    return np.concatenate([order[:hard], rng.choice(order[hard:], k - hard, replace=False)])


def _tilted(scores: NDArray[np.float64], k: int, rng: Rng) -> Places:
    doubt = 1.02 - scores.max(axis=1)
    return rng.choice(len(scores), k, replace=False, p=doubt / doubt.sum())


_CHOICES: dict[str, Callable[[NDArray[np.float64], int, Rng], Places]] = {
    "to_label": spread_rows,
    "random": lambda scores, k, rng: _mixed(scores, k, 0, rng),
    "half_least_sure": lambda scores, k, rng: _mixed(scores, k, k // 2, rng),
    "likelier_if_unsure": _tilted,
    "least_sure": lambda scores, k, rng: _mixed(scores, k, k, rng),
}


def _differences(rows: shifted.ShiftedRows) -> Record:
    """A seed halves the shifted rows, or splits the training file's own source in two."""
    training, others = rows.training["text"].to_list(), rows.shifted["text"].to_list()
    own = training + rows.alike["text"].to_list()
    found: dict[str, list[Difference]] = {"shifted": [], "unshifted": []}
    for seed in range(_SEEDS):
        rng = np.random.default_rng(seed)
        half = [others[at] for at in rng.permutation(len(others))[::2]]
        mixed = [own[at] for at in rng.permutation(len(own))]
        sides = {"shifted": (training, half), "unshifted": (mixed[len(half) :], mixed[: len(half)])}
        for name, both in sides.items():
            old, new = ([texts[at] for at in draw(texts, rng)] for texts in both)
            found[name].append(difference(old, new, seed))
    return {
        name: {"auc": fmean(d.auc for d in draws), "differs": sum(d.differs for d in draws)}
        for name, draws in found.items()
    }


def _coverage(rows: shifted.ShiftedRows) -> Record:
    """The truth is the accuracy on all the shifted rows. A draw takes half of them."""
    examples = examples_of(rows.training)
    model = Session(Inputs(examples), TrainSpec(method="original")).model()
    scores = predict_all(model, examples_of(rows.shifted).texts)
    right = scores.argmax(axis=1) == class_indices(model, rows.shifted["label"].to_list(), "")
    truth = float(right.mean())
    record: Record = {"truth": truth}
    for name, choose in _CHOICES.items():
        for k in (min(k, len(right) // 2) for k in _KS):
            draws: list[Any] = []
            for rng in map(np.random.default_rng, range(_DRAWS)):
                half = rng.permutation(len(right))[::2]
                labelled = np.isin(np.arange(len(half)), choose(scores[half], k, rng))
                hits = right[half][labelled]
                value, low, high = estimate_accuracy(hits, represent(scores[half], labelled))
                draws.append((low <= truth <= high, high - low, value - truth, hits.mean() - truth))
            means = np.mean(draws, axis=0).round(3).tolist()
            names = "coverage", "width", "bias", "bias_of_plain_mean"
            record[f"{name}, k={k}"] = dict(zip(names, means, strict=True))
    return record


def _coverage_once_cured(rows: shifted.ShiftedRows) -> Record:
    """For a model that was trained on the 64 labelled rows. The truth is on all the others."""
    training, others = examples_of(rows.training), examples_of(rows.shifted)
    plain = Session(Inputs(training), TrainSpec()).model()
    scores, labels = predict_all(plain, others.texts), others.classes
    draws = []
    for seed in range(2 * _SEEDS):
        half = (rng := np.random.default_rng(seed)).permutation(len(labels))[::2]
        for choose in (_CHOICES["to_label"], _CHOICES["half_least_sure"]):
            chosen = set(half[choose(scores[half], 64, rng)])
            given = [others.labels[at] if at in chosen else None for at in half]
            production = Production.of([others.texts[at] for at in half], given, training)
            model = Session(Inputs(training, production=production), TrainSpec(seed=seed)).model()
            right = predict_all(model, others.texts).argmax(axis=1) == labels
            truth = np.delete(right, list(chosen)).mean()
            accuracy = ScoredProduction(model, production, seed).accuracy
            assert accuracy
            value, low, high = accuracy.estimate
            draws.append((low <= truth <= high, high - low, value - truth))
    return dict(zip(("coverage", "width", "bias"), np.mean(draws, axis=0).round(3), strict=True))


def _many_classes() -> Record:
    """30 classes of Banking77 with no shift, of which 64 labelled rows must miss some."""
    train, test = (
        pl.read_csv(data.source(f"banking_data/{name}.csv")).select("text", label="category")
        for name in ("train", "test")
    )
    draws, classes = [], shuffled(train.select("label").unique().sort("label"), 0)[:30]
    for seed in range(_SEEDS):
        rows, scored = (
            one.join(classes, "label", "semi", maintain_order="left")
            for one in (shuffled(train, seed), test)
        )
        training, pool = examples_of(rows[:1500]), rows[1500:2500]
        labels = [label if at < 64 else None for at, label in enumerate(pool["label"])]
        production = Production.of(pool["text"].to_list(), labels, training)
        session = Session(Inputs(training, production=production), TrainSpec(seed=seed))
        truth, texts = examples_of(scored).classes, scored["text"].to_list()
        old, new = (
            class_accuracies(predict_all(session.model(m), texts).argmax(axis=1) == truth, truth)
            for m in ("original", "recommended")
        )
        draws.append((old.mean(), new.mean(), 31 - len(set(labels)), (old - new).max()))
    original, corrected, unlabelled, _ = np.mean(draws, axis=0).round(4).tolist()
    return {
        "original": original,
        "corrected": corrected,
        "classes_with_no_label": unlabelled,
        "greatest_loss_of_a_class": max(draw[-1] for draw in draws),
    }


def run() -> Records:
    records = {"many_classes": _many_classes()}
    for study in (shifted.crisis, shifted.hateval, shifted.news, shifted.issues):
        rows = study(data.source, "test")
        records[study.__name__] = {
            "difference": _differences(rows),
            "accuracy": _coverage(rows),
            "accuracy_once_cured": _coverage_once_cured(rows),
        }
    return {"production": records}
