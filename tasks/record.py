"""Merge the tables into results/, and log the runs to MLflow."""

import json

from obverse.garbage import collect_rarely
from obverse.pipeline.recorded import input_states, is_recorded, mark_recorded
from obverse.pipeline.stage import DATA, REFUSALS, project_root, stage

with stage():
    if not is_recorded(project := project_root()):
        collect_rarely()
        from obverse.pipeline.record import record, watched_files
        from obverse.research.kinds import Settings
        from obverse.research.report.paper_tables import write_paper_files

        settings = Settings.load()
        inputs = input_states(watched_files(settings, project))
        names = [name for name in settings.studies.by_name if (DATA / "tables" / name).exists()]
        recorded = record(settings, project, DATA, names, write_paper_files)
        REFUSALS.parent.mkdir(exist_ok=True)
        REFUSALS.write_text(json.dumps(recorded.refusals))
        if recorded.experiment and not recorded.refusals:
            mark_recorded(project, inputs)
