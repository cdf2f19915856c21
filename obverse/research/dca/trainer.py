"""Trains one seed's networks in order: the LSTM C_o, RCDA, diffusion, and joint training."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from obverse.research.dca.diffusion.generator import Draw, Generator
from obverse.research.dca.joint import train_jointly
from obverse.research.dca.paradigms.candidates import draw_uniformly
from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.paradigms.substitution import Substituter
from obverse.research.dca.predictors.lstm import LstmNetwork, LstmPredictor
from obverse.research.dca.predictors.predictor import Labelled
from obverse.research.dca.rcda import reinforce
from obverse.research.dca.reward import Discriminator
from obverse.research.dca.vocabulary import Sentence, Vocabulary
from obverse.research.settings.dca_methods import Ablation
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.torch_training import Curve


@dataclass
class DcaTrainer:
    """Trains each network when it is first needed, so that DCA's ablations share what they can.

    Attributes:
        study: The study's settings.
        vocabulary: The words that the networks read and write.
        lexicon: Each word's candidate substitutes.
        training: The training sentences and their labels.
        dev: The development sentences and their labels.
        seed: Seeds every network.
        checkpoints: The folder to save to and resume from.
        device: Where the networks run.
    """

    study: DiffusionStudy
    vocabulary: Vocabulary
    lexicon: Lexicon
    training: Labelled
    dev: Labelled
    seed: int
    checkpoints: Path
    device: str
    _pretrained: dict[str, tuple[Generator, Draw, Curve]] = field(default_factory=dict, init=False)

    def rcda(self) -> tuple[Substituter, dict[str, Curve]]:
        """The rewarded substitution network, and its training curves."""
        return self._rewarded[0], {"substitution": self._substituter[1], "rcda": self._rewarded[2]}

    def dca(self, ablation: Ablation) -> tuple[Generator, dict[str, Curve]]:
        """A diffusion generator with the parts of DCA in `ablation`, and its training curves."""
        generator, draw, curve = self._pretrain(ablation.paradigms)
        if not ablation.joint:
            return generator, {"generator": curve}
        assert self.study.joint
        generator = copy.deepcopy(generator)
        rewarded = ablation.paradigms == "rewarded"
        discriminator = self._discriminator(self._rewarded[1] if rewarded else None)
        settings = self.study.joint.model_copy(update=dict(ablation.changes))
        checkpoint = self._checkpoint(
            "-".join(["joint", ablation.paradigms, *map(str, settings.model_dump().values())])
        )
        joint = train_jointly(generator, discriminator, draw, self.training, settings, checkpoint)
        return generator, {"generator": curve, "joint": joint}

    def flip_rate(self, written: Sequence[Sentence]) -> float:
        """The percentage of `written`, the dev set's rewritings, whose polarity C_o finds flipped.

        Neutral rows are left out.
        """
        predictor = self._lstm()
        predictor.network, middle = self._original, (predictor.classes - 1) / 2
        sides = np.sign(self.dev[1] - middle)
        answers = np.sign(predictor.predict_proba(written).argmax(axis=1) - middle)
        return 100 * float((answers == -sides)[sides != 0].mean())

    def _checkpoint(self, name: str) -> Path:
        return self.checkpoints / f"{name}-{self.seed}.pt"

    def _lstm(self) -> LstmPredictor:
        classes = int(self.training[1].max()) + 1
        return LstmPredictor(self.vocabulary, classes, self.study.predictor, self.seed, self.device)

    @cached_property
    def _original(self) -> LstmNetwork:
        """C_o, the LSTM that is trained on the original sentences."""
        predictor = self._lstm()
        predictor.fit(self.training, self.dev, self._checkpoint("original"))
        return predictor.network

    def _discriminator(self, antonymous: LstmNetwork | None = None) -> Discriminator:
        start = copy.deepcopy(antonymous) if antonymous else self._lstm().network
        return Discriminator(self._original, start, self.study.predictor.learning_rate)

    @cached_property
    def _substituter(self) -> tuple[Substituter, Curve]:
        """The substitution network before any reward, and its curve."""
        assert self.study.substitution
        substituter = Substituter(
            self.vocabulary, self.lexicon, self.study.substitution, self.seed, self.device
        )
        return substituter, substituter.fit(self.training[0], self._checkpoint("substitution"))

    @cached_property
    def _rewarded(self) -> tuple[Substituter, LstmNetwork, Curve]:
        """The substitution network after RCDA, the C_a that learned with it, and the curve."""
        substituter, discriminator = copy.deepcopy(self._substituter[0]), self._discriminator()
        curve = reinforce(substituter, discriminator, self.training, self._checkpoint("rcda"))
        return substituter, discriminator.antonymous, curve

    def _pretrain(self, paradigms: str) -> tuple[Generator, Draw, Curve]:
        """A generator before joint training, its function for drawing paradigms, and its curve."""
        if paradigms not in self._pretrained:
            sizes = self.study.max_words, self.study.generator
            generator = Generator(self.vocabulary, self.lexicon, *sizes, self.seed, self.device)
            draw: Draw = partial(draw_uniformly, generator.candidates)
            if paradigms != "uniform":
                draw = (self._rewarded if paradigms == "rewarded" else self._substituter)[0].draw
            checkpoint = self._checkpoint(f"generator-{paradigms}")
            curve = generator.fit(self.training[0], checkpoint, draw)
            self._pretrained[paradigms] = generator, draw, curve
        return self._pretrained[paradigms]
