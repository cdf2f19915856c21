"""Summarise the runs of one study."""

from obverse.pipeline.stage import DATA, stage
from obverse.research.studies.evaluate import evaluate

with stage() as (settings, name):
    metrics, plot = DATA / "metrics" / f"{name}.json", DATA / "plots" / f"{name}.csv"
    judged = DATA / "judged" / name if name in settings.read(dict, "studies.diffusion") else None
    evaluate(DATA / "scores" / name, DATA / "tables" / name, metrics, plot, judged)
