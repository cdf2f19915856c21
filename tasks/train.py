"""Train a model on the files of one study."""

from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.files.training import train_study
from obverse.pipeline.stage import DATA, project_root, stage

with stage() as (settings, name):
    study = settings.read(FileStudy, f"studies.files.{name}")
    train_study(
        study,
        project_root(),
        DATA / "candidates" / name,
        DATA / "scores" / name,
        settings.device,
        settings.precision,
    )
