"""A training set built row by row and fitted by scikit-learn, as a plain script does it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

from obverse.offsets.shift import Labels, Vectors
from obverse.research.solver.training_set import TrainingSet

FOLDS = 4
_ITERATIONS = 4000


def built(vectors: Vectors, labels: Labels, one: TrainingSet) -> tuple[Vectors, Labels]:
    rows = vectors[one.rows]
    for label, shift in enumerate(one.shifts or ()):
        moved = one.shifted & (labels[one.rows] == label)
        rows[moved] = shift(rows[moved])
    return rows, one.labels(labels)


def fitted(rows: Vectors, labels: Labels, c: float, tolerance: float, weights: Any = None) -> Any:
    return LogisticRegression(C=c, tol=tolerance, max_iter=_ITERATIONS).fit(rows, labels, weights)


def _accuracy(model: Any, rows: Vectors, labels: Labels, sample_weight: Any = None) -> float:
    """Unweighted, as in De Raedt et al."""
    return float(np.mean((rows @ model.coef_.ravel() + model.intercept_ > 0) == labels))


def validated(
    rows: Vectors,
    labels: Labels,
    cs: Sequence[float],
    tolerance: float,
    weights: Any = None,
    jobs: int = 1,
) -> Any:
    return LogisticRegressionCV(
        Cs=list(cs),
        cv=FOLDS,
        scoring=_accuracy,
        l1_ratios=(0,),
        tol=tolerance,
        max_iter=_ITERATIONS,
        n_jobs=jobs,
        use_legacy_attributes=False,
    ).fit(rows, labels, weights)
