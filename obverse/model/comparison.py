"""Did the pairs help? No pairs, pairs merely added, and offsets, on the same held-out data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.intervals import Estimate, accuracy_interval, paired_interval
from obverse.io.labels import label_indices
from obverse.model.heads import PLAIN_METHODS
from obverse.model.options import Method
from obverse.model.session import Session

ROWS, PAIRS = "held-out rows", "held-out pairs"

SHARED_SHORTCUT = (
    "Held-out rows share any shortcut in the training file, so a model that drops the shortcut can "
    "score lower on them and still be the better one. Go by the pairs and the test files."
)


@dataclass(frozen=True)
class Trial:
    """Which items each method got right in one set. A pair is right if both its sides are."""

    name: str
    right: dict[Method, NDArray[np.bool_]]

    @property
    def size(self) -> int:
        return len(self.right["original"])

    def accuracy(self, method: Method) -> Estimate:
        return accuracy_interval(int(self.right[method].sum()), self.size)

    def gain(self, method: Method) -> Estimate:
        """Over training without pairs."""
        return paired_interval(self.right[method], self.right["original"])


def compare(trainer: Session) -> list[Trial]:
    """Held-out rows, then held-out pairs if there are any, then each test file."""
    data, methods = trainer.data, list[Method](["original"])
    if trainer.pairs:
        methods += ["added", "recommended" if trainer.method in PLAIN_METHODS else trainer.method]
    fits = {method: trainer.fit(method) for method in methods}
    trials = [Trial(ROWS, {m: held.rows.argmax(1) == data.labels for m, (_, held) in fits.items()})]
    if trainer.inputs.pairs:
        both = {
            method: (held.originals.argmax(axis=1) == data.pairs.label)
            & (held.revisions.argmax(axis=1) == data.pairs.revised_label)
            for method, (_, held) in fits.items()
        }
        # A pair that is pasted twice is no more evidence than it was.
        once = trainer.inputs.pairs.distinct
        trials.append(Trial(PAIRS, {method: right[once] for method, right in both.items()}))
    for test in trainer.inputs.tests:
        vectors = trainer.encoder.encode(test.texts)
        labels = label_indices(test.labels, trainer.labels, test.name)
        right = {m: head.logits(vectors).argmax(axis=1) == labels for m, (head, _) in fits.items()}
        trials.append(Trial(test.name, right))
    return trials


def verdict(trials: list[Trial], chosen: Method) -> list[str]:
    """The answer in a sentence, and then what a reader needs to weigh it."""
    rows, *evidence = trials
    if len(rows.right) == 1:
        return [
            "No pairs were given, so this is plain training.",
            "Held-out rows share any shortcut in the training file and cannot reveal one. Write "
            "about 16 pairs and pass them with --pairs.",
        ]
    method = list(rows.right)[-1] if chosen == "original" else chosen

    def changes(sign: int) -> str:
        gains = ((trial.name, trial.gain(method)) for trial in evidence)
        sure = [(name, gain) for name, gain in gains if min(sign * gain.low, sign * gain.high) > 0]
        return " and ".join(f"{name} ({100 * gain.value:+.1f} points)" for name, gain in sure)

    better, worse = changes(+1), changes(-1)
    if better and worse:
        lines = [f"Your pairs helped on {better}, but hurt on {worse}."]
    elif better:
        lines = [f"Yes, your pairs helped: on {better}."]
    elif worse:
        lines = [
            f"No, your pairs did not help. They hurt on {worse}.",
            "Check that each revision changes the label and little else, or use --method original.",
        ]
    else:
        lines = [
            "Your pairs did not help measurably: no gain on pairs or test files is beyond chance.",
            "More pairs, or a --test file in which the shortcut fails, would tell better.",
        ]
    if (drop := rows.gain(method).value) < 0:
        lines.append(f"Accuracy on held-out rows fell by {-100 * drop:.1f} points.")
    if chosen == "original":
        lines.append("That is with offsets. The saved model ignores the pairs, as you asked.")
    return [*lines, SHARED_SHORTCUT]
