"""Watching a `files` study's champion in production: its figures, and whether they have moved."""

from dataclasses import replace
from math import hypot
from pathlib import Path
from typing import Any, NamedTuple

from obverse.audit.production import ProductionAudit, audit_production
from obverse.audit.production_difference import FEWEST_ROWS, least_change
from obverse.evaluation.intervals import Estimate
from obverse.io.production import row_digest
from obverse.pipeline.files.champions import StudyModel
from obverse.pipeline.files.production import read_rows
from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.kinds import Reading
from obverse.report.production import production_summary
from obverse.tuning.cured_model import is_cured


class Baseline(NamedTuple):
    """The figures that the user last heard of. A slow drift adds up against them.

    Attributes:
        difference: The AUC between the training file and production.
        least_change: How far chance could have moved that.
        accuracy: The champion's accuracy, with its interval.
    """

    difference: float
    least_change: float
    accuracy: tuple[float, float, float]


def read(study: FileStudy, project: Path, champion: Path, stored: dict[str, Any] | None) -> Reading:
    """Audit the champion on production.

    Args:
        study: Names the files.
        project: The folder that their paths start from.
        champion: The champion's folder.
        stored: The last reading's baseline. Without one, production is expected to be like the
            training file, and the champion to do as well there as on its held-out rows.
    """
    model = StudyModel.load(champion, study.device, study.precision)
    training, production = read_rows(study, project)
    if is_cured(champion):  # it stores no held-out answers for the rows that it was trained on
        rows = zip(production.texts, production.labels, strict=True)
        labels = [None if row_digest(text) in model.trained_on else y for text, y in rows]
        production = replace(production, labels=labels)
    found = audit_production(model.scorer, training, production, study.seed)
    moves, baseline = moves_since(
        Baseline(**stored) if stored else Baseline(0.5, 0, model.accuracy), found
    )
    metrics = {
        "production_rows": found.rows,
        "production_labelled": found.labelled,
        "production_difference": found.difference,
        "production_differs": float(found.differs),
    }
    if found.accuracy:
        names = (f"production_accuracy{end}" for end in ("", "_low", "_high"))
        metrics |= {name: 100 * x for name, x in zip(names, found.accuracy.estimate, strict=True)}
    return Reading(metrics, " ".join(production_summary(found)), moves, baseline._asdict())


def moves_since(baseline: Baseline, found: ProductionAudit) -> tuple[list[str], Baseline]:
    """What an audit `found` to have moved beyond chance since a `baseline`, and the next one."""
    moves, least = [], least_change(len(found.training_texts), len(found.texts))
    difference = max(0.5, found.difference)  # anything less is noise
    change = difference - baseline.difference
    is_known = min(len(found.training_texts), len(found.texts)) >= FEWEST_ROWS
    if is_known and abs(change) >= max(least, baseline.least_change):
        moves.append(
            f"production's difference from the training file {_verb(change)} from an AUC of "
            f"{baseline.difference:.2f} to {difference:.2f}"
        )
        baseline = baseline._replace(difference=difference, least_change=least)
    if found.accuracy and _are_apart(
        old := Estimate(*baseline.accuracy), new := found.accuracy.estimate
    ):
        moves.append(
            f"the champion's {found.accuracy.measure} {_verb(new.value - old.value)} from "
            f"{old.value:.1%} to {new.value:.1%} in production (95% interval {new.low:.1%} to "
            f"{new.high:.1%})"
        )
        baseline = baseline._replace(accuracy=new)
    return moves, baseline


def _verb(change: float) -> str:
    return "rose" if change > 0 else "fell"


def _are_apart(one: Estimate, other: Estimate) -> bool:
    """Whether Newcombe's (1998) interval of their difference leaves out 0."""
    lower, higher = sorted((one, other))
    return higher.value - lower.value > hypot(higher.value - higher.low, lower.high - lower.value)
