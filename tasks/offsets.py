"""Draw the pairs of one study, and fit its offsets."""

from obverse.pipeline.stage import DATA, stage
from obverse.research.studies.offsets.shifts import fit_offsets

with stage() as (settings, name):
    fit_offsets(settings.studies.offsets[name], DATA / "vectors" / name, DATA / "offsets" / name)
