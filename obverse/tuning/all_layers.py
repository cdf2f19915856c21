"""`--layers all`: fine-tuning the whole network, in a way that resumes after a kill."""

import hashlib
import math
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from obverse.encoding.batches import token_batches
from obverse.errors import ObverseError
from obverse.evaluation.huggingface_model import HuggingFaceClassifier
from obverse.progress import progress
from obverse.torch_training import save_state, saved_state, shuffled_batches, warm_then_cool
from obverse.tuning.lessons import Lesson
from obverse.tuning.loss import Batch, by_question
from obverse.tuning.tokens import TOKENS_AT_ONCE, logits_of, token_counts

SECONDS_BETWEEN_SAVES = 30.0

_LESSONS_A_STEP = 16
_RATE_TIMES_WIDTH = 0.04  # 1e-4 for MiniLM, and 5e-5 for BERT-base

Step = list[Batch]
"""The lessons of one update, in parts that fit in memory."""


def tune_all_layers(
    classifier: HuggingFaceClassifier,
    epochs: Sequence[Sequence[Lesson]],
    targets: Sequence[Tensor],
    rate: float | None,
    seed: int,
    checkpoint: Path,
) -> None:
    """Fine-tune a classifier in place. A resumed run gives the model of an uninterrupted one.

    Dropout stays off. Its noise would hide how far a text and its twin disagree.

    Args:
        classifier: The classifier, on its device.
        epochs: The lessons of each epoch.
        targets: Their targets.
        rate: Adam's peak learning rate. With None, it is lower the wider the model is.
        seed: Seeds the order of the lessons.
        checkpoint: The file to save to now and then. One of another run is not resumed.
    """
    model = classifier.model.requires_grad_()  # merging an adapter leaves it frozen
    rng = np.random.default_rng(seed)
    rate = rate or _RATE_TIMES_WIDTH / model.config.hidden_size
    steps = [s for one in zip(epochs, targets, strict=True) for s in _steps(classifier, *one, rng)]
    optimiser = torch.optim.Adam(model.parameters(), rate, fused=True)
    key, done = _fingerprint(model, [epochs, rate, seed], targets), 0
    if (state := saved_state(checkpoint)).get("key") == key:
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        print(f"Resuming after step {(done := state['done'])} of {len(steps)}.", file=sys.stderr)
    del state
    saved_at = time.monotonic()
    with progress("Tuning", len(steps), "steps", done) as counter, torch.enable_grad():
        for at in range(done, len(steps)):
            optimiser.param_groups[0]["lr"] = rate * warm_then_cool((at + 0.5) / len(steps))
            _update(classifier, optimiser, steps[at])
            if time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
                parts = {"model": model.state_dict(), "optimiser": optimiser.state_dict()}
                save_state({"key": key, "done": at + 1, **parts}, checkpoint)
                saved_at = time.monotonic()
            counter.update()


def _steps(
    classifier: HuggingFaceClassifier,
    lessons: Sequence[Lesson],
    targets: Tensor,
    rng: np.random.Generator,
) -> Iterator[Step]:
    sides = zip(*((one.text, one.twin or one.text) for one in lessons), strict=True)
    lengths = np.max([token_counts(classifier, side) for side in sides], axis=0)
    for step in shuffled_batches(lengths, _LESSONS_A_STEP, rng):
        parts = (step[part] for part in token_batches(lengths[step], TOKENS_AT_ONCE))
        yield [Batch.of([lessons[at] for at in part], targets[part]) for part in parts]


def _update(classifier: HuggingFaceClassifier, optimiser: torch.optim.Adam, step: Step) -> None:
    for batch in step:
        logits = by_question(logits_of(classifier, batch.texts), classifier.multi_label)
        (batch.loss(logits) / _LESSONS_A_STEP).backward()
    if not math.isfinite(torch.nn.utils.clip_grad_norm_(classifier.model.parameters(), 1.0)):
        raise ObverseError("Training diverged. Give a lower --learning-rate.")
    optimiser.step()
    optimiser.zero_grad()


def _fingerprint(model: Any, settings: object, targets: Sequence[Tensor]) -> str:
    """A hash of all that the result depends on."""
    digest = hashlib.sha256(ascii(settings).encode())
    for tensor in (*model.state_dict().values(), *(one.argmax(dim=2) for one in targets)):
        digest.update(tensor.cpu().contiguous().numpy().data)
    return digest.hexdigest()
