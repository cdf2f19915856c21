"""What a classifier answers, in terms that two classifiers can share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.function_scorer import FunctionScorer
from obverse.evaluation.predictions import predict_all
from obverse.evaluation.scorer import Scorer
from obverse.io.labels import label_key
from obverse.language.cleaning import Cleaning
from obverse.model.trained import Model
from obverse.records import Record

NONE = -1
"""In place of a class: for an abstention, or for a row that has no label."""


class Answers:
    """Asks a classifier about each text once. A class is its index in `labels`.

    Args:
        scorer: The classifier.
        labels: All the classes, which must include the classifier's. By default, its own.
        own: Its classes as `labels` spells them, if that is not by their names.
    """

    def __init__(self, scorer: Scorer, labels: Sequence[Any] = (), own: Sequence[Any] = ()) -> None:
        self.scorer, self.labels = scorer, list(labels or scorer.labels)
        keys = list(map(label_key, self.labels))
        self.known = [keys.index(label_key(label)) for label in own or scorer.labels]
        self._answers: dict[Record, tuple[int, int]] = {}
        # Many cases are one text to a model that cleans them, so each is cleaned once, here.
        self._asked, self._read = scorer, cache(lambda text: text)
        if isinstance(model := scorer, Model):
            self._asked = replace(model, cleaning=Cleaning())
            self._read = cache(lambda text: model.cleaned([text])[0])

    def likeliest(self, texts: Sequence[Record]) -> NDArray[np.int64]:
        """The class that it leans to for each of the `texts`, however unsure the classifier is."""
        return self._ask(texts)[:, 0]

    def decided(self, texts: Sequence[Record]) -> NDArray[np.int64]:
        """The class that it gives each of the `texts`, or `NONE` where it abstains."""
        return self._ask(texts)[:, 1]

    def name(self, answer: int) -> Any:
        """The label of an `answer`, or None for an abstention."""
        return None if answer == NONE else self.labels[answer]

    def misses(self, text: Record, changed: Record) -> bool:
        """Whether all that differs between a `text` and its `changed` form is truncated unread."""
        if isinstance(self.scorer, Model):
            both = self._read(text), self._read(changed)
            if both[0] == both[1]:  # it has read the change, and taken it out
                return False
            features = self.scorer.load_features()
            old, new = features.tokenise(both)
            return old == new and any(one.cut for one in features.inspect(both))
        if isinstance(self.scorer, FunctionScorer) and (tokenise := self.scorer.tokenise):
            return (read := tokenise(text))[1] and read == tokenise(changed)
        return False

    def _ask(self, texts: Sequence[Record]) -> NDArray[np.int64]:
        texts = list(map(self._read, texts))
        new = [text for text in dict.fromkeys(texts) if text not in self._answers]
        for text, row in zip(new, predict_all(self._asked, new), strict=True):
            if isinstance(self.scorer, Model):
                is_sure = self.scorer.is_answered(self.scorer.with_priors(row[None]))[0]
                abstains = not (is_sure and text)
            else:
                abstains = getattr(self.scorer, "decisions", {}).get(text, "") is None
            best = self.known[row.argmax()]
            self._answers[text] = best, NONE if abstains else best
        return np.array([self._answers[text] for text in texts], np.int64).reshape(-1, 2)
