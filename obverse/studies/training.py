"""Training on a user's files: the work of `obverse train` and of the `train` stage."""

from collections.abc import Callable
from pathlib import Path

from obverse.data.problems import Problem
from obverse.model.card import model_card
from obverse.model.checks import Inputs
from obverse.model.comparison import compare, verdict
from obverse.model.folder import CARD, REPORT, save_model
from obverse.model.trainer import Options, Trainer
from obverse.report.training import Training, summarise_training, training_page


def train_model(
    inputs: Inputs, options: Options, out: Path, warn: Callable[[Problem], object]
) -> Training:
    """Check the data, compare the methods, and save the chosen one with its report."""
    trainer = Trainer(inputs, options, warn)
    model, trials = trainer.model(), compare(trainer)
    training = summarise_training(trainer, trials, verdict(trials, trainer.method))
    save_model(model, out, {CARD: model_card(model), REPORT: training_page(training)})
    return training
