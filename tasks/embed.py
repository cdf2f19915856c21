"""Encode the texts of one study."""

from obverse.studies.embed import embed
from obverse.studies.stage import DATA, stage

with stage() as (settings, name):
    study = settings.studies.offsets[name]
    corpus = DATA / "corpora" / f"{study.data.corpus}.parquet"
    embed(study, corpus, DATA / "vectors" / name, settings.device, settings.precision)
