"""A trained model: frozen features, a linear head and a temperature. Light to import."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.cache import cache_folder
from obverse.encoding.catalogue import EncoderSpec, ReaderSpec
from obverse.encoding.windows import Windows
from obverse.hardware import Device, Precision
from obverse.io.examples import clean
from obverse.io.questions import Questions
from obverse.language.cleaning import Cleaning
from obverse.offsets.shift import Vectors
from obverse.records import Record, fields_of
from obverse.spec import TrainSpec

if TYPE_CHECKING:
    from obverse.encoding.encoder import Encoder
    from obverse.encoding.features import Features
    from obverse.encoding.words import Vocabulary


class Head(NamedTuple):
    """A linear classifier over vectors.

    Attributes:
        weights: One row for each class, or with many labels a row, for each label.
        intercepts: One for each of those.
    """

    weights: Vectors
    intercepts: Vectors

    def logits(self, vectors: Vectors) -> NDArray[np.float64]:
        """One row for each of the `vectors`, and one column for each class."""
        return (vectors @ self.weights.T).astype(np.float64) + self.intercepts


def softmax(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    """The probabilities of `logits`, along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def shared_encoder(
    model: str | EncoderSpec, device: Device, precision: Precision, allow_int8: bool = False
) -> "Encoder":
    """An `Encoder`, with its arguments, that is loaded once however many models use it."""
    return _load_encoder(model, device, precision, allow_int8, cache_folder())


@lru_cache(maxsize=3)
def _load_encoder(
    model: str | EncoderSpec, device: Device, precision: Precision, allow_int8: bool, _: Path
) -> "Encoder":
    from obverse.encoding.encoder import Encoder

    return Encoder(model, device, precision, allow_int8)


@dataclass(frozen=True)
class Reader:
    """How a model uses the reader.

    Attributes:
        model: The NLI model.
        hypotheses: The statements that it reads each text against.
        alone: Whether the head has its features alone, and not beside the encoder's.
    """

    model: ReaderSpec
    hypotheses: tuple[str, ...]
    alone: bool


def encoder_for(spec: TrainSpec) -> "Encoder | None":
    """The encoder to train with by this `spec`, or None for word counts alone."""
    if spec.features == "words":
        return None
    return shared_encoder(spec.encoder, spec.device, spec.precision, allow_int8=True)


def windows_for(spec: TrainSpec) -> Windows | None:
    """How a model that is trained with this `spec` reads a long text."""
    return None if spec.truncate else Windows()


def load_features(
    encoder: "Encoder | None",
    reader: Reader | None,
    text_column: Record,
    precision: Precision,
    windows: Windows | None,
    vocabulary: "Vocabulary | None" = None,
) -> "Features":
    """What turns a model's texts into vectors.

    Args:
        encoder: Its sentence encoder, or None for word counts alone. The reader shares its device.
        reader: How it uses the reader, if at all.
        text_column: The name of its text column, or of its two.
        precision: The reader's number format.
        windows: How it reads a long text. With None, it truncates.
        vocabulary: The words that it counts, if any.
    """
    from obverse.encoding.features import Features

    fields = len(fields_of(text_column))
    if not (reader and encoder):
        return Features(encoder, fields=fields, windows=windows, vocabulary=vocabulary)
    nli = shared_encoder(reader.model, cast(Device, encoder.device), precision)
    own = None if reader.alone else encoder
    return Features(own, nli, reader.hypotheses, fields, windows, vocabulary)


