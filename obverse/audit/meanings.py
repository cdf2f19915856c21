"""What the labels mean, as vectors of a sentence encoder.

The encoder has learned nothing from the user's rows, so it has not learned their shortcuts.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.audit.sample import Sample, opening
from obverse.encoding.featurizer import Featurizer
from obverse.errors import ObverseError
from obverse.io.labels import label_key
from obverse.language.english import ORDINARY_WORDS
from obverse.language.label_names import name_in_words
from obverse.model.trained import Model
from obverse.offsets.prior import encode_prior
from obverse.records import Record, joined

Vector = NDArray[np.float32]

_NEGATIONS = ("no", "non", "not")
_SENTIMENTS = {"positive": 1, "negative": -1}
_TEXTS_OF_A_LABEL, _OTHER_TEXTS = 40, 100
_LEAST_AUC = 0.6


class Meanings:
    """What the labels mean: their descriptions, or else their names.

    Args:
        labels: The classes.
        descriptions: What some of them mean, by the label as text.
        sample: The rows.
        load_encoder: Gives the encoder. It is not called if no label has a meaning. With None,
            only `stated` can be used.

    Attributes:
        stated: The description or the name of each class that has one, by its index.
        has_encoder: Whether there is an encoder.
    """

    def __init__(
        self,
        labels: Sequence[Any],
        descriptions: Mapping[str, str],
        sample: Sample,
        load_encoder: Callable[[], Featurizer] | None,
    ) -> None:
        self._sample, self._load_encoder = sample, load_encoder
        self.has_encoder = load_encoder is not None
        self._are_opposites = len(labels) == 2 and not sample.targets.questions.multi_label
        places = {label_key(label): index for index, label in enumerate(labels)}
        if unknown := [label for label in descriptions if label_key(label) not in places]:
            raise ObverseError(f"--describe names {unknown}, but the labels are {labels[:20]}.")
        self._described = {places[label_key(label)]: text for label, text in descriptions.items()}
        names = {i: name for i, label in enumerate(labels) if (name := name_in_words(label))}
        if self._are_opposites:
            # An encoder reads "not spam" much as it reads "spam".
            names = {i: name for i, name in names.items() if name.split()[0] not in _NEGATIONS}
        self.stated = names | self._described
        self._known: dict[int, bool] = {}

    @classmethod
    def of(cls, model: Model, sample: Sample) -> "Meanings":
        """Those of a `model`'s labels in a `sample`. One of word counts alone loads no encoder."""
        load_encoder = model.load_encoder if model.encoder else None
        return cls(model.labels, model.spec.describe, sample, load_encoder)

    def knows(self, label: int) -> bool:
        """Whether the meaning of the class with the index `label` can tell its texts from others.

        A description is trusted. A name must be more similar to its class's texts than to others.
        Of two classes, it is enough to know one.
        """
        if label not in self._known:
            speaking = self.stated.keys() if self._are_opposites else self.stated.keys() & {label}
            self._known[label] = bool(
                speaking & self._described.keys() or (speaking and self._fits_its_texts(label))
            )
        return self._known[label]

    def text(self, label: int) -> str | None:
        """The description or the name of the class with the index `label`, if it `knows` that."""
        return self.stated.get(label) if self.knows(label) else None

    def direction(self, label: int) -> Vector | None:
        """The `contrast` of the class with the index `label`, if it `knows` that class."""
        return self.contrast(label) if self.knows(label) else None

    def contrast(self, label: int) -> Vector:
        """From the others' meanings to that of `label`. An average text stands in for none."""
        if self.is_sentiment(label):
            return _SENTIMENTS[self.stated[label]] * self._prior
        others = [anchor for index, anchor in self.anchors.items() if index != label]
        own = self.anchors[label] if label in self.stated else self._average_text
        return own - (np.mean(others, axis=0) if others else self._average_text)

    def is_sentiment(self, label: int) -> bool:
        """Whether the class with the index `label` is called positive or negative."""
        return self.stated.get(label) in _SENTIMENTS

    def encode(self, texts: Sequence[Record]) -> Vector:
        """One vector for each of the `texts`."""
        return self._encoder.encode(list(map(joined, texts)))

    @cached_property
    def anchors(self) -> dict[int, Vector]:
        """The vector of each meaning that is `stated`."""
        return dict(zip(self.stated, self.encode(list(self.stated.values())), strict=True))

    @cached_property
    def ordinary(self) -> Vector:
        """The mean vector of words of no particular subject."""
        return self.encode(ORDINARY_WORDS).mean(axis=0)

    def _fits_its_texts(self, label: int) -> bool:
        is_own = self._sample.marks[:, label]
        own, others = (
            self.encode(self._openings(chosen, count)) @ self.contrast(label)
            for chosen, count in ((is_own, _TEXTS_OF_A_LABEL), (~is_own, _OTHER_TEXTS))
        )
        return bool((own[:, None] > others).mean() >= _LEAST_AUC)

    def _openings(self, chosen: NDArray[np.bool_], count: int) -> Sequence[Record]:
        rows = np.flatnonzero(chosen)[:count]
        return [opening(self._sample.texts[row]) for row in rows] or ORDINARY_WORDS

    @cached_property
    def _prior(self) -> Vector:
        """From negative to positive sentiment. Many sentences say it better than two names do."""
        return encode_prior(self.encode)

    @cached_property
    def _average_text(self) -> Vector:
        return self.encode([text for text, _ in self._sample.probes[:_OTHER_TEXTS]]).mean(axis=0)

    @cached_property
    def _encoder(self) -> Featurizer:
        assert self._load_encoder
        return self._load_encoder()
