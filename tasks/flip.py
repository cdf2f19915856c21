"""Flip one study's rows with the editor and its peers, and judge the results."""

from obverse.pipeline.stage import DATA, stage
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.settings.editing import EditingStudy
from obverse.research.studies.editing.flips import flip_study

with stage() as (settings, name):
    study = settings.read(EditingStudy, f"studies.editing.{name}")
    diffusion = settings.read(DiffusionStudy, f"studies.diffusion.{study.diffusion}")
    flip_study(name, study, diffusion, DATA, settings.device, settings.precision)
