"""The gate for a fine-tuned cure, which may trade a little on the old rows for a gain on others."""

from dataclasses import replace

import numpy as np

from obverse.evaluation.marks import Credit
from obverse.evaluation.scorer import Scorer
from obverse.proof.changes import Change
from obverse.proof.evidence import LEVEL, chance_of
from obverse.proof.gate import Comparison, answers_of, compare
from obverse.proof.options import Expectations
from obverse.spec import TrainSpec
from obverse.tuning.split import Split

_MOST_TRADED = 4.0


def judge_cure(
    old: Scorer,
    new: Scorer,
    rows: Split,
    expected: Expectations,
    cures: TrainSpec,
    inherited: TrainSpec,
) -> Comparison:
    """Compare two models. A gain on production rows or pairs adds up to 4 points of tolerance.

    A user's test files may be from production too, so against them the gain must be beyond chance.

    Args:
        old: The model in use.
        new: The cured one.
        rows: Has the rows to judge on.
        expected: What the new model must do.
        cures: What it was cured of.
        inherited: Any other cures whose tests are in force.
    """
    files, wanted = [*rows.own, *rows.wanted], rows.wanted
    before, after = answers_of([old, new], files)
    texts = [text for file in wanted for text in file.texts]
    truth = after.marks(
        y for file in wanted for y in after.questions.indices(file.labels, file.name)
    )
    was, now = (
        Credit.of(one.questions, truth, one.marks(one.decided(texts))) for one in (before, after)
    )
    change = Change.of("", was, now, "")
    lost, moved = change.lost
    counts = not rows.has_tests or chance_of(moved - lost, moved, 0.5) < LEVEL
    gain = 100 * change.gain.value if counts else 0
    traded = round(float(np.clip(gain, 0, _MOST_TRADED)), 1)
    allowed = replace(expected, tolerance=min(100, expected.tolerance + traded))
    found = compare(before, after, files, allowed, cures, inherited)
    if not traded:
        return found
    where = " and ".join(file.name for file in wanted)
    note = f"the tolerance was raised by {traded:g}, for a gain of {gain:.1f} points on {where}"
    return replace(found, notes=[*found.notes, note])
