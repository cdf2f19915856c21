"""Train a model on the files of one study, or cure its `base` model with them."""

from obverse.pipeline.checkpoints import checkpoint_folder
from obverse.pipeline.files.settings import CureStudy, FileStudy, has_base
from obverse.pipeline.files.training import train_study
from obverse.pipeline.stage import DATA, project_root, stage

with stage() as (settings, name):
    key, project = f"studies.files.{name}", project_root()
    model, scores = DATA / "candidates" / name, DATA / "scores" / name
    if has_base(settings.read(dict, key)):
        from obverse.pipeline.files.curing import cure_study  # which imports torch

        study, hashes = settings.read(CureStudy, key), DATA / "fingerprints"
        inputs = [hashes / "code" / "train", hashes / "files" / name]
        with checkpoint_folder(project, inputs, study.model_dump(exclude={"seeds"})) as checkpoints:
            cure_study(study, project, checkpoints, model, scores, settings.device)
    else:
        files = settings.read(FileStudy, key)
        train_study(files, project, model, scores, settings.device, settings.precision)
