"""The critic: a classifier that tells the editor which words to change and which draft to keep."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.featurizer import Featurizer
from obverse.io.examples import clean
from obverse.language.english import ORDINARY_WORDS
from obverse.model.trained import Head, Model, load_features
from obverse.offsets.prior import encode_prior, templates

# The cosine between a model's weights and the sentiment prior. With e5-small-v2 it is 0.02 for a
# model of topic, 0.3 to 0.4 for one that mixes topic with sentiment, and 0.5 to 0.8 for sentiment.
_LEAST_SENTIMENT_COSINE = 0.2
_TEMPLATE_MARGIN = 8.0  # the prior's margin, in logits, on its own average template


class Critic(Protocol):
    """Scores texts and single words for each class, to guide the editor and judge its drafts.

    Attributes:
        prompts: For each class, a sentence that the masked language model reads before a text, to
            steer it toward that class. It may be empty.
        sentiment: Whether the classes are sentiments, the task that the editor does best.
    """

    prompts: Sequence[str]
    sentiment: bool

    def logits(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """One row for each of the `texts`, and one column for each class."""

    def word_weights(self, words: Sequence[str]) -> NDArray[np.float64]:
        """How much each of the `words` favours each class.

        The unit is the standard deviation of ordinary words' weights.
        """


class ModelCritic:
    """A critic made from a trained model and, for sentiment, from the prior.

    A model that learned a shortcut finds the label in the shortcut's words, and would have the
    editor change those. So if the classes are sentiments, words are weighed by the prior instead:
    the direction from negative to positive sentiment in `offsets.prior`, which has seen none of
    the user's data. With two sentiment classes the prior also judges whole texts, together with
    the model. For any other task the model judges alone.

    Args:
        model: The trained model.
        prior_only: Whether the prior judges whole texts without the model, where it judges them.
    """

    def __init__(self, model: Model, prior_only: bool = False) -> None:
        encoder = model.load_encoder()
        self._encoder: Featurizer = load_features(encoder, None, "text", "auto", model.windows)
        self._cleaning, classes = model.cleaning, len(model.labels)
        prior = encode_prior(self._encode)
        weights = model.head.weights - model.head.weights.mean(axis=0)
        polarity = weights @ prior
        threshold = _LEAST_SENTIMENT_COSINE * np.linalg.norm(weights)
        allowed = model.spec.prior != "none"
        self.sentiment = allowed and bool(np.linalg.norm(polarity) > threshold)
        self._heads = [Head(*(part / model.temperature for part in model.head))]
        self.prompts: Sequence[str] = [""] * classes
        if self.sentiment:
            self.prompts = [f"{templates()[int(side > 0)]} " for side in polarity]
            weights = np.outer(polarity / np.ptp(polarity), prior)
        if self.sentiment and classes == 2:
            negative, positive = (self._encode(templates()) @ prior).reshape(-1, 2).mean(axis=0)
            slopes = np.sign(polarity) * _TEMPLATE_MARGIN / (positive - negative)
            prior_head = Head(np.outer(slopes, prior), -slopes * (positive + negative) / 2)
            self._heads = [prior_head] if prior_only else [prior_head, *self._heads]
        ordinary = self._encode(ORDINARY_WORDS) @ weights.T
        spread = np.sqrt(2 * ordinary.var(axis=0).sum() / (classes - 1))
        self._word_head = Head(weights / spread, -np.median(ordinary, axis=0) / spread)
        self._known_weights: dict[str, NDArray[np.float64]] = {}

    def logits(self, texts: Sequence[str]) -> NDArray[np.float64]:
        vectors = self._encode(list(map(self._cleaning, texts)))
        return np.mean([head.logits(vectors) for head in self._heads], axis=0)

    def word_weights(self, words: Sequence[str]) -> NDArray[np.float64]:
        if new := [word for word in dict.fromkeys(words) if word not in self._known_weights]:
            weights = self._word_head.logits(self._encode(new))
            self._known_weights.update(zip(new, weights, strict=True))
        return np.stack([self._known_weights[word] for word in words])

    def _encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._encoder.encode(list(map(clean, texts)), quiet=True)


def is_sentiment(model: Model) -> bool:
    """Whether the `model` tells sentiments apart by the encoder's vector of a single text."""
    return model.is_plain and ModelCritic(model).sentiment
