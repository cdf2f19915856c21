"""The weight of each word in a bag-of-words classifier."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from obverse.research.dca.vocabulary import Sentence


def word_coefficients(
    sentences: Sequence[Sentence], labels: NDArray[np.int64], classes: int
) -> dict[str, float]:
    """Each word's coefficient in a logistic regression of positive against negative classes.

    Args:
        sentences: The training sentences.
        labels: The class of each, counted from the most negative.
        classes: The number of classes. If it is odd, the neutral middle class is left out.
    """
    side = np.sign(2 * labels - (classes - 1))
    counter = CountVectorizer(analyzer=list, binary=True, min_df=5, max_df=0.8)
    present = counter.fit_transform([s for s, sign in zip(sentences, side, strict=True) if sign])
    [weights] = LogisticRegression(max_iter=1000).fit(present, side[side != 0]).coef_
    return dict(zip(counter.get_feature_names_out(), weights.tolist(), strict=True))
