"""Labels for production's unlabelled rows, guessed as far as its labelled rows bear them out."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax

from obverse.cures.registry import cures_of
from obverse.encoding.batches import token_batches
from obverse.evaluation.huggingface_model import HuggingFaceClassifier
from obverse.io.inputs import Inputs
from obverse.io.questions import Questions
from obverse.model.calibration import calibrate
from obverse.model.correction import ROWS_OF_PRIOR_SHARES, Corrector
from obverse.model.trained import Head
from obverse.model.validation import assign_folds, strata
from obverse.offsets.shift import Labels
from obverse.progress import progress
from obverse.records import Record
from obverse.spec import TrainSpec
from obverse.tuning.lessons import without_shortcuts
from obverse.tuning.loss import by_question
from obverse.tuning.tokens import TOKENS_AT_ONCE, inputs_of, token_counts

Array = NDArray[np.float64]

# That production has moved. A tuned network's vectors vary mostly with the label, which hides the
# distance that `train` goes by.
_ODDS = 10.0
_FAINT = 1e-4  # so little of a vector's length that the correction takes no notice of it


def pseudo_labels(
    classifier: HuggingFaceClassifier, questions: Questions, spec: TrainSpec, inputs: Inputs
) -> dict[Record, Array]:
    """For each unlabelled production row, the probability of each answer to each question.

    The classifier's logits are corrected as `train --production` corrects a head. That is done on
    the mean of a text's token vectors, which keeps what the last layer's features have lost.

    Args:
        classifier: The classifier, before it is tuned.
        questions: What it answers, with its labels as the rows spell them.
        spec: The cures. Texts are read without the shortcuts that they name.
        inputs: The rows to train on.
    """
    if not (production := inputs.production) or not production.unlabelled:
        return {}
    rows, known, unlabelled = inputs.training, production.examples, production.unlabelled
    cures = cures_of(spec, inputs)
    texts = [without_shortcuts(text, cures) for text in (*known.texts, *unlabelled)]
    vectors, logits = _read(classifier, texts, questions)
    trained, given = rows.answers(questions), known.answers(questions)
    folds = assign_folds(known.texts, strata(given), [], spec.seed).rows
    corrected = [
        _corrected(vectors, logits[:, at], trained[:, at], given[:, at], folds, questions)
        for at in range(len(questions))
    ]
    probabilities = softmax(np.stack(corrected, axis=1), axis=2)
    return dict(zip(unlabelled, probabilities[-len(unlabelled) :], strict=True))


def _corrected(
    vectors: Array, old: Array, trained: Labels, given: Labels, folds: Labels, questions: Questions
) -> Array:
    """One question's new logits. The first rows have the `given` answers, in these `folds`."""
    count, answers = len(given), old.shape[1]
    if len(np.unique(trained)) < answers:
        return old
    old = old / max(1, calibrate(old[:count], given)[0])  # a fine-tuned model is too sure
    # `Corrector` wants a linear head, so the old logits ride along in the vectors.
    vectors = np.c_[vectors, _FAINT * old]
    head = Head(np.eye(vectors.shape[1])[-answers:] / _FAINT, np.zeros(answers))
    # A few labelled rows say little of a rare label's share, so the training rows count for more.
    rarest = np.bincount(trained).min() / len(trained)
    prior_rows = ROWS_OF_PRIOR_SHARES / rarest if questions.multi_label else None
    corrector = Corrector(head, None, (vectors[:0], trained), vectors, None, prior_rows, _ODDS)
    found = corrector.correct(vectors[:count], given, folds).correction
    return found.logits(old, vectors) + found.log_priors


@torch.no_grad()
def _read(
    classifier: HuggingFaceClassifier, texts: Sequence[Record], questions: Questions
) -> tuple[Array, Array]:
    """The mean of each text's token vectors in the top layer, and its logits `by_question`."""
    order, vectors, logits = list[int](), [], []
    with progress("Reading", len(texts), "texts") as counter:
        for batch in token_batches(token_counts(classifier, texts), TOKENS_AT_ONCE):
            inputs = inputs_of(classifier, [texts[at] for at in batch])
            found = classifier.model(**inputs, output_hidden_states=True)
            top = (found.get("hidden_states") or found["encoder_hidden_states"])[-1]
            mask = inputs["attention_mask"][..., None]
            vectors.append(((top * mask).sum(dim=1) / mask.sum(dim=1)).cpu())
            logits.append(by_question(found.logits.cpu(), questions.multi_label))
            order.extend(batch)
            counter.update(len(batch))
    back = np.argsort(order)
    return torch.cat(vectors).double().numpy()[back], torch.cat(logits).double().numpy()[back]
