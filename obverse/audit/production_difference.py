"""Whether texts from production differ from the training file's, and in which phrases."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
import regex

from obverse.audit.candidates import find_candidates
from obverse.language.segments import LETTER
from obverse.model.validation import assign_folds
from obverse.records import Record, joined

FEWEST_ROWS = 10
"""On each side. With fewer, nothing can be said."""

_TOKEN = regex.compile(rf"{LETTER}+|\S|\n", regex.V1)
_LEAST_CHANGE, _LEAST_Z = 0.05, 3.0
_MOST_CANDIDATES = 200
_LEAST_NEW_Z = 4.0
RARER = 4
"""A phrase is missing from one side if it is this many times as common in the other."""


class Difference(NamedTuple):
    """How well two sets of texts can be told apart.

    Attributes:
        auc: The chance that a held-out text of the second set looks more like that set than one
            of the first does. It is near 0.5 if they are alike, and 1 if they share nothing.
        differs: Whether that is at least 0.55, and three standard errors above 0.5.
    """

    auc: float = 0.5
    differs: bool = False


class PhraseShares(NamedTuple):
    """A `phrase`, and the shares of the `training` and the `production` rows that hold it."""

    phrase: str
    training: float
    production: float


def difference(training: Sequence[Record], production: Sequence[Record], seed: int) -> Difference:
    """A classifier two-sample test (Lopez-Paz and Oquab 2017), on words and punctuation.

    Near-duplicates share a fold. Otherwise a retweet in one file would be recognised by its twin,
    and any two files would differ.

    Args:
        training: Distinct texts of the training file.
        production: Distinct texts from production.
        seed: Seeds the folds.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    old, new = len(training), len(production)
    if min(old, new) < FEWEST_ROWS:
        return Difference()
    texts, side = [*training, *production], np.repeat([0, 1], [old, new])
    words = TfidfVectorizer(analyzer=_terms, sublinear_tf=True).fit_transform(map(joined, texts))
    folds = PredefinedSplit(assign_folds(texts, side, [], seed).rows)
    judge = LogisticRegression(class_weight="balanced", solver="liblinear", random_state=0)
    held_out = cross_val_predict(judge, words, side, cv=folds, method="decision_function")
    auc = float(roc_auc_score(side, held_out))
    return Difference(auc, auc >= 0.5 + least_change(old, new))


def least_change(old: int, new: int) -> float:
    """The smallest change in the AUC that counts, between `old` and `new` numbers of texts."""
    error = sqrt((old + new + 1) / (12 * old * new))  # Mann and Whitney's, if the two are alike
    return max(_LEAST_CHANGE, _LEAST_Z * error)


def _terms(text: str) -> list[str]:
    """The tokens, and one more for the length, which scaled word counts would not show."""
    return [*_TOKEN.findall(text), f"length {len(text).bit_length()}"]


def new_phrases(training: Sequence[Record], production: Sequence[Record]) -> list[PhraseShares]:
    """The phrases that are common in `production` and rare in `training`, the surest first."""
    side = np.repeat(np.eye(2, dtype=bool), [len(training), len(production)], axis=0)
    return [
        PhraseShares(one.phrase, one.share_elsewhere, one.share)
        for one in find_candidates([*training, *production], side, _MOST_CANDIDATES)
        if one.label == 1
        and one.z >= _LEAST_NEW_Z
        and one.share >= RARER * one.share_elsewhere
        and any(map(str.isalpha, one.phrase))
    ]
