"""Files and folders that appear whole or not at all."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to make a file or a folder at. It replaces `path` only if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=path.parent))
    draft, old = scratch / path.name, scratch / f"{path.name}.old"
    try:
        yield draft
        # No rename replaces a folder that holds files, so the old one steps aside first.
        if draft.is_dir() and path.is_dir():
            path.rename(old)
        draft.replace(path)
    finally:
        if old.exists() and not os.path.lexists(path):
            old.rename(path)
        shutil.rmtree(scratch)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """An empty folder that replaces `path` only if the block succeeds."""
    with atomic(path) as draft:
        draft.mkdir()
        yield draft


def intact(archive: Path) -> bool:
    """Whether a zip file, such as torch writes, is there and passes its checksums."""
    try:
        with zipfile.ZipFile(archive) as packed:
            return packed.testzip() is None
    except (OSError, zipfile.BadZipFile):
        return False
