"""Statistical tests of whether a word, a phrase or a column goes with a label."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from obverse.evaluation.marks import Marks

_FEWEST_ROWS = 3
_LEAST_Z = 2.0
_SIGNIFICANCE = 0.001
_MOST_VALUES = 20
_BINS = 4
_AMOUNT = re.compile(r"\D{0,9}?(-?\d{1,18}(?:[.,]\d{1,18})?)\D{0,9}")
_MOSTLY = 0.8


class Predictive(NamedTuple):
    """A word that is more common under one label than chance would explain.

    Attributes:
        word: The word, in lower case.
        label: The index of that label.
        share: The share of the label's rows that hold the word.
        share_elsewhere: The share of the other rows that hold it.
        z: The strength of the evidence, in standard deviations.
    """

    word: str
    label: int
    share: float
    share_elsewhere: float
    z: float


def predictive_words(rows: Iterable[Collection[str]], marks: Marks) -> list[Predictive]:
    """The words that go with a label, with the strongest evidence first.

    Args:
        rows: The distinct words of each text.
        marks: Their labels.
    """
    sizes, totals = marks.sum(axis=0), Counter[str]()
    counts = [Counter[str]() for _ in sizes]
    for held, labels in zip(rows, marks, strict=True):
        for count in (totals, *(counts[label] for label in np.flatnonzero(labels))):
            count.update(held)
    if not (words := sorted(word for word, count in totals.items() if count >= _FEWEST_ROWS)):
        return []
    own = np.array([[count[word] for count in counts] for word in words])
    every = np.array([[totals[word]] for word in words])
    shares, elsewhere = own / sizes.clip(1), (every - own) / (len(marks) - sizes).clip(1)
    z, bar = z_scores(own, every, sizes, len(marks)), chance_level(len(words))
    found = [
        Predictive(word, int(y), float(shares[i, y]), float(elsewhere[i, y]), float(z[i, y]))
        for i, (word, y) in enumerate(zip(words, z.argmax(axis=1), strict=True))
        if z[i, y] >= bar
    ]
    return sorted(found, key=lambda one: -one.z)


def z_scores(
    own: NDArray[np.int64], every: NDArray[np.int64] | int, size: NDArray[np.int64], rows: int
) -> NDArray[np.float64]:
    """How much more common something is in a class than outside it, in standard deviations.

    It is the signed root of the likelihood ratio statistic, which holds for rare classes too.

    Args:
        own: The rows of the class that hold it.
        every: The rows of all classes that hold it.
        size: The rows of the class.
        rows: The rows of all classes.
    """
    gain = _fit(own, size) + _fit(every - own, rows - size) - _fit(every, rows)
    return np.sign(own * rows - every * size) * np.sqrt(2 * np.maximum(gain, 0))


def chance_level(tests: int) -> float:
    """About the largest z that chance alone gives in this many `tests`."""
    return max(_LEAST_Z, float(np.sqrt(2 * np.log(tests))) - 0.7)


def _fit(hits: NDArray[np.int64] | int, rows: NDArray[np.int64] | int) -> NDArray[np.float64]:
    """The log-likelihood of these counts at their own rate."""
    rate = hits / np.maximum(rows, 1)
    return xlogy(hits, rate) + xlogy(rows - hits, 1 - rate)


def column_groups(cells: Sequence[str]) -> NDArray[np.object_]:
    """Each cell's group: its value if that is common, or its quartile in a column of amounts.

    The array holds Python strings. NumPy's own would all be as wide as the longest cell.

    Args:
        cells: The column.
    """
    values = [" ".join(normalize("NFKC", cell).casefold().split()) for cell in cells]
    counts = Counter(values)
    if len(counts) <= _MOST_VALUES:
        return np.array(values, object)
    found = (_AMOUNT.fullmatch(value) for value in values)
    numbers = np.array([float(one[1].replace(",", ".")) if one else np.nan for one in found])
    if np.isfinite(numbers).sum() < _MOSTLY * (len(values) - counts[""]):
        common = {value for value, n in counts.most_common(_MOST_VALUES) if n >= _FEWEST_ROWS}
        return np.array([value if value in common else "(other)" for value in values], object)
    edges = np.nanquantile(numbers, np.arange(1, _BINS + 1) / _BINS)
    names = np.array([*(f"up to {edge:g}" for edge in edges), "(no number)"], object)
    return names[np.searchsorted(edges, numbers)]


def association(groups: NDArray[np.object_], labels: NDArray[np.int64], tests: int = 1) -> float:
    """How well a column predicts the label: Cramér's V, or 0 where chance could explain it.

    Args:
        groups: Each row's group, from `column_groups`.
        labels: Each row's answer to one question.
        tests: How many questions are tried, which share the risk of a false alarm.
    """
    from scipy.stats import contingency

    table = contingency.crosstab(groups, labels).count
    if min(table.shape) < 2:
        return 0.0
    # Among many labels some are so rare that one row in a small group would pass Pearson's test.
    statistic = "pearson" if tests == 1 else "log-likelihood"
    chance = contingency.chi2_contingency(table, lambda_=statistic).pvalue
    return float(contingency.association(table)) if chance <= _SIGNIFICANCE / tests else 0.0
