"""Calls into build/peers, the environment of the peers that Obverse's own cannot hold."""

import importlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.data import ROOT, WORK

_PYTHON = ROOT / "build" / "peers" / "bin" / "python"


@contextmanager
def peer_process() -> Iterator[Callable[..., Any]]:
    """Yields `call(function, *arguments)`, which runs a function of this package there."""
    if not _PYTHON.exists():
        sys.exit("The peers are not installed. Use `make bench`.")
    log = WORK / "peers.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [_PYTHON, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            cwd=ROOT,
        ) as process,
    ):

        def call(function: Callable[..., Any], *arguments: Any) -> Any:
            assert process.stdin
            assert process.stdout
            pickle.dump((function.__module__, function.__name__, arguments), process.stdin)
            process.stdin.flush()
            try:
                return pickle.load(process.stdout)
            except EOFError:
                sys.exit(f"A peer failed. See {log}.")

        yield call


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the peers print goes to the log
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        module, name, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(importlib.import_module(module), name)(*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
