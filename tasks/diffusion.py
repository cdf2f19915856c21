"""Train the generators of one study, and write its counterfactuals."""

from obverse.hardware import choose_device
from obverse.pipeline.parts import count_parts, run_parts
from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.studies.checkpoints import checkpoint_folder
from obverse.research.studies.dca.diffusion import generate

with stage() as (settings, name):
    study, device = settings.studies.diffusion[name], choose_device(settings.device)
    corpus = DATA / "corpora" / f"{study.corpus}.parquet"
    lexicon = DATA / "lexicons" / f"{name}.parquet"
    inputs = [corpus, lexicon, DATA / "fingerprints" / "code" / "diffusion"]
    unread = {"seeds", "seeds_at_once", "threshold", "thresholds", "bert", "judge"}
    read = study.model_dump(exclude=unread)
    with checkpoint_folder(project_root(), inputs, read) as checkpoints:
        run_parts(count_parts(settings, f"diffusion@{name}"), study.seeds_at_once)
        generate(study, corpus, lexicon, checkpoints, DATA / "generated" / name, device)
