"""Train and score the logistic regressions of one study."""

from obverse.hardware import choose_device
from obverse.pipeline.stage import DATA, stage
from obverse.research.studies.offsets.classifier import train_classifiers

with stage() as (settings, name):
    train_classifiers(
        settings.studies.offsets[name],
        settings.solver,
        DATA / "vectors" / name,
        DATA / "offsets" / name,
        DATA / "scores" / name,
        choose_device(settings.device),
    )
