"""Write the page about every study that has run."""

from obverse.pipeline.stage import DATA, finished_studies, stage
from obverse.research.report.studies import write_report

with stage() as (settings, _):
    folders = [DATA / "tables" / name for name in finished_studies(settings)]
    write_report(settings.preset, folders, DATA / "report.html")
