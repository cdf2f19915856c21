"""From checked examples and pairs to a calibrated model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import get_args

import numpy as np

from obverse.errors import ObverseError
from obverse.hardware import Device, Precision
from obverse.io.labels import label_indices
from obverse.io.problems import Problem, text_key
from obverse.model.checks import Inputs, cut_problems, data_problems, refuse_untrainable
from obverse.model.heads import PLAIN_METHODS, Encoded, fit_heads
from obverse.model.options import DEFAULT_ENCODER, ClassWeight, Method
from obverse.model.trained import Head, Model, shared_encoder
from obverse.model.validation import Folds, HeldOut, assign_folds, calibrate, hold_out
from obverse.offsets.prior import encode_prior
from obverse.offsets.shift import VectorPairs


@dataclass(frozen=True)
class Options:
    """The choices of one training run."""

    encoder: str = DEFAULT_ENCODER
    method: Method = "recommended"
    class_weight: ClassWeight = "balanced"
    abstain_below: float = 0.0
    seed: int = 0
    device: Device = "auto"
    precision: Precision = "auto"

    def __post_init__(self) -> None:
        for name, choices in (("method", Method), ("class_weight", ClassWeight)):
            if getattr(self, name) not in get_args(choices):
                raise ObverseError(
                    f"{name} is {getattr(self, name)!r}, not one of {get_args(choices)}."
                )
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise ObverseError(f"seed is {self.seed!r}, not a whole number from 0 up.")
        if not 0 <= self.abstain_below <= 1:
            raise ObverseError(f"abstain_below is {self.abstain_below}, not between 0 and 1.")


class Session:
    """Checks and encodes the data once. Each method is then fitted when it is first asked for."""

    def __init__(self, inputs: Inputs, options: Options, warn: Callable[[Problem], object]) -> None:
        self.inputs, self.options = inputs, options
        self.labels = list(inputs.training.counts)
        self.pairs = inputs.pairs.usable if inputs.pairs else []
        self.method: Method = options.method if self.pairs else "original"
        self.problems = list(data_problems(inputs))
        refuse_untrainable(self.problems)
        self._refuse_unfit_pairs()
        self.encoder = shared_encoder(
            str(options.encoder), options.device, options.precision, allow_int8=True
        )
        self.problems += cut_problems(inputs, self.encoder)
        for problem in self.problems:
            warn(problem)
        self._fits: dict[Method, tuple[Head, HeldOut]] = {}

    @cached_property
    def data(self) -> Encoded:
        """The training rows and the pairs as vectors."""
        training, pairs = self.inputs.training, self.pairs
        vectors = self.encoder.encode(training.texts)
        sides = self.encoder.encode([text for pair in pairs for text in (pair.text, pair.revised)])
        sides = sides.reshape(len(pairs), 2, vectors.shape[1])
        old, new = np.array([(p.label, p.revised_label) for p in pairs], int).reshape(-1, 2).T
        known = set(map(text_key, training.texts)) if pairs else set()
        return Encoded(
            vectors,
            np.array(label_indices(training.labels, self.labels, training.name)),
            len(self.labels),
            VectorPairs(sides[:, 0], old, sides[:, 1], new),
            np.array([text_key(pair.text) not in known for pair in pairs], bool),
            encode_prior(self.encoder.encode) if pairs else None,
        )

    @cached_property
    def _folds(self) -> Folds:
        texts = self.inputs.training.texts
        return assign_folds(texts, self.data.labels, self.pairs, self.options.seed)

    def fit(self, method: Method) -> tuple[Head, HeldOut]:
        """A method's head on all the data, and its held-out logits."""
        if method not in self._fits:
            weights, seed = self.options.class_weight, self.options.seed
            held_out = hold_out(method, self.data, self._folds, weights, seed)
            [head] = fit_heads(method, self.data, [held_out.c], weights, seed)
            self._fits[method] = head, held_out
        return self._fits[method]

    def model(self, method: Method | None = None) -> Model:
        """The model of this or the chosen method, calibrated on its held-out rows and revisions."""
        method = method or self.method
        head, held_out = self.fit(method)
        data, training, options = self.data, self.inputs.training, self.options
        logits = np.concatenate([held_out.rows, held_out.revisions])
        temperature, _ = calibrate(logits, np.append(data.labels, data.pairs.revised_label))
        facts = {
            "obverse": version("obverse"),
            "precision": self.encoder.precision,
            "method": method,
            "rows": {str(label): count for label, count in training.counts.items()},
            "pairs": len(self.pairs),
            "class_weight": options.class_weight,
            "c": held_out.c,
            "seed": int(options.seed),
            "held_out_accuracy": round(
                float((held_out.rows.argmax(axis=1) == data.labels).mean()), 4
            ),
        }
        return Model(
            self.labels,
            self.encoder.spec,
            head,
            temperature,
            options.abstain_below,
            training.text_column,
            training.label_column,
            facts,
            options.device,
            options.precision,
        )

    def _refuse_unfit_pairs(self) -> None:
        method = self.options.method
        if not self.pairs and method not in ("recommended", "original"):
            raise ObverseError(f"The method {method!r} needs pairs.")
        general = method in (*PLAIN_METHODS, "recommended", "direction")
        if not general and (len(self.labels) > 2 or len({pair.label for pair in self.pairs}) < 2):
            raise ObverseError(
                f"The method {method!r} needs two classes, and pairs that start from each. "
                "The method 'recommended' needs neither."
            )
