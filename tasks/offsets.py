"""Draw the pairs of one study, and fit its offsets."""

from obverse.pipeline.stage import DATA, stage
from obverse.research.settings.offsets import OffsetStudy
from obverse.research.studies.offsets.shifts import fit_offsets

with stage() as (settings, name):
    study = settings.read(OffsetStudy, f"studies.offsets.{name}")
    fit_offsets(study, DATA / "vectors" / name, DATA / "offsets" / name)
