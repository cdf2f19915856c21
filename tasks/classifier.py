"""Train and score the logistic regressions of one study."""

from obverse.hardware import choose_device
from obverse.pipeline.stage import DATA, stage
from obverse.research.settings.offsets import OffsetStudy, SolverSettings
from obverse.research.studies.offsets.classifier import train_classifiers

with stage() as (settings, name):
    study = settings.read(OffsetStudy, f"studies.offsets.{name}")
    train_classifiers(
        study,
        settings.read(SolverSettings, "solver"),
        DATA / "vectors" / name,
        DATA / "offsets" / name,
        DATA / "scores" / name,
        choose_device(settings.device),
    )
