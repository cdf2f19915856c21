"""Write the page about every study that has run."""

from obverse.pipeline.stage import DATA, stage
from obverse.research.report.studies import write_report

with stage() as (settings, _):
    names = (DATA / "fingerprints" / "studies").read_text().split()
    folders = [folder for name in names if (folder := DATA / "tables" / name).exists()]
    write_report(settings.preset, folders, DATA / "report.html")
