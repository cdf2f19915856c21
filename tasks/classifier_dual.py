"""Train and score the predictors of one study."""

from obverse.hardware import choose_device
from obverse.pipeline.checkpoints import checkpoint_folder
from obverse.pipeline.parts import run_parts
from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.classifier import train_dual

with stage() as (settings, name):
    study = settings.read(DiffusionStudy, f"studies.diffusion.{name}")
    device = choose_device(settings.device)
    generated, augmented = DATA / "generated" / name, DATA / "augmented" / name
    inputs = [generated / "sentences.parquet", *sorted(augmented.iterdir())]
    inputs.append(DATA / "fingerprints" / "code" / "classifier_dual")
    read = study.model_dump(exclude={"seeds_at_once", "judge"})
    with checkpoint_folder(project_root(), inputs, read) as checkpoints:
        run_parts(study.parts("classifier_dual"), study.seeds_at_once)
        train_dual(study, generated, checkpoints, DATA / "scores" / name, device, augmented)
