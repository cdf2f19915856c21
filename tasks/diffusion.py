"""Train the generators of one study, and write its counterfactuals."""

from obverse.hardware import choose_device
from obverse.pipeline.checkpoints import checkpoint_folder
from obverse.pipeline.parts import run_parts
from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.diffusion import generate

with stage() as (settings, name):
    study = settings.read(DiffusionStudy, f"studies.diffusion.{name}")
    device = choose_device(settings.device)
    corpus = DATA / "corpora" / f"{study.corpus}.parquet"
    lexicon = DATA / "lexicons" / f"{name}.parquet"
    inputs = [corpus, lexicon, DATA / "fingerprints" / "code" / "diffusion"]
    unread = {"seeds", "seeds_at_once", "threshold", "thresholds", "bert", "judge"}
    read = study.model_dump(exclude=unread)
    with checkpoint_folder(project_root(), inputs, read) as checkpoints:
        run_parts(study.parts("diffusion"), study.seeds_at_once)
        generate(study, corpus, lexicon, checkpoints, DATA / "generated" / name, device)
