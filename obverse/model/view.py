"""A session's data as its heads see it: after one cleaning, and as vectors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from obverse.cures.cure import Cure, Edits
from obverse.encoding.features import Features
from obverse.io.inputs import Inputs
from obverse.language.cleaning import Cleaning
from obverse.model.fits import Fits
from obverse.model.heads import Balance
from obverse.model.parallel import fit_side_by_side
from obverse.model.vectors import encode_inputs
from obverse.offsets.prior import encode_prior
from obverse.offsets.shift import Vectors
from obverse.records import Record
from obverse.spec import TrainSpec

Result = TypeVar("Result")


class EncodedView:
    """Encodes the data when a head is first asked for. Word counts get their vocabulary at once.

    Args:
        inputs: The training rows, pairs and test files.
        spec: How to train.
        features: The encoder and the reader, as far as they are used.
        cleaning: What to take out of every text first.
        edits: The changes that keep the label.
        cures: Those that may weigh the rows.
        production: The rows from production that heads will learn from.

    Attributes:
        features: Turns cleaned texts into vectors.
    """

    def __init__(
        self,
        inputs: Inputs,
        spec: TrainSpec,
        features: Features,
        cleaning: Cleaning,
        edits: Sequence[Edits],
        cures: Sequence[Cure],
        production: Sequence[Record],
    ) -> None:
        self._inputs, self._spec, self._edits, self._cures = inputs, spec, edits, cures
        self.features, self.cleaning = features, cleaning
        if spec.uses("words"):
            paired = (text for pair in inputs.every_pair for text in (pair.text, pair.revised))
            texts = dict.fromkeys([*inputs.training.texts, *paired, *production])
            self.features = features.counting_words_of(list(map(cleaning, texts)))

    def encode(self, texts: Sequence[Record]) -> Vectors:
        """The vectors of `texts` that are not yet cleaned."""
        return self.features.encode(list(map(self.cleaning, texts)))

    @cached_property
    def tests(self) -> list[Vectors]:
        """The vectors of each test file."""
        return [self.encode(test.texts) for test in self._inputs.tests]

    @cached_property
    def fits(self) -> list[Fits]:
        """For each question, what fits its heads."""
        inputs, spec, features = self._inputs, self._spec, self.features
        has_prior = inputs.pairs and inputs.pairs.usable and spec.prior == "auto"
        prior = encode_prior(features.encode) if has_prior and features.is_plain else None
        balance: Balance = "intercepts" if inputs.training.multi_label else spec.class_weight
        return [
            Fits(replace(data, prior=prior, cures=self._cures), folds, balance, spec.seed)
            for data, folds in encode_inputs(
                inputs, self._edits, features, self.cleaning, spec.seed
            )
        ]

    def for_each_question(self, work: Callable[[int, Fits], Result]) -> list[Result]:
        """The results of some `work`, which gets each question's place and its `fits`."""
        size = self.fits[0].data.vectors.nbytes
        each = list(enumerate(self.fits))
        return fit_side_by_side(lambda one: work(*one), each, size, "Fitting", "labels")
