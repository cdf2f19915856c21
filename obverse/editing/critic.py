"""The editor's critic, made from a trained model so that it does not edit the model's shortcut."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from obverse.aliases import renamed_arguments
from obverse.encoding.featurizer import Featurizer
from obverse.io.examples import clean
from obverse.model.trained import Head, Model
from obverse.offsets.prior import encode_prior, templates

# The cosine between a model's weights and the sentiment prior. With e5-small-v2 it is 0.02 for a
# model of topic, 0.3 to 0.4 for one that mixes topic with sentiment, and 0.5 to 0.8 for sentiment.
_SENTIMENT = 0.2
_TEMPLATE_MARGIN = 8.0
_ORDINARY = """
    table house went because green water number people city often open window year between small
    make three music paper road child early system question answer north river with during said took
    place street month letter group part line name hand
    """.split()


class Critic(Protocol):
    """What says which label a text has. `prompts` announce each class to a masked model."""

    prompts: Sequence[str]
    sentiment: bool

    def logits(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """One row a text, and one column a class."""

    def word_weights(self, words: Sequence[str]) -> NDArray[np.float64]:
        """The same for single words, in standard deviations of ordinary words."""


class ModelCritic:
    """A model that learned a shortcut finds the label in the shortcut's words, and edits those.

    So where the labels are sentiments, words are weighed by the sentiment prior, which has seen
    none of the user's data. With two classes the prior also judges whole texts: together with the
    model, or if `prior_only`, alone. For other labels, the model is all there is.
    """

    @renamed_arguments(wary="prior_only")
    def __init__(self, model: Model, prior_only: bool = False) -> None:
        self._encoder: Featurizer = model.load_encoder()
        classes = len(model.labels)
        prior = encode_prior(self._encode)
        weights = model.head.weights - model.head.weights.mean(axis=0)
        along = weights @ prior
        self.sentiment = bool(np.linalg.norm(along) > _SENTIMENT * np.linalg.norm(weights))
        self._heads = [Head(*(part / model.temperature for part in model.head))]
        self.prompts: Sequence[str] = [""] * classes
        if self.sentiment:
            self.prompts = [f"{templates()[int(side > 0)]} " for side in along]
            weights = np.outer(along / np.ptp(along), prior)
        if self.sentiment and classes == 2:
            negative, positive = (self._encode(templates()) @ prior).reshape(-1, 2).mean(axis=0)
            slopes = np.sign(along) * _TEMPLATE_MARGIN / (positive - negative)
            unbiased = Head(np.outer(slopes, prior), -slopes * (positive + negative) / 2)
            self._heads = [unbiased] if prior_only else [unbiased, *self._heads]
        ordinary = self._encode(_ORDINARY) @ weights.T
        spread = np.sqrt(2 * ordinary.var(axis=0).sum() / (classes - 1))
        self._words = Head(weights / spread, -np.median(ordinary, axis=0) / spread)
        self._weighed: dict[str, NDArray[np.float64]] = {}

    def logits(self, texts: Sequence[str]) -> NDArray[np.float64]:
        vectors = self._encode(texts)
        return np.mean([head.logits(vectors) for head in self._heads], axis=0)

    def word_weights(self, words: Sequence[str]) -> NDArray[np.float64]:
        if new := [word for word in dict.fromkeys(words) if word not in self._weighed]:
            self._weighed.update(zip(new, self._words.logits(self._encode(new)), strict=True))
        return np.stack([self._weighed[word] for word in words])

    def _encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._encoder.encode(list(map(clean, texts)), quiet=True)
