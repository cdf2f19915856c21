"""The two papers: their corpora, models, baselines and studies."""
