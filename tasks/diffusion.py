"""Train the generators of one study, and write its counterfactuals."""

from obverse.hardware import choose_device
from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.studies.checkpoints import checkpoint_folder
from obverse.research.studies.dca.diffusion import generate

with stage() as (settings, name):
    study, device = settings.studies.diffusion[name], choose_device(settings.device)
    corpus = DATA / "corpora" / f"{study.corpus}.parquet"
    lexicon = DATA / "lexicons" / f"{name}.parquet"
    inputs = [corpus, lexicon, DATA / "fingerprints" / "code" / "diffusion"]
    read = study.model_dump(exclude={"seeds", "threshold", "thresholds", "bert", "judge"})
    with checkpoint_folder(project_root(), inputs, read) as checkpoints:
        generate(study, corpus, lexicon, checkpoints, DATA / "generated" / name, device)
