"""Encode the texts of one study."""

from obverse.pipeline.checkpoints import checkpoint_folder
from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.settings.offsets import OffsetStudy
from obverse.research.studies.offsets.embed import embed

with stage() as (settings, name):
    study = settings.read(OffsetStudy, f"studies.offsets.{name}")
    corpus = DATA / "corpora" / f"{study.data.corpus}.parquet"
    inputs = [corpus, DATA / "fingerprints" / "code" / "embed"]
    read = study.data, study.encoders, study.max_tokens, settings.device, settings.precision
    with checkpoint_folder(project_root(), inputs, *read) as kept:
        embed(study, corpus, DATA / "vectors" / name, settings.device, settings.precision, kept)
