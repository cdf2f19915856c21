"""Check params.yaml before any work starts, and fingerprint what DVC cannot watch."""

from obverse.pipeline.preflight import preflight
from obverse.pipeline.stage import DATA, project_root, stage

with stage() as (settings, _):
    preflight(settings, project_root(), DATA / "fingerprints")
