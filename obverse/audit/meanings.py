"""Whether a phrase has to do with what its label means, judged by a sentence encoder.

The judge has learned nothing from the user's rows, so it has not learned their shortcuts.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.audit.sample import Sample, opening
from obverse.encoding.featurizer import Featurizer
from obverse.errors import ObverseError
from obverse.io.labels import label_key
from obverse.language.english import ORDINARY_WORDS
from obverse.language.label_names import name_in_words
from obverse.offsets.prior import encode_prior
from obverse.records import Record, joined

Vector = NDArray[np.float32]

_NEGATIONS = ("no", "non", "not")
_SENTIMENTS = {"positive": 1, "negative": -1}
_TEXTS_OF_A_LABEL, _OTHER_TEXTS = 40, 100
_LEAST_AUC = 0.6


class Relevance(NamedTuple):
    """How a phrase, read alone, relates to a label, in standard deviations of ordinary words.

    Attributes:
        nearness: How similar it is to the label's meaning.
        preference: How much more similar it is to that meaning than to the other labels'.
    """

    nearness: float
    preference: float


class Meanings:
    """What the labels mean: their descriptions, or else their names.

    A name counts only if the texts of its class are more similar to it than other texts are. Of
    two classes, it is enough to know one.

    Args:
        labels: The classes.
        descriptions: What some of them mean, by the label as text.
        sample: The rows.
        load_encoder: Gives the encoder. It is not called if no label has a meaning.
    """

    def __init__(
        self,
        labels: Sequence[Any],
        descriptions: Mapping[str, str],
        sample: Sample,
        load_encoder: Callable[[], Featurizer],
    ) -> None:
        self._sample, self._load_encoder, self._classes = sample, load_encoder, len(labels)
        places = {label_key(label): index for index, label in enumerate(labels)}
        if unknown := [label for label in descriptions if label_key(label) not in places]:
            raise ObverseError(f"--describe names {unknown}, but the labels are {labels[:20]}.")
        self._described = {places[label_key(label)]: text for label, text in descriptions.items()}
        names = {i: name for i, label in enumerate(labels) if (name := name_in_words(label))}
        if len(labels) == 2:
            # An encoder reads "not spam" much as it reads "spam".
            names = {i: name for i, name in names.items() if name.split()[0] not in _NEGATIONS}
        self._texts = names | self._described
        self._scales: dict[int, float | None] = {}

    def knows(self, label: int) -> bool:
        """Whether the meaning of the class with the index `label` is known."""
        return self._scale(label) is not None

    def text(self, label: int) -> str | None:
        """The description or the name of the class with the index `label`, if either counts."""
        return self._texts.get(label) if self.knows(label) else None

    def direction(self, label: int) -> Vector | None:
        """From the other classes' meanings to that of the class `label`, if it is known."""
        return self._direction(label) if self.knows(label) else None

    def is_sentiment(self, label: int) -> bool:
        """Whether the class with the index `label` is called positive or negative."""
        return self._texts.get(label) in _SENTIMENTS

    def relevance(self, phrases: Sequence[str], labels: Sequence[int]) -> list[Relevance | None]:
        """For each of the `phrases` and its class in `labels`. None if that class is not known."""
        known = [p for p, label in zip(phrases, labels, strict=True) if self.knows(label)]
        vectors = dict(zip(known, self._encode(known), strict=True)) if known else {}
        return [
            Relevance(
                self._z(vectors[phrase], self._anchors[label]) if label in self._texts else 0.0,
                self._z(vectors[phrase], self._direction(label)),
            )
            if self.knows(label)
            else None
            for phrase, label in zip(phrases, labels, strict=True)
        ]

    def contribution(self, label: int, texts: Sequence[Record], without: Sequence[Record]) -> float:
        """How much a phrase moves texts toward a label's meaning. Below 0, it only dilutes them.

        The unit is the distance between the label's texts and the others.

        Args:
            label: The index of a class that is known.
            texts: Texts that hold the phrase.
            without: The same texts without it.
        """
        moves = (self._encode(texts) - self._encode(without)) @ self._direction(label)
        return float(moves.mean()) / (self._scale(label) or 1.0)

    def _scale(self, label: int) -> float | None:
        """The distance between a class's texts and the others, or None if it is not known."""
        if label not in self._scales:
            self._scales[label] = None
            if label in self._texts or (self._texts and self._classes == 2):
                own, others = (
                    self._encode(self._openings(chosen, count)) @ self._direction(label)
                    for chosen, count in (
                        (self._sample.labels == label, _TEXTS_OF_A_LABEL),
                        (self._sample.labels != label, _OTHER_TEXTS),
                    )
                )
                described = label in self._described or (self._described and self._classes == 2)
                if described or (own[:, None] > others).mean() >= _LEAST_AUC:
                    self._scales[label] = float(max(own.mean() - others.mean(), others.std()))
        return self._scales[label]

    def _openings(self, chosen: NDArray[np.bool_], count: int) -> Sequence[Record]:
        rows = np.flatnonzero(chosen)[:count]
        return [opening(self._sample.texts[row]) for row in rows] or ORDINARY_WORDS

    def _direction(self, label: int) -> Vector:
        """From the other classes' meanings to this one's. An average text stands in for none."""
        if self.is_sentiment(label):
            return _SENTIMENTS[self._texts[label]] * self._prior
        others = [anchor for index, anchor in self._anchors.items() if index != label]
        own = self._anchors[label] if label in self._texts else self._average_text
        return own - (np.mean(others, axis=0) if others else self._average_text)

    def _z(self, vector: Vector, direction: Vector) -> float:
        ordinary = self._ordinary @ direction
        return float((vector @ direction - ordinary.mean()) / max(ordinary.std(), 1e-9))

    @cached_property
    def _anchors(self) -> dict[int, Vector]:
        return dict(zip(self._texts, self._encode(list(self._texts.values())), strict=True))

    @cached_property
    def _prior(self) -> Vector:
        """From negative to positive sentiment. Many sentences say it better than two names do."""
        return encode_prior(self._encode)

    @cached_property
    def _ordinary(self) -> Vector:
        return self._encode(ORDINARY_WORDS)

    @cached_property
    def _average_text(self) -> Vector:
        return self._encode([text for text, _ in self._sample.probes[:_OTHER_TEXTS]]).mean(axis=0)

    @cached_property
    def _encoder(self) -> Featurizer:
        return self._load_encoder()

    def _encode(self, texts: Sequence[Record]) -> Vector:
        return self._encoder.encode(list(map(joined, texts)))
