"""Ends the processes that a command started, even if the command is killed.

DVC starts the stages, Prefect its temporary server, and servers their own workers. All of them
inherit an environment variable, by which a small separate process finds them afterwards.
"""

import os
import subprocess
import sys
import uuid
from contextlib import suppress
from functools import cache

import psutil

_MARK = "OBVERSE_WATCHED"
_SECONDS_TO_STOP = 5
_watchdogs: list[object] = []  # each one's pipe must stay open until this process ends


@cache
def watched() -> dict[str, str]:
    """An environment variable. Every process that is started with it ends when this one does."""
    mark = uuid.uuid4().hex
    quiet = subprocess.DEVNULL
    _watchdogs.append(
        subprocess.Popen(
            [sys.executable, "-P", __file__, mark],
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
        )
    )
    return {_MARK: mark}


def _watch(mark: str) -> None:
    os.read(0, 1)  # however the command ends, that closes this pipe
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        every = psutil.process_iter(["environ"])
        left = [one for one in every if (one.info["environ"] or {}).get(_MARK) == mark]
        for process in left:
            with suppress(psutil.Error):
                stop(process)
        psutil.wait_procs(left, _SECONDS_TO_STOP)


if __name__ == "__main__":
    _watch(sys.argv[1])
