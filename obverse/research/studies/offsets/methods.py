"""The methods of an offsets study: each one's training rows, its shifts and its choice of C."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from obverse.offsets import methods
from obverse.offsets.direction import Direction, Recommended, fixed_c
from obverse.offsets.shift import Shift, VectorPairs, Vectors
from obverse.research.settings.offsets import OffsetStudy
from obverse.research.solver.training_set import TrainingSet
from obverse.research.studies.offsets.clustering import choose_rows
from obverse.research.studies.offsets.scenarios import RowIndices, Scenario

Shifts = tuple[Shift, Shift]


@dataclass(frozen=True)
class MethodRun:
    """One seed of one method.

    Attributes:
        scenario: The rows to train on, draw pairs from and test on.
        seed: Seeds the order of the training rows and the method's random choices.
        draw: The pairs that this seed drew, as indices into the scenario's pairs.
        shifts: The fitted shifts from class 0 to 1 and from 1 to 0, if the method has any.
    """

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
        """The rows of the drawn pairs' originals."""
        return self.scenario.original[self.draw]

    @property
    def revised(self) -> RowIndices:
        """The rows of the drawn pairs' revisions."""
        return self.scenario.revised[self.draw]

    def pairs(self, vectors: Vectors) -> VectorPairs:
        """The drawn pairs, from the `vectors` of the study's rows."""
        labels, old, new = self.scenario.labels, self.original, self.revised
        return VectorPairs(vectors[old], labels[old], vectors[new], labels[new])


def originals(run: MethodRun) -> TrainingSet:
    """The run's n training rows, and nothing else."""
    return TrainingSet(run.train)


def doubled(run: MethodRun) -> TrainingSet:
    """The run's n training rows, and n random extra reviews if the study has them.

    That makes as many rows as an offset method trains on.
    """
    train, extra = run.train, run.scenario.extras.get("extra", np.zeros(0, int))
    more = np.random.default_rng(run.seed).permutation(extra)[: len(train)]
    return TrainingSet(np.append(train, more))


def with_split(split: str, run: MethodRun, alone: bool = False) -> TrainingSet:
    """The run's training rows and all rows of `split`, or with `alone` only the latter."""
    rows = run.scenario.extras[split]
    return TrainingSet(rows if alone else np.append(run.train, rows))


def paired(run: MethodRun) -> TrainingSet:
    """The run's pairs alone: positives, their revisions, negatives, their revisions."""
    halves = zip(np.split(run.original, 2), np.split(run.revised, 2), strict=True)
    return TrainingSet(np.concatenate([rows for half in halves for rows in half]))


def weighted(run: MethodRun) -> TrainingSet:
    """The run's training rows and k revisions, weighted so that both groups count equally."""
    n, k = len(run.train), len(run.draw)
    weights = np.append(np.full(n, k / n), np.ones(k))
    return TrainingSet(np.append(run.train, run.revised), weights)


def added(run: MethodRun) -> TrainingSet:
    """The run's training rows, with each revision beside its original to share its fold."""
    rest = run.train[~np.isin(run.train, run.original)]
    pairs = np.column_stack([run.original, run.revised])
    places = np.linspace(0, len(rest), len(pairs), endpoint=False).astype(int).repeat(2)
    return TrainingSet(np.insert(rest, places, pairs.ravel()))


def shifted(run: MethodRun) -> TrainingSet:
    """The run's training rows and their shifted copies, the negative class first."""
    train, labels = run.train, run.scenario.labels
    classes = [train[labels[train] == label] for label in (0, 1)]
    moved = np.concatenate([np.repeat([False, True], len(rows)) for rows in classes])
    rows = np.concatenate([np.tile(rows, 2) for rows in classes])
    return TrainingSet(rows, shifted=moved, shifts=run.shifts)


def anchored(run: MethodRun) -> TrainingSet:
    """The run's rows and weights for `recommended`, planned as `obverse train` plans them."""
    labels, parts = run.scenario.labels, (run.train, run.original, run.revised)
    plan = Recommended(run.seed).plan(*(labels[rows] for rows in parts))
    rows, moved = np.concatenate(parts)[plan.rows], plan.labels != plan.sources
    return TrainingSet(rows, plan.weights.astype(float), moved, run.shifts)


