"""List the candidate substitutes for the words of one study."""

from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.lexicon import write_lexicon

with stage() as (settings, name):
    study = settings.read(DiffusionStudy, f"studies.diffusion.{name}")
    corpus = DATA / "corpora" / f"{study.corpus}.parquet"
    write_lexicon(study.lexicon, project_root(), corpus, DATA / "lexicons" / f"{name}.parquet")
