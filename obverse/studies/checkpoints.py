"""Where a stage keeps unfinished training. DVC would delete it among the stage's outputs."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def checkpoint_folder(project: Path, inputs: list[Path], *settings: object) -> Iterator[Path]:
    """A folder for exactly these files and settings, removed once the stage has succeeded."""
    digest = hashlib.sha256(repr(settings).encode())
    for path in inputs:
        digest.update(path.read_bytes())
    folder = project / ".obverse" / "checkpoints" / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    shutil.rmtree(folder)
