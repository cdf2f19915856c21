"""Write the sentences of one study's baselines."""

from obverse.studies.augment import augment
from obverse.studies.stage import DATA, stage

with stage() as (settings, name):
    study = settings.studies.diffusion[name]
    corpus = DATA / "corpora" / f"{study.corpus}.parquet"
    augment(study, corpus, DATA / "augmented" / name, settings.device)
