"""Measure the sentences that one study's generators wrote."""

from obverse.hardware import choose_device
from obverse.pipeline.stage import DATA, stage
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.judge import judge

with stage() as (settings, name):
    study = settings.read(DiffusionStudy, f"studies.diffusion.{name}")
    written = [DATA / "generated" / name, DATA / "augmented" / name]
    device = choose_device(settings.device)
    judge(study, written, DATA / "judged" / name, device)
