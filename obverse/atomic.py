"""Files and folders that appear whole or not at all."""

import errno
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from obverse.errors import ObverseError

if sys.platform != "win32":
    import fcntl

_PREFIX = ".partial-"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# The second is how libraries in Rust, such as tokenizers and safetensors, give a system's error.
_ERROR_NUMBER = re.compile(r"\[Errno (\d+)\]|\(os error (\d+)\)")


class WriteError(OSError):
    """A file could not be written. The message names it."""

    def __str__(self) -> str:
        return f"Cannot write {self.filename}: {self.strerror}."


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Name the `path` if the block fills a disk, or fails on a draft that the user never sees."""
    try:
        yield
    except Exception as error:
        found = _ERROR_NUMBER.search(str(error))
        number = getattr(error, "errno", None) or (int(found[1] or found[2]) if found else 0)
        is_named = isinstance(error, ObverseError) or getattr(error, "filename", None)
        if number and (_PREFIX in str(error) or (number in _NO_ROOM and not is_named)):
            raise WriteError(number, os.strerror(number), str(path)) from error
        raise


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to make a file or a folder at. It replaces `path` only if the block succeeds.

    What it replaces passes on its permissions. Drafts that killed runs left beside it are cleared.

    Args:
        path: Where the result is to be. A symbolic link is followed.
    """
    with writing(path), _replacing(Path(os.path.realpath(path))) as draft:
        yield draft


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_leftovers(path.parent)
    with _scratch_folder(path.parent) as scratch:
        draft, old = scratch / path.name, scratch / f"{path.name}.old"
        try:
            yield draft
            _keep_modes(path, draft)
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
    """Whether a zip `archive`, such as torch writes, is there and passes its checksums."""
    try:
        with zipfile.ZipFile(archive) as packed:
            return packed.testzip() is None
    except (OSError, zipfile.BadZipFile):
        return False


def _keep_modes(old: Path, new: Path) -> None:
    if new.is_symlink() or not old.exists() or old.is_dir() != new.is_dir():
        return
    for child in new.iterdir() if new.is_dir() else ():
        _keep_modes(old / child.name, child)
    with suppress(OSError):  # some file systems have no modes
        shutil.copymode(old, new)


def _lock(folder: Path, stack: ExitStack) -> bool:
    """Lock a folder until `stack` closes or the process dies. False where there are no locks.

    Raises `BlockingIOError` if another run holds the lock.
    """
    if sys.platform == "win32":
        return False
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        return False
    return True


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A new folder that is locked, which tells other runs that it is in use."""
    with ExitStack() as stack:
        while True:
            scratch = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
            # Until it is locked, another run may take it for a leftover. Then make a new one.
            with suppress(BlockingIOError, FileNotFoundError):
                _lock(scratch, stack)
                if scratch.exists():
                    break
        yield scratch


def _clear_leftovers(parent: Path) -> None:
    for scratch in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as stack:
            if not _lock(scratch, stack):
                return
            # A run that was killed between its two renames left the only copy of the old folder.
            for old in scratch.glob("*.old"):
                if old.with_suffix("").exists():
                    old.rename(parent / old.stem)
            shutil.rmtree(scratch)
