"""The methods of an offsets study. Each is the rows it trains on, a shift, and a way to pick C."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from obverse.offsets import methods
from obverse.offsets.direction import Direction, Recommended, fixed_c
from obverse.offsets.shift import Shift, TrainingSet, Vectors
from obverse.research.studies.offsets.clustering import choose_rows
from obverse.research.studies.offsets.scenarios import RowIndices, Scenario
from obverse.settings import OffsetStudy

Shifts = tuple[Shift, Shift]


@dataclass(frozen=True)
class Trial:
    """One seed of one method: the pairs it drew, and the shifts fitted to them."""

    scenario: Scenario
    seed: int
    draw: RowIndices
    shifts: Shifts | None = None

    @property
    def train(self) -> RowIndices:
        """The training rows, shuffled as the reference code shuffles them for each seed.

        The file is sorted by length, and folds in that order choose too small a C.
        """
        return np.random.RandomState(self.seed).permutation(self.scenario.train)

    @property
    def original(self) -> RowIndices:
        return self.scenario.original[self.draw]

    @property
    def revised(self) -> RowIndices:
        return self.scenario.revised[self.draw]


def originals(trial: Trial) -> TrainingSet:
    """The n training rows."""
    return TrainingSet(trial.train)


def doubled(trial: Trial) -> TrainingSet:
    """With n random extra reviews, where the study has them: as many rows as the offsets have."""
    train, extra = trial.train, trial.scenario.extras.get("extra", np.zeros(0, int))
    more = np.random.default_rng(trial.seed).permutation(extra)[: len(train)]
    return TrainingSet(np.append(train, more))


def with_split(split: str, trial: Trial, alone: bool = False) -> TrainingSet:
    """The training rows and all of another split, or that split alone."""
    rows = trial.scenario.extras[split]
    return TrainingSet(rows if alone else np.append(trial.train, rows))


def paired(trial: Trial) -> TrainingSet:
    """The pairs alone: positives, their revisions, negatives, their revisions."""
    halves = zip(np.split(trial.original, 2), np.split(trial.revised, 2), strict=True)
    return TrainingSet(np.concatenate([rows for half in halves for rows in half]))


def weighted(trial: Trial) -> TrainingSet:
    """The originals, weighted to count as much together as the k revisions."""
    n, k = len(trial.train), len(trial.draw)
    weights = np.append(np.full(n, k / n), np.ones(k))
    return TrainingSet(np.append(trial.train, trial.revised), weights)


def added(trial: Trial) -> TrainingSet:
    """The training rows, with each revision next to its original so that they share a fold."""
    rest = trial.train[~np.isin(trial.train, trial.original)]
    pairs = np.column_stack([trial.original, trial.revised])
    places = np.linspace(0, len(rest), len(pairs), endpoint=False).astype(int).repeat(2)
    return TrainingSet(np.insert(rest, places, pairs.ravel()))


def shifted(trial: Trial) -> TrainingSet:
    """Negatives, their shifts, positives, their shifts."""
    train, labels = trial.train, trial.scenario.labels
    classes = [train[labels[train] == label] for label in (0, 1)]
    moved = np.concatenate([np.repeat([False, True], len(rows)) for rows in classes])
    rows = np.concatenate([np.tile(rows, 2) for rows in classes])
    return TrainingSet(rows, shifted=moved, shifts=trial.shifts)


def anchored(trial: Trial) -> TrainingSet:
    """The rows and weights of `recommended`, from the plan that `obverse train` follows."""
    labels, parts = trial.scenario.labels, (trial.train, trial.original, trial.revised)
    plan = Recommended(trial.seed).plan(*(labels[rows] for rows in parts))
    rows, moved = np.concatenate(parts)[plan.rows], plan.labels != plan.sources
    return TrainingSet(rows, plan.weights.astype(float), moved, trial.shifts)


def shifted_or_revised(trial: Trial) -> TrainingSet:
    """As the paper's text has it: a row that has a revision is not shifted."""
    every = shifted(trial)
    assert every.shifted is not None
    revision = np.full(len(trial.scenario.labels), -1)
    revision[trial.original] = trial.revised
    manual = every.shifted & (revision[every.rows] >= 0)
    rows = np.where(manual, revision[every.rows], every.rows)
    return TrainingSet(rows, shifted=every.shifted & ~manual, shifts=trial.shifts)


