"""Write the sentences of one study's baselines."""

from obverse.pipeline.stage import DATA, stage
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.augment import augment

with stage() as (settings, name):
    study = settings.read(DiffusionStudy, f"studies.diffusion.{name}")
    corpus = DATA / "corpora" / f"{study.corpus}.parquet"
    augment(study, corpus, DATA / "augmented" / name, settings.device)
