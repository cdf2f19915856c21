"""Check params.yaml before any work starts, and fingerprint what DVC cannot watch."""

from obverse.garbage import collect_rarely
from obverse.pipeline.fingerprints import write_fingerprints
from obverse.pipeline.stage import DATA, project_root, stage
from obverse.research.kinds import Settings

with stage():
    collect_rarely()
    settings = Settings.load()
    settings.refuse_faults(project_root())
    write_fingerprints(settings, project_root(), DATA / "fingerprints")
