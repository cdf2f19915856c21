"""Training on a user's files: the work of `obverse train` and of the `train` stage."""

from pathlib import Path

from obverse.io.inputs import Inputs
from obverse.io.phrases import with_listed_phrases
from obverse.model.card import model_card
from obverse.model.folder import CARD, REPORT, WRITTEN_PAIRS, save_model, written_pairs_name
from obverse.model.session import Session, Warn
from obverse.model.trials import compare
from obverse.model.verdict import session_verdict
from obverse.report.training import Training, summarise_training, training_page, unquoted
from obverse.spec import TrainSpec
from obverse.workflow.auto_pairs import with_drafted_pairs

_OWN_PAIRS = (
    "The editor wrote pairs, which are in {}. It kept the drafts that a model found easy, "
    "so the verdict does not rest on held-out pairs."
)


def train_model(
    inputs: Inputs, spec: TrainSpec, out: Path, warn: Warn = lambda _: None
) -> Training:
    """Check the data, compare the methods, and save the chosen one with its report.

    Args:
        inputs: The training rows, pairs and test files.
        spec: How to train.
        out: The model folder to write.
        warn: Receives each problem in the data.
    """
    spec = with_listed_phrases(spec)  # once, as the file may be a pipe
    inputs, files = with_drafted_pairs(inputs, spec, warn)
    session = Session(inputs, spec, warn)
    model, trials = session.model(), compare(session)
    lines = session_verdict(session, trials)
    if WRITTEN_PAIRS in files:
        lines.append(_OWN_PAIRS.format(written_pairs_name(out, inputs.files)))
    training = summarise_training(session, trials, lines)
    files |= {
        CARD: model_card(model),
        REPORT: training_page(unquoted(training) if spec.no_examples else training),
    }
    save_model(model, out, files, inputs.files)
    return training
