"""Encode the texts of one study."""

from obverse.studies.checkpoints import checkpoint_folder
from obverse.studies.embed import embed
from obverse.studies.stage import DATA, project_root, stage

with stage() as (settings, name):
    study = settings.studies.offsets[name]
    corpus = DATA / "corpora" / f"{study.data.corpus}.parquet"
    inputs = [corpus, DATA / "fingerprints" / "code" / "embed"]
    read = study.data, study.encoders, study.max_tokens, settings.device, settings.precision
    with checkpoint_folder(project_root(), inputs, *read) as kept:
        embed(study, corpus, DATA / "vectors" / name, settings.device, settings.precision, kept)
