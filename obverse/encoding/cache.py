"""The vector cache: one SQLite file for each encoder, revision and precision."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from obverse.errors import warn

Input = str | tuple[str, str]
"""What gets one vector: a text, or for the reader's model, a premise and a hypothesis."""

_KEYS_PER_QUERY = 900
# The error message for a damaged schema may itself not be valid UTF-8.
_FAILURES = (OSError, sqlite3.Error, UnicodeDecodeError)
_warned_about: set[Path] = set()


def cache_folder() -> Path:
    """`OBVERSE_CACHE`, or the system's cache folder for this user."""
    return Path(os.environ.get("OBVERSE_CACHE") or user_cache_path("obverse"))


def _key(text: Input) -> bytes:
    if not isinstance(text, str):  # the reader drops a premise's NULs too
        text = text[0].replace("\0", "") + "\0" + text[1]
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


class VectorCache:
    """Stores vectors under hashes of their texts, never the texts. Processes may share it.

    A cache that is read-only, full or damaged gives one warning, and never an error.

    Args:
        name: The encoder's short name, which starts the file's name.
        identity: Everything besides the text that decides a vector.
    """

    def __init__(self, name: str, identity: str) -> None:
        self.path = cache_folder() / "vectors" / f"{name}-{_key(identity).hex()[:16]}.sqlite"
        self._readable = self._writable = True

    def get(self, texts: Sequence[Input]) -> Iterator[tuple[Input, NDArray[np.float32]]]:
        """Those of the `texts` that are stored, with their vectors. A damaged entry is skipped."""
        if not self._readable:
            return
        try:
            with self._open() as database:
                for start in range(0, len(texts), _KEYS_PER_QUERY):
                    yield from _select(database, texts[start : start + _KEYS_PER_QUERY])
        except _FAILURES as error:
            self._readable = self._writable = False
            self._warn_once(error)

    def put(self, texts: Sequence[Input], vectors: NDArray[np.float32]) -> None:
        """Store the `vectors` of these `texts` in one transaction."""
        if not self._writable:
            return
        blobs = [vector.tobytes() for vector in vectors]
        rows = zip(map(_key, texts), blobs, map(zlib.crc32, blobs), strict=True)
        try:
            with self._open() as database, database:
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        except _FAILURES as error:
            self._writable = False
            self._warn_once(error)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=120)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors "
                "(key BLOB PRIMARY KEY, vector BLOB, checksum INTEGER)"
            )
            yield database

    def _warn_once(self, error: Exception) -> None:
        if self.path not in _warned_about:
            _warned_about.add(self.path)
            warn(
                f"the vector cache {self.path} cannot be used ({error}), so new vectors are not "
                "saved. The results are the same. Delete that file if it is damaged, or set "
                "OBVERSE_CACHE to a writable folder with free space."
            )


def _select(
    database: sqlite3.Connection, texts: Sequence[Input]
) -> Iterator[tuple[Input, NDArray[np.float32]]]:
    wanted = {_key(text): text for text in texts}
    slots = ",".join("?" * len(wanted))
    query = f"SELECT key, vector, checksum FROM vectors WHERE key IN ({slots})"
    for key, vector, checksum in database.execute(query, list(wanted)).fetchall():
        is_intact = vector and isinstance(vector, bytes) and zlib.crc32(vector) == checksum
        if is_intact and key in wanted:
            yield wanted.pop(key), np.frombuffer(vector, np.float32)
