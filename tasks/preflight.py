"""Check params.yaml before any work starts, and fingerprint what DVC cannot watch."""

from pathlib import Path

from obverse.studies.fingerprints import write_fingerprints
from obverse.studies.stage import DATA, project_root, stage

with stage() as (settings, _):
    write_fingerprints(settings, project_root(), Path("tasks"), DATA / "fingerprints")
