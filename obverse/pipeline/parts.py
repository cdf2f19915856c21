"""The parts of a stage, run side by side in processes of this machine."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from obverse.encoding.cores import core_count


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
