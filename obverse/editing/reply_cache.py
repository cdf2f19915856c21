"""A language model's replies on disk, so that a stopped run resumes."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from obverse.encoding.cache import cache_folder
from obverse.errors import warn


class ReplyCache:
    """Replies by a hash of their request. A cache that cannot be used gives one warning."""

    def __init__(self) -> None:
        self._path, self._warned = cache_folder() / "replies.sqlite", False

    def get(self, request: str) -> str | None:
        found = self._run("SELECT reply FROM replies WHERE key = ?", request)
        return found[0] if found and isinstance(found[0], str) else None

    def put(self, request: str, reply: str) -> None:
        self._run("INSERT OR REPLACE INTO replies VALUES (?, ?)", request, reply)

    def _run(self, statement: str, request: str, *values: str) -> Any:
        key = hashlib.sha256(request.encode()).digest()
        try:
            with self._open() as database:
                return database.execute(statement, (key, *values)).fetchone()
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            if not self._warned:
                self._warned = True
                warn(f"{self._path} cannot be used ({error}), so a stopped run will not resume.")
            return None

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch(mode=0o600)  # the replies are near copies of the user's texts
        with closing(sqlite3.connect(self._path, timeout=120)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply)")
            yield database
