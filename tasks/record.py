"""Merge the tables into results/, and log the runs to MLflow."""

from obverse.pipeline.record import record
from obverse.pipeline.stage import DATA, finished_studies, project_root, stage

with stage() as (settings, _):
    record(settings, project_root(), DATA, finished_studies(settings))