@dataclass(frozen=True)
class StudyMethod:
    """`grid` names values of C to cross-validate, or computes one from the rows and pairs."""

    rows: Callable[[Trial], TrainingSet]
    grid: Literal["free", "strong"] | Callable[[int, int], float]
    method: Callable[[int, Vectors], methods.OffsetMethod] | None = None
    pairs: Literal["none", "drawn", "clustered", "all", "automatic"] = "drawn"
    once: bool = False
    extra: str | None = None


def _paper(method: type[methods.OffsetMethod]) -> StudyMethod:
    pairs: Literal["none", "drawn"] = "drawn" if method.needs_pairs else "none"
    return StudyMethod(shifted, "strong", lambda seed, _: method(seed), pairs)


def _wang_culotta(setting: str) -> StudyMethod:
    rows = partial(with_split, f"wang_culotta_{setting}", alone=True)
    return StudyMethod(rows, "strong", pairs="none", once=True, extra="wang_culotta")


# The keys are METHOD or METHOD/VARIANT.
METHODS: dict[str, StudyMethod] = {
    "original": StudyMethod(doubled, "free", pairs="none"),
    "original/n": StudyMethod(originals, "free", pairs="none"),
    "original/24k": StudyMethod(
        partial(with_split, "extra"), "free", pairs="none", once=True, extra="reviews"
    ),
    "paired": StudyMethod(paired, "free"),
    "weighted": StudyMethod(weighted, "free"),
    "added": StudyMethod(added, "free"),
    "all_pairs": StudyMethod(added, "free", pairs="all", once=True),
    "wang_culotta_predicted": _wang_culotta("predicted"),
    "wang_culotta_annotated": _wang_culotta("annotated"),
    "wang_culotta_all": _wang_culotta("all"),
    "mean_offset": _paper(methods.MeanOffset),
    "mean_offset/manual": StudyMethod(
        shifted_or_revised, "strong", lambda s, _: methods.MeanOffset(s)
    ),
    "mean_offset_regression": _paper(methods.MeanOffsetRegression),
    "random_offset": _paper(methods.RandomOffset),
    "mean_id_offset": _paper(methods.MeanIdOffset),
    "linear_regression": _paper(methods.LinearMap),
    "direction": StudyMethod(shifted, lambda *_: 1.0, lambda s, _: Direction(s)),
    "recommended": StudyMethod(anchored, fixed_c, Recommended),
    "recommended/no_prior": StudyMethod(anchored, fixed_c, lambda s, _: Recommended(s)),
    "recommended/no_rescaling": StudyMethod(anchored, fixed_c, partial(Recommended, rescaling=0)),
    "recommended/validated_c": StudyMethod(anchored, "strong", Recommended),
    "recommended/no_anchoring": StudyMethod(shifted, fixed_c, Recommended),
    "recommended/clustered": StudyMethod(anchored, fixed_c, Recommended, "clustered"),
    "auto_pairs": StudyMethod(anchored, fixed_c, Recommended, "automatic", True, "auto_pairs"),
}


def trials(
    study: OffsetStudy, scenario: Scenario, name: str, vectors: Vectors | None = None
) -> Iterator[list[Trial]]:
    """The seeds of a method, for each k. Only clustered pairs depend on the `vectors`."""
    recipe = METHODS[name]
    if recipe.pairs in ("drawn", "clustered"):
        draw = scenario.draw if recipe.pairs == "drawn" else partial(_clustered, scenario, vectors)
        for k in study.k:
            yield [Trial(scenario, seed, draw(k, seed)) for seed in range(study.seeds)]
        return
    if recipe.pairs == "automatic":
        original, revised = scenario.extras["automatic_source"], scenario.extras["automatic"]
        scenario = replace(scenario, original=original, revised=revised)
    rows = np.arange(0 if recipe.pairs == "none" else len(scenario.original))
    yield [Trial(scenario, seed, rows) for seed in range(1 if recipe.once else study.seeds)]


def _clustered(scenario: Scenario, vectors: Vectors | None, k: int, seed: int) -> RowIndices:
    """Clear and varied rows, from a random half of the pairs' originals."""
    assert vectors is not None
    half = np.random.RandomState(seed).permutation(len(scenario.original))[::2]
    rows = scenario.original[half]
    return half[choose_rows(vectors[rows], scenario.labels[rows], k, seed)]
