"""A client of an OpenAI-compatible server. It caches replies, so that a stopped run resumes."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import openai

from obverse.encoding.cache import cache_folder
from obverse.errors import ObverseError, warn
from obverse.io.examples import clean

KEY_VARIABLE = "OPENAI_API_KEY"

_RETRIES = 4
_MOST_FAILURES_IN_A_ROW = 5
_QUOTED_CHARACTERS = 300
_FAULTS_OF_ONE_TEXT = (400, 413, 422)  # such as a text that is too long for the model, or filtered
_ADVICE = {
    401: f"Check the key in the environment variable {KEY_VARIABLE}.",
    403: f"Check the key in the environment variable {KEY_VARIABLE}.",
    404: "Check --llm, and --llm-url, which usually ends in /v1.",
    429: "That is its rate limit. Try again later.",
}

REFUSED = "the language model refused"
MALFORMED = "the language model's reply was malformed"


class NoReplyError(Exception):
    """One request gave no usable reply, and others still may. The message says why."""


class Chat:
    """Asks one model on one server. Threads may share it.

    The client waits and tries again after a rate limit, a timeout or a server's error. The key is
    read from `OPENAI_API_KEY`, and appears in no message and no file.

    Args:
        model: The model's name, as the server knows it.
        url: The server's address, which usually ends in `/v1`.
        timeout: The seconds that one reply may take.
    """

    def __init__(self, model: str, url: str, timeout: float) -> None:
        self._model, self._url = model, url.rstrip("/").removesuffix("/chat/completions")
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ObverseError(f"{KEY_VARIABLE} holds characters that cannot be part of a key.")
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",  # a local server needs none, but the client does
            timeout=timeout,
            max_retries=_RETRIES,
            # Texts go to the named server alone: not where it redirects, nor from here to a proxy
            # and back.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not _is_local(url)
            ),
        )
        self._cache, self._failures = _ReplyCache(), 0

    def reply(self, instruction: str, message: str, most_tokens: int) -> str:
        """The model's reply.

        Args:
            instruction: The system message.
            message: The user message.
            most_tokens: The length at which the reply is cut off.

        Raises:
            NoReplyError: This request was refused, timed out or had a malformed reply.
            ObverseError: The server cannot be used, or several requests in a row have failed.
        """
        key = json.dumps([self._url, self._model, instruction, message])
        if (reply := self._cache.get(key)) is None:
            reply = self._ask(instruction, message, most_tokens)
            self._cache.put(key, reply)
        return reply

    def _ask(self, instruction: str, message: str, most_tokens: int) -> str:
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[
                    {"role": "system", "content": instruction},
                    {"role": "user", "content": message},
                ],
                max_completion_tokens=most_tokens,
            )
        except openai.APITimeoutError:
            raise self._failed("the language model timed out", "Raise --llm-timeout.") from None
        except openai.APIConnectionError:
            raise self._stopped("cannot be reached. Check --llm-url, and that it runs.") from None
        except openai.APIStatusError as error:
            answer = f"answered {error.status_code}: {self._quote(error.response.text)}"
            if error.status_code in _FAULTS_OF_ONE_TEXT:
                raise self._failed("the server rejected the text", f"It {answer}") from None
            raise self._stopped(f"{answer} {_ADVICE.get(error.status_code, '')}".strip()) from None
        try:
            choice = json.loads(response.text)["choices"][0]
            content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failed(MALFORMED, f"It answered: {self._quote(response.text)}") from None
        self._failures = 0
        if refusal or choice.get("finish_reason") == "content_filter":
            raise NoReplyError(REFUSED)
        if choice.get("finish_reason") == "length":
            raise NoReplyError("the language model's reply was cut off")
        if not isinstance(content, str) or not clean(content):
            raise NoReplyError(MALFORMED)
        return clean(content)

    def _failed(self, cause: str, detail: str) -> Exception:
        self._failures += 1
        if self._failures < _MOST_FAILURES_IN_A_ROW:
            return NoReplyError(cause)
        return self._stopped(f"failed {_MOST_FAILURES_IN_A_ROW} times in a row: {cause}. {detail}")

    def _stopped(self, what: str) -> ObverseError:
        return ObverseError(
            f"The server {self._url} {what} Replies so far are cached, so the same command resumes."
        )

    def _quote(self, answer: str) -> str:
        """The start of a server's answer, without the key, which some servers repeat."""
        answer = answer.replace(self._key, "[the key]") if self._key else answer
        return repr(" ".join(answer.split())[:_QUOTED_CHARACTERS]) + "."


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


class _ReplyCache:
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
