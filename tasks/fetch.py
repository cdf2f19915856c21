"""Download one corpus."""

from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.corpora.fetch import fetch_corpus
from obverse.research.settings.corpora import CorpusSettings

with stage() as (settings, name):
    corpus = settings.read(CorpusSettings, f"corpora.{name}")
    fetch_corpus(corpus, project_root(), DATA / "corpora" / f"{name}.parquet")
