"""What a `files` study's labelled production rows decide: when to retrain, and who is champion."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from obverse.audit.production_accuracy import ScoredProduction
from obverse.evaluation.intervals import Z
from obverse.evaluation.marks import measure_of
from obverse.evaluation.scorer import questions_of
from obverse.io.examples import Examples
from obverse.io.inputs import read_inputs
from obverse.io.problems import text_key
from obverse.io.production import Production
from obverse.model.trained import Model
from obverse.pipeline.files.settings import FileStudy
from obverse.proof.gate import FEWEST_ROWS


def read_rows(study: FileStudy, project: Path) -> tuple[Examples, Production]:
    """The training and production rows of a `study` that has both, from the files in `project`."""
    inputs = read_inputs(study.data, study.without("pairs", "tests"), project)
    assert inputs.production
    return inputs.training, inputs.production


def labels_hash(study: FileStudy, project: Path) -> str:
    """The SHA-256 of a `study`'s labelled production rows in `project`, whatever their order."""
    rows = read_rows(study, project)[1].examples
    labelled = sorted(zip(map(text_key, rows.texts), rows.labels, strict=True))
    return hashlib.sha256(repr(labelled).encode()).hexdigest()


class ProductionGain(NamedTuple):
    """Two models on the same labelled production rows.

    Attributes:
        rows: How many rows.
        old: The champion's accuracy, from 0 to 1.
        new: The candidate's.
        error: The standard error of their difference, if they are equally good.
        measure: What the accuracy is called.
    """

    rows: int
    old: float
    new: float
    error: float
    measure: str

    def is_loss(self, tolerance: float) -> bool:
        """Whether the candidate loses more than chance and a `tolerance` in points allow."""
        return self.old - self.new > max(tolerance / 100, Z * self.error)

    @property
    def sentence(self) -> str:
        """A loss in words."""
        return (
            f"{self.measure} on {self.rows:,} labelled production rows falls from {self.old:.1%} "
            f"to {self.new:.1%}"
        )


def production_gain(
    old: Model, new: Model, production: Production, seed: int
) -> ProductionGain | None:
    """Compare two models on production, by McNemar's test with weighted rows.

    A model answers a row that it was trained on as it did when that row was held out. Rows are
    weighed as the champion's accuracy weighs them, so those that were labelled for being hard
    for it do not count against it. Classes count alike if the candidate was trained so. With
    many labels a row, the measure is the micro F1.

    Args:
        old: The champion.
        new: The candidate.
        production: The rows.
        seed: Seeds the sample of them.

    Returns:
        None if too few rows can judge both models.
    """
    if len(production.labelled) < FEWEST_ROWS:
        return None
    before, after = (ScoredProduction(model, production, seed) for model in (old, new))
    places, *rows = np.intersect1d(before.places, after.places, return_indices=True)
    if len(places) < FEWEST_ROWS:
        return None
    weights, measure = before.representation.weights[rows[0]], measure_of(questions_of(new))
    if new.spec.class_weight == "balanced" and measure == "accuracy":
        classes = np.unique([production.labels[at] for at in places], return_inverse=True)[1]
        weights, measure = weights / np.bincount(classes, weights)[classes], "balanced accuracy"
    was, now = (
        one.credit().take(at).weighed(weights)
        for one, at in zip((before, after), rows, strict=True)
    )
    error = now.moves(was)[1] ** 0.5 / ((was.at_stake.sum() + now.at_stake.sum()) / 2 or 1)
    return ProductionGain(len(places), was.score, now.score, float(error), measure)
