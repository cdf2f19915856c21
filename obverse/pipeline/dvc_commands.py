"""What Obverse asks of DVC's command line, which is DVC's stable interface."""

import os
import subprocess
import sys
from pathlib import Path

from obverse.errors import ObverseError
from obverse.network import redact


def dvc(folder: Path, *arguments: str) -> str:
    """Run DVC with these `arguments` in the project `folder`, and return what it prints."""
    done = subprocess.run(
        [sys.executable, "-m", "dvc", *arguments],
        cwd=folder,
        env=os.environ | {"DVC_NO_ANALYTICS": "1", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        command = next(word for word in arguments if not word.startswith("-"))
        raise ObverseError(f"DVC cannot run `{command}` in {folder}: {redact(done.stderr.strip())}")
    return done.stdout


def dvc_settings(folder: Path) -> dict[str, str]:
    """The configuration of the project `folder`, by keys such as `remote.NAME.url`."""
    lines = dvc(folder, "config", "--list").splitlines()
    return {key: value for key, _, value in (line.partition("=") for line in lines)}
