"""The parts of a stage, which run side by side on workers or in processes of this machine."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from obverse.encoding.cores import core_count
from obverse.pipeline.settings import Settings


def count_parts(settings: Settings, stage: str) -> int:
    """Into how many parts the DVC `stage` can be split, in a run with these `settings`.

    Encoding is split by encoder, and neural training by encoder and seed.
    """
    kind, _, name = stage.partition("@")
    if kind == "embed":
        offsets = settings.studies.offsets[name]
        # Each part would write the automatic pairs again, and machines might write different ones.
        return 1 if "auto_pairs" in offsets.data.extras else len(offsets.encoders)
    if kind not in ("diffusion", "classifier_dual"):
        return 1
    study = settings.studies.diffusion[name]
    return study.seeds * (1 if kind == "diffusion" else len(study.encoders))


def run_parts(parts: int, at_once: int) -> None:
    """Run the current script once for each part, with an equal share of the cores for each.

    Small networks gain little from a second thread, so this is faster than one part after another.
    Each part leaves a checkpoint, which the caller then finds finished. A part that fails has
    printed its error, and ends the script with its status.

    Args:
        parts: How many parts the stage has.
        at_once: How many may run together. With 1, or in a process that is itself one part,
            nothing is run.
    """
    if (at_once := min(parts, at_once)) == 1 or os.environ.get("OBVERSE_PART"):
        return
    shared = os.environ | {"OMP_NUM_THREADS": str(max(1, core_count() // at_once))}
    command = [sys.executable, "-P", *sys.argv]

    def run(part: int) -> int:
        variables = shared | {"OBVERSE_PART": str(part)}
        return subprocess.run(command, env=variables, check=False).returncode

    with ThreadPoolExecutor(at_once) as threads:
        for status in threads.map(run, range(parts)):
            if status:
                threads.shutdown(cancel_futures=True)
                sys.exit(status)
