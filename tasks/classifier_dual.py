"""Train and score the LSTMs of one study."""

from obverse.hardware import choose_device
from obverse.studies.checkpoints import checkpoint_folder
from obverse.studies.dual import train_dual
from obverse.studies.stage import DATA, project_root, stage

with stage() as (settings, name):
    study, generated = settings.studies.diffusion[name], DATA / "generated" / name
    inputs = [generated / "sentences.parquet", DATA / "fingerprints" / "code" / "classifier_dual"]
    with checkpoint_folder(project_root(), inputs, study.predictor, study.max_words) as checkpoints:
        device = choose_device(settings.device)
        train_dual(study, generated, checkpoints, DATA / "scores" / name, device)
