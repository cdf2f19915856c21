"""Train and score every method of one comparison."""

from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.studies.checkpoints import checkpoint_folder
from obverse.research.studies.comparisons.compare import compare

with stage() as (settings, name):
    study, hardware = settings.studies.comparisons[name], (settings.device, settings.precision)
    code = DATA / "fingerprints" / "code" / "compare"
    read = study.model_dump(exclude={"seeds"})
    with checkpoint_folder(project_root(), [code], read, hardware) as checkpoints:
        downloads = project_root() / ".obverse" / "downloads"
        compare(study, downloads, checkpoints, DATA / "scores" / name, *hardware)
