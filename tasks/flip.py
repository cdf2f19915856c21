"""Flip one study's rows with the editor and its peers, and judge the results."""

from obverse.pipeline.stage import DATA, stage
from obverse.research.studies.editing.flips import flip_study

with stage() as (settings, name):
    flip_study(settings, name, DATA, DATA / "scores" / name)
