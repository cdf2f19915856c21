"""Write the page about every study that has run."""

from obverse.report.studies import write_report
from obverse.studies.stage import DATA, finished_studies, stage

with stage() as (settings, _):
    folders = [DATA / "tables" / name for name in finished_studies(settings)]
    write_report(settings.preset, folders, DATA / "report.html")
