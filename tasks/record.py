"""Merge the tables into results/, and log the runs to MLflow."""

import json

from obverse.pipeline.record import record
from obverse.pipeline.stage import DATA, REFUSALS, project_root, stage
from obverse.research.kinds import Settings
from obverse.research.report.paper_tables import write_paper_files

with stage():
    settings = Settings.load()
    names = [name for name in settings.studies.by_name if (DATA / "tables" / name).exists()]
    recorded = record(settings, project_root(), DATA, names, write_paper_files)
    REFUSALS.parent.mkdir(exist_ok=True)
    REFUSALS.write_text(json.dumps(recorded.refusals))
