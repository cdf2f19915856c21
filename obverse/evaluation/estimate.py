"""A classifier's accuracy on many rows, from the labels of a few that need not be random ones."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import Estimate, Z, accuracy_interval, paired_interval
from obverse.evaluation.marks import Credit, marks_of, rarest
from obverse.io.questions import Questions

_UNEVEN = 12.0  # of the likelihood ratio statistic, which about 1 random sample in 20 passes
# Cross-validated answers depend on each other's labels, so their mean varies more than that of
# independent ones (Bates, Hastie and Tibshirani 2024). This was measured on development rows.
_CROSS_VALIDATED_VARIANCE = 1.6


class Representation(NamedTuple):
    """How far labelled rows stand for all the rows. The weights and `missing` sum to 1.

    Attributes:
        weights: The share of all rows that each labelled row stands for.
        missing: The share that lies in strata with no labelled row.
        missing_confidence: The classifier's mean confidence in those strata.
    """

    weights: NDArray[np.float64]
    missing: float = 0.0
    missing_confidence: float = 0.0


def confidences(scores: NDArray[np.float64], questions: Questions) -> NDArray[np.float64]:
    """For each row of `scores`, how sure the classifier is of its least sure of the `questions`."""
    return np.min([one.max(axis=1) for one in questions.split(scores)], axis=0)


def _answers(
    scores: NDArray[np.float64], questions: Questions | None
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each row's confidence, and the marks of the labels that it is given."""
    questions = questions or Questions(range(scores.shape[1]))
    return confidences(scores, questions), marks_of(questions, questions.decide(scores))


def represent(
    scores: NDArray[np.float64],
    labelled: NDArray[np.bool_],
    sizes: NDArray[np.float64] | None = None,
    questions: Questions | None = None,
) -> Representation:
    """Weigh the labelled rows by post-stratification (Holt and Smith 1979).

    The strata are the leaves of a tree that predicts, from the classifier's confidence and
    predicted class, which rows are labelled. It splits only where chance cannot explain the
    difference, so a random sample is one stratum, and its rows count alike.

    Args:
        scores: The classifier's scores of each row, labelled or not, with a column for each class.
        labelled: Whether each row is labelled.
        sizes: How many rows each stands for, if these are themselves a sample. By default 1.
        questions: What the scores answer. By default, which one class a row has.
    """
    from scipy.stats import rankdata
    from sklearn.tree import DecisionTreeClassifier

    sizes = np.ones(len(scores)) if sizes is None else sizes
    confidence, given = _answers(scores, questions)
    # The tree reads float32, in which most of a sure classifier's confidences are equal.
    features = np.column_stack([rankdata(confidence), given[:, given.any(axis=0)]])
    bits = _UNEVEN / (2 * log(2) * len(scores))
    tree = DecisionTreeClassifier(criterion="entropy", min_impurity_decrease=bits, random_state=0)
    stratum = tree.fit(features, labelled).apply(features)
    shares = np.bincount(stratum, sizes) / sizes.sum()
    labels = np.bincount(stratum, labelled)
    weights = shares[stratum[labelled]] / labels[stratum[labelled]]
    if not (lacking := labels[stratum] == 0).any():
        return Representation(weights)
    missing = float(sizes[lacking].sum() / sizes.sum())
    return Representation(weights, missing, float(confidence[lacking].mean()))


def pooled(samples: Sequence[Representation]) -> Representation:
    """Several `samples` of the same rows as one. Each counts by how narrow its interval is."""
    widths = np.array([Z * np.linalg.norm(one.weights) + one.missing for one in samples])
    parts = list(zip(widths**-2 / (widths**-2).sum(), samples, strict=True))
    missing = sum(share * one.missing for share, one in parts)
    confidence = sum(share * one.missing * one.missing_confidence for share, one in parts)
    weights = np.concatenate([share * one.weights for share, one in parts])
    return Representation(weights, float(missing), float(missing and confidence / missing))


def estimate_accuracy(
    right: NDArray[np.bool_] | NDArray[np.float64],
    representation: Representation,
    cross_validated: NDArray[np.bool_] | bool = False,
) -> Estimate:
    """The accuracy on all the rows, with its 95% interval.

    The interval is Wilson's at Kish's effective number of rows, widened so that the strata with
    no labels may be all wrong or all right. The value takes their accuracy to be halfway between
    that of the other rows and the classifier's own confidence.

    Args:
        right: Whether the classifier gets each labelled row right, or how much of it.
        representation: What `represent` says of the same rows.
        cross_validated: Whether the answer to each, or to all, is from a fit to the other rows.
    """
    weights, missing, confidence = representation
    variances = np.where(cross_validated, _CROSS_VALIDATED_VARIANCE, 1) * weights**2
    rows = weights.sum() ** 2 / variances.sum()
    value, low, high = accuracy_interval(float(np.average(right, weights=weights)) * rows, rows)
    guess = (value + confidence) / 2
    parts = ((value, guess), (low, 0), (high, 1))
    return Estimate(*(float((1 - missing) * known + missing * rest) for known, rest in parts))


def estimate_score(
    credit: Credit, representation: Representation, cross_validated: NDArray[np.bool_]
) -> Estimate:
    """`estimate_accuracy` for a `credit`, with its `representation` and what is `cross_validated`.

    A row counts by what is at stake in it, so one that neither has nor gets a label does not.
    """
    earned, at_stake = credit
    shares = np.divide(earned, at_stake, out=np.zeros(len(earned)), where=at_stake > 0)
    weighed = representation._replace(weights=representation.weights * at_stake)
    return estimate_accuracy(shares, weighed, cross_validated)


def estimate_gain(
    right: NDArray[np.bool_], baseline: NDArray[np.bool_], representation: Representation
) -> Estimate:
    """The gain in accuracy on all the rows. Strata with no labels may be all won or all lost.

    Args:
        right: Whether the classifier gets each labelled row right, in cross-validation.
        baseline: The same for another.
        representation: What `represent` says of the same rows.
    """
    weights, missing, _ = representation
    value, *ends = paired_interval(right, baseline, weights)
    wider = value + (np.array(ends) - value) * _CROSS_VALIDATED_VARIANCE**0.5
    known = (1 - missing) * np.r_[value, wider.clip(-1, 1)]
    return Estimate(*(known + missing * np.array([0, -1, 1])).tolist())


def spread_rows(
    scores: NDArray[np.float64],
    count: int,
    rng: np.random.Generator,
    questions: Questions | None = None,
) -> NDArray[np.int64]:
    """The places of `count` rows, evenly spread over predicted classes and confidences.

    It is a systematic sample, so every row is as likely as any other. They come in random order,
    so the first few are a fair sample too.

    Args:
        scores: The classifier's scores of each row, with a column for each class.
        count: How many rows to choose. With fewer rows than that, all are chosen.
        rng: Draws the start, the order of ties and the order of the result.
        questions: As for `represent`. A row of many labels goes with the rarest that it is given.
    """
    count, (confidence, given) = min(count, len(scores)), _answers(scores, questions)
    order = np.lexsort((rng.random(len(scores)), confidence, rarest(given)))
    steps = (np.arange(count) * len(scores) + rng.integers(max(1, len(scores)))) // max(1, count)
    return rng.permutation(order[steps])
