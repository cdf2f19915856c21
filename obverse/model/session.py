"""From checked examples and pairs to a calibrated model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from obverse.cures.penalty import SameLabelPairs, pair_weights
from obverse.errors import ObverseError
from obverse.hardware import Device, Precision
from obverse.io.inputs import Inputs, data_problems, refuse_untrainable
from obverse.io.labels import label_indices
from obverse.io.messages import Problem
from obverse.io.problems import text_key
from obverse.language.phrases import Phrases
from obverse.language.word_sets import word_set
from obverse.model.encoder_problems import cut_problems
from obverse.model.fits import Fits
from obverse.model.guidance_problems import group_problems, source_problems
from obverse.model.heads import PLAIN_METHODS, Encoded
from obverse.model.hypotheses import reader_for
from obverse.model.language_problems import language_problems
from obverse.model.options import (
    DEFAULT_ENCODER,
    DEFAULT_READER,
    ClassWeight,
    FeatureKind,
    Method,
    Prior,
    Strength,
)
from obverse.model.same_label import Source, same_label_sources
from obverse.model.trained import Head, Model, load_features, shared_encoder
from obverse.model.validation import Folds, HeldOut, assign_folds, calibrate
from obverse.offsets.dial import Setting
from obverse.offsets.prior import encode_prior
from obverse.offsets.shift import VectorPairs, Vectors
from obverse.task import Task

MOST_PHRASES = 1000


@dataclass(frozen=True)
class Options:
    """The choices of one training run. `Classifier` documents each of them.

    Attributes:
        balance_by: The name of the column that gave the training rows their `groups`.
    """

    encoder: str = DEFAULT_ENCODER
    method: Method = "recommended"
    class_weight: ClassWeight = "balanced"
    abstain_below: float = 0.0
    seed: int = 0
    device: Device = "auto"
    precision: Precision = "auto"
    strength: Strength = "auto"
    prior: Prior = "auto"
    ignore: tuple[str, ...] = ()
    swap: tuple[str, ...] = ()
    describe: Mapping[str, str] = field(default_factory=dict, hash=False)
    balance_by: str | None = None
    features: FeatureKind = "encoder"
    reader_model: str = DEFAULT_READER

    def __post_init__(self) -> None:
        kinds = {
            "method": Method,
            "class_weight": ClassWeight,
            "prior": Prior,
            "features": FeatureKind,
        }
        for name, choices in kinds.items():
            if getattr(self, name) not in get_args(choices):
                raise ObverseError(
                    f"{name} is {getattr(self, name)!r}, not one of {get_args(choices)}."
                )
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise ObverseError(f"seed is {self.seed!r}, not a whole number from 0 up.")
        if not 0 <= self.abstain_below <= 1:
            raise ObverseError(f"abstain_below is {self.abstain_below}, not between 0 and 1.")
        if self.strength != "auto":
            if (
                not isinstance(self.strength, int | float | np.number)
                or not 0 <= self.strength <= 1
            ):
                raise ObverseError(f"strength is {self.strength!r}, not 'auto' or from 0 to 1.")
            if self.method != "recommended":
                raise ObverseError("Only the method 'recommended' has a strength.")
        if self.features == "encoder" and self.reader_model != DEFAULT_READER:
            raise ObverseError("--reader-model needs --features reader or --features both.")
        if len(self.ignore) > MOST_PHRASES:
            raise ObverseError(f"The phrases to ignore pass the limit of {MOST_PHRASES:,}.")
        if not all(isinstance(text, str) for text in (*self.ignore, *self.swap)):
            raise ObverseError("Phrases to ignore and sets to swap must be strings.")
        Phrases(self.ignore)  # refuses an empty one
        for name in self.swap:
            word_set(name)


class Session:
    """One data set, checked and encoded once. Each method is fitted when it is first asked for.

    Vectors are cached by text, so a new session with other pairs encodes only the new texts.

    Args:
        inputs: The training rows, pairs and test files.
        options: How to train.
        warn: Receives each problem in the data, before any encoding.

    Attributes:
        task: The labels, the columns, and what should not matter.
        labels: The classes, in the order of the head's rows.
        pairs: The pairs that change the label.
        sources: The pairs that keep it, by where they come from.
        method: The method in use. With nothing to learn from but the rows, that is `original`.
        encoder: The sentence encoder.
        reader: How the reader is used, if at all.
        features: Turns texts into the head's vectors, with either of those or both.
        problems: What `warn` was given.
    """

    def __init__(self, inputs: Inputs, options: Options, warn: Callable[[Problem], object]) -> None:
        self.inputs, self.options, training = inputs, options, inputs.training
        self.labels = list(training.counts)
        self.pairs = inputs.pairs.usable if inputs.pairs else []
        self._same_label = inputs.pairs.same_label if inputs.pairs else []
        self.problems = list(data_problems(inputs))
        refuse_untrainable(self.problems)
        self.task = self._task()
        rng = np.random.default_rng(options.seed)
        self.sources = same_label_sources(training.texts, self._same_label, self.task, rng)
        self.problems += [*source_problems(self.sources, training), *group_problems(training)]
        guided = self.pairs or self.sources or training.groups
        self.method: Method = options.method if guided else "original"
        self._refuse_unfit_pairs()
        self.reader = reader_for(self.task, options.features, str(options.reader_model))
        self.encoder = shared_encoder(
            str(options.encoder), options.device, options.precision, allow_int8=True
        )
        self.features = load_features(
            self.encoder, self.reader, training.text_column, options.precision
        )
        self.problems += cut_problems(inputs, self.features)
        self.problems += language_problems(training, self.features, self.task.swap)
        for problem in self.problems:
            warn(problem)

    @property
    def data(self) -> Encoded:
        """The training rows and the pairs as vectors."""
        return self._fits.data

    @cached_property
    def test_vectors(self) -> list[Vectors]:
        """The rows of each test file."""
        return [self.features.encode(test.texts) for test in self.inputs.tests]

    def fit(self, method: Method, strength: Strength | None = None) -> tuple[Head, HeldOut]:
        """A method's head on all the data, and its held-out logits.

        Args:
            method: How the pairs are used.
            strength: For `recommended`, a setting of the dial in place of that in the options.
        """
        if method == "recommended":
            return self._fits.at(self.setting(strength).strength)
        return self._fits.fit(method)

    def setting(self, strength: Strength | None = None) -> Setting:
        """Where the dial stands, and why: at `strength`, or else at that in the options."""
        strength = self.options.strength if strength is None else strength
        if isinstance(strength, str) or not self.pairs:
            return self._fits.auto
        return Setting(float(strength), "you asked for it")

    def model(self, method: Method | None = None, strength: Strength | None = None) -> Model:
        """A model, calibrated on its held-out rows and revisions.

        Args:
            method: By default, the session's own.
            strength: For `recommended`, a setting of the dial in place of that in the options.
        """
        method = method or self.method
        head, held_out = self.fit(method, strength)
        data, training, options = self.data, self.inputs.training, self.options
        logits = np.concatenate([held_out.rows, held_out.revisions])
        temperature, _ = calibrate(logits, np.append(data.labels, data.pairs.revised_label))
        facts = {
            "obverse": version("obverse"),
            "precision": self.encoder.precision,
            "method": method,
            "rows": {str(label): count for label, count in training.counts.items()},
            "pairs": len(self.pairs),
            "same_label_pairs": len(self._same_label),
            "class_weight": options.class_weight,
            "balance_by": options.balance_by,
            "prior": options.prior,
            "c": held_out.c,
            "seed": int(options.seed),
            "held_out_accuracy": round(
                float((held_out.rows.argmax(axis=1) == data.labels).mean()), 4
            ),
        }
        if method == "recommended" and self.pairs:
            asked = options.strength if strength is None else strength
            facts["strength"] = asked if isinstance(asked, str) else float(asked)
            facts["strength_used"], facts["strength_reason"] = self.setting(strength)
        return Model(
            self.labels,
            self.encoder.spec,
            head,
            temperature,
            options.abstain_below,
            *self.task.columns,
            facts,
            options.device,
            options.precision,
            self.task.ignore,
            self.task.swap,
            self.task.descriptions,
            self.reader,
        )

    def _task(self) -> Task:
        options, training = self.options, self.inputs.training
        described = label_indices(list(options.describe), self.labels, "--describe")
        names = (str(self.labels[index]) for index in described)
        return Task(
            self.labels,
            training.text_column,
            training.label_column,
            tuple(dict.fromkeys(options.ignore)),
            tuple(dict.fromkeys(options.swap)),
            dict(zip(names, options.describe.values(), strict=True)),
        )

    @cached_property
    def _fits(self) -> Fits:
        training, pairs, options = self.inputs.training, self.pairs, self.options
        vectors = self.features.encode(training.texts)
        labels = np.array(label_indices(training.labels, self.labels, training.name))
        originals, revisions = self._encode([(p.text, p.revised) for p in pairs], vectors.shape[1])
        old, new = np.array([(p.label, p.revised_label) for p in pairs], int).reshape(-1, 2).T
        known = set(map(text_key, training.texts)) if pairs else set()

        row_folds, pair_folds, _ = assign_folds(
            training.texts, labels, pairs + self._same_label, options.seed
        )
        same_label, same_folds = self._penalised(
            vectors.shape[1], labels, row_folds, pair_folds[len(pairs) :]
        )
        has_prior = options.prior == "auto" and self.features.is_plain
        data = Encoded(
            vectors,
            labels,
            len(self.labels),
            VectorPairs(originals, old, revisions, new),
            np.array([text_key(pair.text) not in known for pair in pairs], bool),
            encode_prior(self.encoder.encode) if pairs and has_prior else None,
            same_label,
            np.unique(np.array(training.groups, object), return_inverse=True)[1]
            if training.groups
            else None,
        )
        folds = Folds(row_folds, pair_folds[: len(pairs)], same_folds)
        return Fits(data, folds, options.class_weight, options.seed)

    def _encode(self, texts: Sequence[tuple[str, str]], size: int) -> tuple[Vectors, Vectors]:
        sides = self.features.encode([text for both in texts for text in both])
        sides = sides.reshape(len(texts), 2, size)
        return sides[:, 0], sides[:, 1]

    def _penalised(
        self,
        size: int,
        labels: NDArray[np.int64],
        row_folds: NDArray[np.int64],
        given_folds: NDArray[np.int64],
    ) -> tuple[SameLabelPairs | None, NDArray[np.int64]]:
        """The vectors of `sources`, one source after another, and the fold of each pair."""
        if not any(source.texts for source in self.sources):
            return None, np.zeros(0, np.int64)
        given_labels = np.array([pair.label for pair in self._same_label], int)

        def encoded(source: Source) -> tuple[NDArray[np.generic], ...]:
            owners, unknown = np.array(source.owners, int), np.full(len(source.owners), -1)
            if source.kind == "sentences":
                label, fold = unknown, unknown
            elif source.kind in ("given", "repeated"):
                label = given_labels[owners] if source.kind == "given" else unknown
                fold = given_folds[owners]
            else:
                label, fold = labels[owners], row_folds[owners]
            original, revised = self._encode(source.texts, size)
            return original, revised, label, pair_weights(revised - original, source.penalty), fold

        *columns, folds = map(np.concatenate, zip(*map(encoded, self.sources), strict=True))
        return SameLabelPairs(*columns), folds

    def _refuse_unfit_pairs(self) -> None:
        """Before any encoding, which is what the methods' own checks would come after."""
        method = self.options.method
        if not self.pairs and method not in ("recommended", "original"):
            if method != "added" or not self.sources:
                raise ObverseError(f"The method {method!r} needs pairs that change the label.")
            return
        general = method in (*PLAIN_METHODS, "recommended", "direction")
        if not general and (len(self.labels) > 2 or len({pair.label for pair in self.pairs}) < 2):
            raise ObverseError(
                f"The method {method!r} needs two classes, and pairs that start from each. "
                "The method 'recommended' needs neither."
            )
