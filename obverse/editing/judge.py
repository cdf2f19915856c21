"""The judge of drafts: a classifier made from what the labels mean, and not from the rows.

A model that has learned a shortcut rejects the very drafts that would cure it: those that keep the
shortcut and change the label. The judge's weights are not trained, so they hold no shortcut.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.model.calibration import calibrate
from obverse.model.trained import Head, Model
from obverse.offsets.shift import Vectors

FEWEST_ROWS = 5
"""The rows that a class needs before they say anything about it."""

_TEMPERATURE_WITHOUT_ROWS = 0.15


def judge_of(
    model: Model,
    classes: Sequence[Any],
    directions: Sequence[Vectors | None],
    meanings: Vectors,
    rows: Vectors,
    labels: NDArray[np.int64],
) -> Model:
    """A classifier that scores a text by how far it lies toward each label's meaning.

    Some meanings are near to all of a user's texts. So each class's scores are standardised: over
    the rows, or over the meanings if most classes lack rows. The rows also set the temperature.

    Args:
        model: The classifier whose encoder the judge takes.
        classes: The answers that the judge chooses among.
        directions: For each class, from the other labels' meanings to its own. Where that is not
            known, None: the direction from the average row to the class's own then stands in.
        meanings: The vectors of the labels' descriptions or names, for those that have one.
        rows: The vectors of some rows without their suspect phrases.
        labels: The index of each row's class.
    """
    means = {int(label): rows[labels == label].mean(axis=0) for label in np.unique(labels)}
    by_rows = len(meanings) < 2 or 2 * (np.bincount(labels) >= FEWEST_ROWS).sum() > len(directions)
    centre = np.mean(list(means.values()) if by_rows else meanings, axis=0)
    weights = np.stack(
        [
            means.get(label, centre) - centre if known is None else known
            for label, known in enumerate(directions)
        ]
    )
    spread = (np.concatenate([rows] if by_rows else [rows, meanings]) @ weights.T).std(axis=0)
    weights /= np.maximum(spread, 1e-6)[:, None]
    head, temperature = Head(weights, -weights @ centre), _TEMPERATURE_WITHOUT_ROWS
    if by_rows:
        temperature, _ = calibrate(head.logits(rows), labels)
    plain = replace(model, abstain_below=0, text_column="text", reader=None, priors=None)
    plain = replace(plain, encoder=model.load_encoder().spec, vocabulary=None, multi_label=False)
    return replace(plain, labels=list(classes), head=head, temperature=temperature)
