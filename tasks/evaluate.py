"""Summarise the runs of one study."""

from obverse.studies.evaluate import evaluate
from obverse.studies.stage import DATA, stage

with stage() as (_, name):
    metrics, plot = DATA / "metrics" / f"{name}.json", DATA / "plots" / f"{name}.csv"
    evaluate(DATA / "scores" / name, DATA / "tables" / name, metrics, plot)