@dataclass
class Model:
    """A trained text classifier.

    Attributes:
        labels: The classes, in the order of the head's rows.
        encoder: The encoder that it was trained on, or None if it has word counts alone.
        head: The linear classifier over its features.
        temperature: What the logits are divided by, which calibrates the probabilities.
        abstain_below: The confidence below which it gives no label.
        text_column: The training file's text column, or its two.
        label_column: Its label column.
        training: Facts about how it was made.
        device: Where the encoder runs.
        precision: The encoder's number format.
        spec: The choices that it was trained with.
        reader: How it uses the reader, if at all.
        priors: How common each class is. They count in its probabilities, and not in its
            decisions, which weigh the classes alike. With None, the head has them already.
            With many labels a row, each label's threshold, which plays the same part.
        cleaning: What it takes out of a text before encoding it.
        windows: How it reads a text that is too long for its encoder. With None, it truncates.
        vocabulary: The words that it counts, if any.
        multi_label: Whether it gives a row any number of labels.
    """

    labels: list[Any]
    encoder: EncoderSpec | None
    head: Head
    temperature: float
    abstain_below: float = 0.0
    text_column: Record = "text"
    label_column: str = "label"
    training: dict[str, Any] = field(default_factory=dict)
    device: Device = "auto"
    precision: Precision = "auto"
    spec: TrainSpec = field(default_factory=TrainSpec)
    reader: Reader | None = None
    priors: list[float] | None = None
    cleaning: Cleaning = field(default_factory=Cleaning)
    windows: Windows | None = None
    vocabulary: "Vocabulary | None" = None
    multi_label: bool = False

    @property
    def questions(self) -> Questions:
        """What it answers about each text."""
        return Questions(self.labels, self.multi_label)

    @property
    def fields(self) -> int:
        """The number of text fields that it reads: 1 or 2."""
        return len(fields_of(self.text_column))

    @property
    def pair_count(self) -> int:
        """The number of pairs, of both kinds, that it was trained with."""
        return sum(self.training.get(kind, 0) for kind in ("pairs", "same_label_pairs"))

    @property
    def is_plain(self) -> bool:
        """Whether its features are just the encoder's vector of a single text."""
        return not (self.reader or self.vocabulary) and self.fields == 1

    @property
    def model_names(self) -> list[str]:
        """The names or folders of the pretrained models that it needs."""
        return [one.name for one in (self.encoder, self.reader and self.reader.model) if one]

    @property
    def columns(self) -> tuple[Record, str]:
        """The text and label columns, which the model's files are searched for first."""
        return self.text_column, self.label_column

    @property
    def output_columns(self) -> list[str]:
        """The columns of `predict_rows`."""
        return ["prediction", *(f"p_{label}" for label in self.labels)]

    def load_encoder(self) -> "Encoder":
        """The encoder that it was trained on, at the same revision. No other is substituted.

        With word counts alone it is that of its `spec`, which only drafting pairs needs.
        """
        allow_int8 = self.training.get("precision") == "int8"
        encoder = self.encoder or self.spec.encoder
        return shared_encoder(encoder, self.device, self.precision, allow_int8)

    def load_features(self) -> "Features":
        """What turns texts into the vectors that the head was trained on."""
        encoder = self.load_encoder() if self.encoder else None
        return load_features(
            encoder, self.reader, self.text_column, self.precision, self.windows, self.vocabulary
        )

    def cleaned(self, texts: Sequence[Record]) -> list[Record]:
        """The `texts` as its encoder gets them. One that is then empty gets no prediction."""
        return [self.cleaning(clean(text)) for text in texts]

    def logits(self, cleaned: Sequence[Record], quiet: bool = True) -> NDArray[np.float64]:
        """The calibrated logits of texts that are `cleaned` already, with a bar unless `quiet`."""
        # Each text is scored once, since rounding depends on a row's place in a matrix.
        places = {text: at for at, text in enumerate(dict.fromkeys(cleaned))}
        logits = self.head.logits(self.load_features().encode(list(places), quiet))
        return logits[[places[text] for text in cleaned]] / self.temperature

    def scores(self, texts: Sequence[Record], quiet: bool = True) -> NDArray[np.float64]:
        """The probabilities of `texts` without the `priors`, with a bar unless `quiet`."""
        return self.scores_of(self.logits(self.cleaned(texts), quiet))

    def scores_of(self, logits: NDArray[np.float64]) -> NDArray[np.float64]:
        """The `scores` for rows of calibrated `logits`."""
        return (1 + np.tanh(logits / 2)) / 2 if self.multi_label else softmax(logits)

    def predict_proba(self, texts: Sequence[Record], quiet: bool = True) -> NDArray[np.float64]:
        """Calibrated probabilities of `texts`, empty ones too, with a bar unless `quiet`."""
        return self.with_priors(self.scores(texts, quiet))

    def probabilities(self, texts: Sequence[Record], quiet: bool = False) -> NDArray[np.float64]:
        """As `predict_proba`, but a text that is empty once `cleaned` has a row of NaN."""
        texts = self.cleaned(texts)
        filled = [index for index, text in enumerate(texts) if text]
        probabilities = np.full((len(texts), len(self.labels)), np.nan)
        if filled:
            logits = self.logits([texts[index] for index in filled], quiet)
            probabilities[filled] = self.with_priors(self.scores_of(logits))
        return probabilities

    def with_priors(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """The probabilities for rows of `scores`, by Bayes' rule."""
        return self._reweighed(scores, 1)

    def answers(self, probabilities: NDArray[np.float64]) -> NDArray[np.int64]:
        """For each row of `probabilities` and each question, the answer most above its prior."""
        return self.questions.decide(self._reweighed(probabilities, -1))

    def choose(self, probabilities: NDArray[np.float64]) -> list[int]:
        """The index of the class that those `answers` make, for each row of `probabilities`."""
        return self.questions.classes(self.answers(probabilities))

    def is_answered(self, probabilities: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether all the `answers` to each row of `probabilities` reach `abstain_below`."""
        each = zip(self.questions.split(probabilities), self.answers(probabilities).T, strict=True)
        chosen = [chances[np.arange(len(answer)), answer] for chances, answer in each]
        return np.array(np.min(chosen, axis=0) >= self.abstain_below)

    def decide(self, probabilities: NDArray[np.float64]) -> list[Any]:
        """The label or `LabelSet` of each row of `probabilities`, or None if NaN or unsure."""
        rows = zip(self.choose(probabilities), self.is_answered(probabilities), strict=True)
        name = cache(self.questions.name)
        return [name(chosen) if answers else None for chosen, answers in rows]

    def predict_rows(self, texts: Sequence[Record]) -> list[list[Any]]:
        """The prediction and the probabilities of each of `texts`, with None for what it lacks."""
        probabilities = self.probabilities(texts, quiet=True)
        cells = np.where(np.isnan(probabilities), np.array(None), probabilities.round(6)).tolist()
        return [[label, *row] for label, row in zip(self.decide(probabilities), cells, strict=True)]

    def _reweighed(self, scores: NDArray[np.float64], power: int) -> NDArray[np.float64]:
        """The `scores` times this `power` of the priors, summing to 1 for each question."""
        if not self.priors:
            return scores
        parts = map(self.questions.split, (scores, np.array([self.priors])))
        odds = [one * priors**power for one, priors in zip(*parts, strict=True)]
        return self.questions.join([one / one.sum(axis=1, keepdims=True) for one in odds])


def spec_of(scorer: object) -> TrainSpec:
    """The choices that a `scorer` was trained with. Of a model that is not Obverse's, none."""
    return scorer.spec if isinstance(scorer, Model) else TrainSpec()
