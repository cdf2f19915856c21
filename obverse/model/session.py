"""From checked examples and pairs to a calibrated model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Cure, Edits
from obverse.cures.pairs import GivenPairs, unmet_need
from obverse.cures.production import ProductionRows
from obverse.cures.registry import cures_of
from obverse.errors import ObverseError
from obverse.io.inputs import Inputs, data_problems, refuse_untrainable
from obverse.io.labels import label_indices
from obverse.io.messages import Problem
from obverse.io.phrases import with_listed_phrases
from obverse.language.cleaning import Cleaning
from obverse.model.encoder_problems import encoder_problems
from obverse.model.fits import Calibrated, Fits
from obverse.model.heads import PLAIN_METHODS, Encoded
from obverse.model.hypotheses import reader_for
from obverse.model.language_problems import language_problems
from obverse.model.production import ProductionFits
from obverse.model.trained import Head, Model, load_features, shared_encoder, softmax, windows_for
from obverse.model.validation import HeldOut
from obverse.model.vectors import encode_inputs
from obverse.offsets.dial import Setting
from obverse.offsets.prior import encode_prior
from obverse.offsets.shift import Vectors
from obverse.records import Record
from obverse.spec import Method, Strength, TrainSpec
from obverse.version import __version__

Warn = Callable[[Problem], object]


class Session:
    """One data set, checked and encoded once. Each method is fitted when it is first asked for.

    Vectors are cached by text, so a new session with other pairs encodes only the new texts.

    Args:
        inputs: The training rows, pairs and test files.
        spec: How to train.
        warn: Receives each problem in the data, before any encoding.

    Attributes:
        labels: The classes, in the order of the head's rows.
        pairs: The pairs that change the label.
        cures: What the user has said against the shortcuts.
        cleaning: What they take out of every text. The baselines read the texts as they came.
        edits: The changes that keep the label, each set with its cure.
        method: The method in use. With nothing to learn from but the rows, that is `original`.
        encoder: The sentence encoder.
        reader: How the reader is used, if at all.
        features: Turns texts into the head's vectors, with either of those or both.
        production: Fits heads to production's rows, if enough of them are labelled.
        problems: What is wrong with the data.
    """

    def __init__(self, inputs: Inputs, spec: TrainSpec, warn: Warn = lambda _: None) -> None:
        self.inputs, training = inputs, inputs.training
        self.labels = list(training.counts)
        self.pairs = inputs.pairs.usable if inputs.pairs else []
        self.problems = list(data_problems(inputs))
        refuse_untrainable(self.problems)
        described = label_indices(list(spec.describe), self.labels, "--describe")
        meanings = zip((self.labels[at] for at in described), spec.describe.values(), strict=True)
        self.spec = spec = with_listed_phrases(spec).but(describe=dict(meanings))

        # The user's own pairs draw their rows first, so that no other cure changes which.
        self.cures = sorted(cures_of(spec, inputs), key=lambda one: type(one) is not GivenPairs)
        self.problems += [problem for cure in self.cures for problem in cure.problems()]
        # Unlabelled rows alone gain on one task and lose on another, so they change nothing.
        self.cures = [c for c in self.cures if not isinstance(c, ProductionRows) or c.can_judge]
        rows = next((cure for cure in self.cures if isinstance(cure, ProductionRows)), None)
        self.cleaning = next((cure.cleaning for cure in self.cures if cure.cleaning), Cleaning())
        self._keeps_any = cache(lambda text: bool(self.cleaning(text)))
        if not any(map(self._keeps_any, training.texts)):
            raise ObverseError(f"All of every text of {training.name} is ignored. Ignore less.")
        self.edits = self._draw_edits()
        self.method: Method = spec.method if self.cures else "original"
        if spec.method == "added" and not (self.pairs or self.edits or rows):
            raise ObverseError(
                "The method 'added' needs pairs, phrases, terms or labelled production rows to add."
            )
        if need := unmet_need(spec.method, self.pairs, len(self.labels)):
            raise ObverseError(f"The method {spec.method!r} needs {need}. Use 'recommended'.")

        self.reader = reader_for(spec, self.labels, training.text_column)
        self.encoder = shared_encoder(spec.encoder, spec.device, spec.precision, allow_int8=True)
        self.features = load_features(
            self.encoder, self.reader, training.text_column, spec.precision, windows_for(spec)
        )
        self.production = rows and ProductionFits(rows, self.features)
        self._calibrated: dict[tuple[Method, float | None], Calibrated] = {}
        self.problems += encoder_problems(inputs, self.features, self.cleaning_of(self.method))
        self.problems += language_problems(training, self.features)
        self._test_vectors: dict[bool, list[Vectors]] = {}
        for problem in self.problems:
            warn(problem)

    @property
    def data(self) -> Encoded:
        """The training rows and the pairs as vectors, after the `cleaning`."""
        return self._fits.data

    @property
    def notes(self) -> list[str]:
        """What the cures have to say about their edits. It may quote the user's texts."""
        return [edits.note for _, edits in self.edits if edits.note]

    def cleaning_of(self, method: Method) -> Cleaning:
        """What a `method` takes out of the texts."""
        return Cleaning() if method in PLAIN_METHODS else self.cleaning

    def test_vectors(self, method: Method) -> list[Vectors]:
        """The rows of each test file, as a `method` reads them."""
        if (key := bool(cleaning := self.cleaning_of(method))) not in self._test_vectors:
            texts = (list(map(cleaning, test.texts)) for test in self.inputs.tests)
            self._test_vectors[key] = list(map(self.features.encode, texts))
        return self._test_vectors[key]

    def has_text(self, method: Method, texts: Sequence[Record]) -> NDArray[np.bool_]:
        """Whether a `method` leaves anything of each of the `texts`, and so gives it a label."""
        return np.array([method in PLAIN_METHODS or self._keeps_any(text) for text in texts], bool)

    def fit(self, method: Method, strength: Strength | None = None) -> tuple[Head, HeldOut]:
        """A method's head on all the data, and its held-out logits.

        Args:
            method: How the pairs are used.
            strength: For `recommended`, a setting of the dial in place of that in the spec.
        """
        if self.production:
            return self.calibrated(method, strength)[:2]
        return self._without_production(method, strength)

    def calibrated(self, method: Method, strength: Strength | None = None) -> Calibrated:
        """The `fit` of a `method` at a `strength`, with its calibration."""
        key = method, self.setting(strength).strength if method == "recommended" else None
        if key not in self._calibrated:
            fits = self._fits_of(method)
            if self.production and method == "added":
                fit = self.production.added(fits)
            else:
                fit = fits.calibrated(*self._without_production(method, strength))
            if self.production and method == "original":
                fit = self.production.plain(fit)
            elif self.production and method != "added":
                fit = self.production.corrected(fit, fits, self.cleaning)
            self._calibrated[key] = fit
        return self._calibrated[key]

    def setting(self, strength: Strength | None = None) -> Setting:
        """Where the dial stands, and why: at `strength`, or else at that in the spec."""
        strength = self.spec.strength if strength is None else strength
        if isinstance(strength, str) or not self.pairs:
            return self._fits.auto
        return Setting(float(strength), "you asked for it")

    def model(self, method: Method | None = None, strength: Strength | None = None) -> Model:
        """A calibrated model.

        Args:
            method: By default, the session's own.
            strength: For `recommended`, a setting of the dial in place of that in the spec.
        """
        method = method or self.method
        head, held_out, temperature, priors, _ = fit = self.calibrated(method, strength)
        data, training, spec = self.data, self.inputs.training, self.spec
        has_text = self.has_text(method, training.texts)
        is_right = has_text & (held_out.rows.argmax(axis=1) == data.labels)
        facts = {
            "obverse": __version__,
            "precision": self.encoder.precision,
            "method": method,
            "rows": {str(label): count for label, count in training.counts.items()},
            "pairs": len(self.pairs),
            "same_label_pairs": len(self.inputs.every_pair) - len(self.pairs),
            "class_weight": spec.class_weight,
            "balance_by": spec.balance_by,
            "prior": spec.prior,
            "c": held_out.c,
            "seed": spec.seed,
            "held_out_accuracy": round(float(is_right.mean()), 4),
        }
        if method != "original":
            plain = self.fit("original")[1].rows.argmax(axis=1) == data.labels
            facts["held_out_accuracy_without_cures"] = round(float(plain.mean()), 4)
        if method == "recommended" and self.pairs:
            asked = spec.strength if strength is None else strength
            facts["strength"] = asked if isinstance(asked, str) else float(asked)
            facts["strength_used"], facts["strength_reason"] = self.setting(strength)
        if self.production and method != "original":
            facts["production"] = self.production.facts(fit, self.calibrated("original"))
        model = Model(
            self.labels,
            self.encoder.spec,
            head,
            temperature,
            spec.abstain_below,
            *training.columns,
            facts,
            spec.device,
            spec.precision,
            spec,
            self.reader,
            priors,
            self.cleaning_of(method),
            windows_for(spec),
        )
        if spec.abstain_below:
            chances = model.with_priors(softmax(held_out.rows / temperature))
            right = model.is_answered(chances) & is_right
            facts["held_out_answered_rightly"] = round(float(right.mean()), 4)
        return model

    def _without_production(
        self, method: Method, strength: Strength | None
    ) -> tuple[Head, HeldOut]:
        if method == "recommended":
            return self._fits.at(self.setting(strength).strength)
        return self._fits_of(method).fit(method)

    def _fits_of(self, method: Method) -> Fits:
        return self._plain_fits if method in PLAIN_METHODS else self._fits

    def _draw_edits(self) -> list[tuple[Cure, Edits]]:
        rng = np.random.default_rng(self.spec.seed)
        drawn = [(cure, edits) for cure in self.cures for edits in cure.edits(rng)]
        drawn += [(cure, edits) for cure in self.cures for edits in cure.probes(rng)]
        return [(cure, one) for cure, one in drawn if one.edits]

    @cached_property
    def _fits(self) -> Fits:
        return self._fits_after(self.cleaning)

    @cached_property
    def _plain_fits(self) -> Fits:
        return self._fits_after(Cleaning()) if self.cleaning else self._fits

    def _fits_after(self, cleaning: Cleaning) -> Fits:
        spec, edits = self.spec, [edits for _, edits in self.edits]
        data, folds = encode_inputs(self.inputs, edits, self.features, cleaning, spec.seed)
        has_prior = self.pairs and spec.prior == "auto" and self.features.is_plain
        prior = encode_prior(self.encoder.encode) if has_prior else None
        return Fits(
            replace(data, prior=prior, cures=self.cures), folds, spec.class_weight, spec.seed
        )
