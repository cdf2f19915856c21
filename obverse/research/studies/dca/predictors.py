"""The predictors of one seed and encoder. Each is trained on `train` and selected on `dev`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from obverse.encoding.catalogue import short_name
from obverse.research.baselines.adversarial import LexicalAdversary, VirtualAdversary
from obverse.research.baselines.katg import KeywordAdversary
from obverse.research.dca.dual_rule import opposite
from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.predictors.bert import BertPredictor
from obverse.research.dca.predictors.lstm import LstmPredictor
from obverse.research.dca.predictors.predictor import Labelled, Objective, Predictor
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.settings.dca_methods import ADVERSARIES, AUGMENTERS
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.selection import selected_on_test
from obverse.research.studies.dca.sentences import class_count, labels_of, words_of
from obverse.torch_training import Curve

# The control's second predictor starts from a seed that no other run has.
_CONTROL_SEEDS = 1_000_000


class Probabilities(NamedTuple):
    """A predictor's class probabilities, or those of two that the dual rule has joined.

    Attributes:
        dev: For the dev rows.
        test: For the test rows.
        test_selected: The same in the epoch that `selected_on_test` picks, for the biased metric.
    """

    dev: NDArray[np.float32]
    test: NDArray[np.float32]
    test_selected: NDArray[np.float32]

    def mirrored(self) -> "Probabilities":
        """The same with the classes in reverse order."""
        return Probabilities(*(part[:, ::-1] for part in self))


@dataclass
class Predictors:
    """Trains the predictors of one seed and encoder.

    Attributes:
        study: The study's settings.
        encoder: `lstm`, or the name or folder of a transformer.
        seed: Seeds the predictors.
        sentences: Every method's rows of `sentences.parquet` for this seed.
        relatives: For each WordNet relation, the words that LexicalAT may swap in.
        checkpoints: The folder to save to and resume from.
        device: Where the predictors run.
    """

    study: DiffusionStudy
    encoder: str
    seed: int
    sentences: pl.DataFrame
    relatives: Mapping[str, Lexicon]
    checkpoints: Path
    device: str

    def __post_init__(self) -> None:
        self.originals = self.sentences.filter(method="original")
        self.classes = class_count(self.originals)

    def train(self, method: str) -> tuple[Probabilities, Curve]:
        """Train the only predictor of `method`, or the second one if it is a dual method."""
        if method in ("original", "ensemble_control", *ADVERSARIES):
            return self._fit(method, self.originals)
        rows = self.sentences.filter(method=method)
        mirrored = rows.with_columns(label=opposite(labels_of(rows), self.classes))
        if method not in AUGMENTERS:
            return self._fit(method, mirrored)
        added = (mirrored if method == "agc" else rows).filter(
            pl.col("generated") != pl.col("text"), split="train"
        )
        return self._fit(method, pl.concat([self.originals, added]))

    def _fit(self, method: str, rows: pl.DataFrame) -> tuple[Probabilities, Curve]:
        limit, trains = self.study.max_words, rows.filter(split="train").partition_by("copy")
        first, *copies = (words_of(train["generated"], limit) for train in trains)
        dev, test = (words_of(rows.filter(split=s)["generated"], limit) for s in ("dev", "test"))
        vocabulary = Vocabulary(word for copy in (first, *copies) for s in copy for word in s)
        seed = self.seed + _CONTROL_SEEDS * (method == "ensemble_control")
        name = f"{short_name(self.encoder)}-{method.replace('/', '-')}-{self.seed}.pt"
        predictor = self._predictor(vocabulary, seed)
        training = first, labels_of(trains[0])
        curve = predictor.fit(
            training,
            (dev, labels_of(rows.filter(split="dev"))),
            self.checkpoints / name,
            copies,
            self._objective(method, vocabulary, predictor, training),
            watched=test,
        )
        records = predictor.records.stack()
        selected = selected_on_test(records, labels_of(rows.filter(split="test")))
        return Probabilities(predictor.predict_proba(dev), records[-1], selected), curve

    def _predictor(self, vocabulary: Vocabulary, seed: int) -> Predictor:
        if self.encoder == "lstm":
            return LstmPredictor(vocabulary, self.classes, self.study.predictor, seed, self.device)
        assert self.study.bert
        return BertPredictor(self.encoder, self.classes, self.study.bert, seed, self.device)

    def _objective(
        self, method: str, vocabulary: Vocabulary, predictor: Predictor, training: Labelled
    ) -> Objective | None:
        if method not in ADVERSARIES:
            return None
        settings = self.study.adversaries
        assert settings
        if method == "vat":
            return VirtualAdversary(settings.vat_norm)
        if method == "katg":
            assert settings.katg
            return KeywordAdversary(training, predictor, settings.katg, self.seed)
        return LexicalAdversary(vocabulary, self.relatives, settings.lexical, self.seed)