def shifted_or_revised(run: MethodRun) -> TrainingSet:
    """As `shifted`, but a row that has a revision in the run uses it instead of a shift.

    This follows the text of De Raedt et al.
    """
    every = shifted(run)
    assert every.shifted is not None
    revision = np.full(len(run.scenario.labels), -1)
    revision[run.original] = run.revised
    has_revision = every.shifted & (revision[every.rows] >= 0)
    rows = np.where(has_revision, revision[every.rows], every.rows)
    return TrainingSet(rows, shifted=every.shifted & ~has_revision, shifts=run.shifts)


@dataclass(frozen=True)
class StudyMethod:
    """How an offsets study runs one method.

    Attributes:
        rows: Builds a run's training set.
        grid: The list of `SolverSettings` whose values of C are cross-validated, or a function that
            computes C from the numbers of training rows and pairs.
        method: Builds the offset method from a seed and the prior direction. None if no row is
            shifted.
        pairs: The pairs it uses: `none`, k `drawn` at random, k `clustered` by `choose_rows`, `all`
            of them, or the `automatic` ones that the editor writes.
        once: Whether to run one seed only.
        extra: The entry of `DataSettings.extras` that it needs.
        dial: Whether each seed's strength is then chosen as `obverse train` chooses it.
    """

    rows: Callable[[MethodRun], TrainingSet]
    grid: Literal["free", "strong"] | Callable[[int, int], float]
    method: Callable[[int, Vectors], methods.OffsetMethod] | None = None
    pairs: Literal["none", "drawn", "clustered", "all", "automatic"] = "drawn"
    once: bool = False
    extra: str | None = None
    dial: bool = False


def _paper(method: type[methods.OffsetMethod]) -> StudyMethod:
    pairs: Literal["none", "drawn"] = "drawn" if method.needs_pairs else "none"
    return StudyMethod(shifted, "strong", lambda seed, _: method(seed), pairs)


def _wang_culotta(setting: str) -> StudyMethod:
    rows = partial(with_split, f"wang_culotta_{setting}", alone=True)
    return StudyMethod(rows, "strong", pairs="none", once=True, extra="wang_culotta")


# The ablations of `recommended`, and `auto_pairs`, keep to strength 1.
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
    "recommended": StudyMethod(anchored, fixed_c, Recommended, dial=True),
    "recommended/strength=1": StudyMethod(anchored, fixed_c, Recommended),
    "recommended/no_prior": StudyMethod(anchored, fixed_c, lambda s, _: Recommended(s)),
    "recommended/no_rescaling": StudyMethod(anchored, fixed_c, partial(Recommended, rescaling=0)),
    "recommended/validated_c": StudyMethod(anchored, "strong", Recommended),
    "recommended/no_anchoring": StudyMethod(shifted, fixed_c, Recommended),
    "recommended/clustered": StudyMethod(anchored, fixed_c, Recommended, "clustered"),
    "auto_pairs": StudyMethod(anchored, fixed_c, Recommended, "automatic", True, "auto_pairs"),
}


def method_runs(
    study: OffsetStudy, scenario: Scenario, name: str, vectors: Vectors
) -> Iterator[list[MethodRun]]:
    """Yield a method's runs: for each k, a list with one run for each seed.

    Args:
        study: Gives the values of k and the number of seeds.
        scenario: The rows to train on and draw pairs from.
        name: A key of `METHODS`.
        vectors: The vectors of the study's rows, for clustering.
    """
    method = METHODS[name]
    if method.pairs in ("drawn", "clustered"):
        draw = scenario.draw if method.pairs == "drawn" else partial(_clustered, scenario, vectors)
        for k in study.k:
            yield [MethodRun(scenario, seed, draw(k, seed)) for seed in range(study.seeds)]
        return
    if method.pairs == "automatic":
        original, revised = scenario.extras["automatic_source"], scenario.extras["automatic"]
        scenario = replace(scenario, original=original, revised=revised)
    rows = np.arange(0 if method.pairs == "none" else len(scenario.original))
    yield [MethodRun(scenario, seed, rows) for seed in range(1 if method.once else study.seeds)]


def _clustered(scenario: Scenario, vectors: Vectors, k: int, seed: int) -> RowIndices:
    """Choose k clear and varied pairs by clustering a random half of the originals."""
    half = np.random.RandomState(seed).permutation(len(scenario.original))[::2]
    rows = scenario.original[half]
    return half[choose_rows(vectors[rows], scenario.labels[rows], k, seed)]
