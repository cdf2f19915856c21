"""Download one corpus."""

from obverse.studies.fetch import fetch_corpus
from obverse.studies.stage import DATA, project_root, stage

with stage() as (settings, name):
    fetch_corpus(settings.corpora[name], project_root(), DATA / "corpora" / f"{name}.parquet")
