"""Flip one study's rows with the editor and its peers, and judge the results."""

from obverse.studies.flips import flip_study
from obverse.studies.stage import DATA, stage

with stage() as (settings, name):
    flip_study(settings, name, DATA, DATA / "scores" / name)
