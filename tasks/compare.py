"""Train and score every method of one comparison."""

import json

from obverse.pipeline.stage import DATA, home_of, project_root, stage
from obverse.research.settings.comparisons import ComparisonStudy
from obverse.research.studies.comparisons.compare import Kept, compare

with stage() as (settings, name):
    study = settings.read(ComparisonStudy, f"studies.comparisons.{name}")
    code, files, methods = (
        (DATA / "fingerprints" / part).read_text(encoding="utf-8")
        for part in ("code/compare", f"files/{name}", f"methods/{name}")
    )
    state = home_of(project_root()) / ".obverse"
    compare(
        study,
        project_root(),
        state / "downloads",
        Kept(state / "checkpoints" / "comparisons", code + files, json.loads(methods)),
        DATA / "scores" / name,
        settings.device,
        settings.precision,
    )
