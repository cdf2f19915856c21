"""Download one corpus."""

from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.corpora.fetch import fetch_corpus

with stage() as (settings, name):
    fetch_corpus(settings.corpora[name], project_root(), DATA / "corpora" / f"{name}.parquet")
