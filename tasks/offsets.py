"""Draw the pairs of one study, and fit its offsets."""

from obverse.studies.offsets import fit_offsets
from obverse.studies.stage import DATA, stage

with stage() as (settings, name):
    fit_offsets(settings.studies.offsets[name], DATA / "vectors" / name, DATA / "offsets" / name)
