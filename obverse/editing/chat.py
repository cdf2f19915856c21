"""A client of an OpenAI-compatible server."""

import json
import os
import re
from itertools import filterfalse
from typing import Any
from urllib.parse import urlsplit

import openai

from obverse.editing.replies import MALFORMED, REFUSED, NoReplyError
from obverse.editing.reply_cache import ReplyCache
from obverse.errors import ObverseError
from obverse.io.examples import clean
from obverse.network import direct_mounts

_OPENAI = re.compile(r"(?:\w+\.)?api\.openai\.com")  # with or without a region
# The last are the client's own, and it reads one of them back.
_PLAIN_HEADER = re.compile(
    r"accept(-encoding)?|content-(length|type)|host|user-agent|x-stainless-.+"
)
_RETRIES = 4
_TOKENS_TO_THINK = 2000
_MOST_FAILURES_IN_A_ROW = 5
_QUOTED_CHARACTERS = 300
_FAULTS_OF_ONE_TEXT = (400, 413, 422)  # such as a text that is too long for the model, or filtered
_ABOUT_THE_LIMIT = re.compile(r"max_\w*tokens|context length")
_ADVICE = {
    401: "Check the key in the environment variable {variable}.",
    403: "Check the key in the environment variable {variable}.",
    404: "Check --llm, and --llm-url, which usually ends in /v1.",
    429: "That is its rate limit. Try again later.",
}
_REJECTED = "the server rejected the text"
_CUT_OFF = "the reply was cut off (raise --llm-max-tokens, or the server's context length)"


class _Failure(Exception):
    """A request that failed as all would with a wrong setting: its cause, and any details."""


class Chat:
    """Asks one model on one server. Threads may share it.

    The client waits and tries again after a rate limit, a timeout or a server's error. OpenAI gets
    the key in `OPENAI_API_KEY`, and any other server that in `OBVERSE_LLM_KEY`. The key appears in
    no message and no file.

    Args:
        model: The model's name, as the server knows it.
        url: The server's address, which usually ends in `/v1`.
        timeout: The seconds that one reply may take.
        most_tokens: The length at which a reply is cut off. By default it grows with the message.
    """

    def __init__(
        self, model: str, url: str, timeout: float, most_tokens: int | None = None
    ) -> None:
        self._model, self._url = model, url.rstrip("/").removesuffix("/chat/completions")
        address = urlsplit(url)
        is_openai = bool(_OPENAI.fullmatch(address.hostname or ""))
        if is_openai and address.scheme != "https":
            raise ObverseError("--llm-url must start with https://, or the key could be read.")
        self._variable = "OPENAI_API_KEY" if is_openai else "OBVERSE_LLM_KEY"
        self._key = os.environ.get(self._variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ObverseError(f"{self._variable} holds characters that cannot be part of a key.")
        # OpenAI's newer models refuse the older name. Ollama and llama.cpp ignore the newer one.
        self._limit_name = "max_completion_tokens" if is_openai else "max_tokens"
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",  # a local server needs none, but the client does
            timeout=timeout,
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,  # the key and the texts go to the named server alone
                mounts=direct_mounts(url),
                event_hooks={"request": [] if is_openai else [self._keep_plain_headers]},
            ),
        )
        self._most_tokens, self._cache, self._failures = most_tokens, ReplyCache(), 0

    def reply(self, instruction: str, message: str) -> str:
        """The model's reply. It is cached, so that a stopped run resumes.

        Args:
            instruction: The system message.
            message: The user message.

        Raises:
            NoReplyError: This request was refused, timed out or had a malformed reply.
            ObverseError: The server cannot be used, or several requests in a row have failed.
        """
        request = json.dumps([self._url, self._model, instruction, message])
        if reply := self._cache.get(request):
            self._failures = 0
            return reply
        failed_before = reply == ""
        try:
            reply = self._ask(instruction, message)
        except _Failure as failure:
            cause, details = failure.args
            if cause in (_REJECTED, _CUT_OFF):
                # The text may be at fault. If it counted again, no run would ever get past it.
                self._cache.put(request, "")
            self._failures += not failed_before
            if self._failures < _MOST_FAILURES_IN_A_ROW:
                raise NoReplyError(cause) from None
            what = f"failed {_MOST_FAILURES_IN_A_ROW} times in a row: {cause}. {details}"
            raise self._stopped(what) from None
        self._cache.put(request, reply)
        return reply

    def _ask(self, instruction: str, message: str) -> str:
        messages = [
            {"role": "system", "content": instruction},
            {"role": "user", "content": message},
        ]
        limit = self._most_tokens or _TOKENS_TO_THINK + len(message)
        answer = self._post(messages=messages, **{self._limit_name: limit})
        try:
            choice = json.loads(answer)["choices"][0]
            content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _Failure(MALFORMED, f"It answered: {self._quote(answer)}") from None
        if choice.get("finish_reason") == "length":
            raise _Failure(_CUT_OFF, f"The limit was {limit:,} tokens.")
        refused = refusal or choice.get("finish_reason") == "content_filter"
        if not refused and not (isinstance(content, str) and clean(content)):
            raise _Failure(MALFORMED, f"It answered: {self._quote(answer)}")
        self._failures = 0
        if refused:
            raise NoReplyError(REFUSED)
        return clean(content)

    def _post(self, **body: Any) -> str:
        """The body of the server's answer."""
        create = self._client.chat.completions.with_raw_response.create
        try:
            return create(model=self._model, **body).text
        except openai.APITimeoutError:
            raise _Failure("the language model timed out", "Raise --llm-timeout.") from None
        except openai.APIConnectionError:
            raise self._stopped("cannot be reached. Check --llm-url, and that it runs.") from None
        except openai.APIStatusError as error:
            status, said = error.status_code, error.response.text
        answer = f"answered {status}: {self._quote(said)}"
        if status not in _FAULTS_OF_ONE_TEXT:
            advice = _ADVICE.get(status, "").format(variable=self._variable)
            raise self._stopped(f"{answer} {advice}".strip())
        if self._limit_name in body and _ABOUT_THE_LIMIT.search(said):
            # vLLM refuses a limit that its context has no room for. With none, it uses the rest.
            return self._post(messages=body["messages"])
        raise _Failure(_REJECTED, f"It {answer}")

    def _keep_plain_headers(self, request: Any) -> None:
        """Take out what the client adds from `OPENAI_ORG_ID`, `OPENAI_CUSTOM_HEADERS` and such."""
        for name in list(filterfalse(_PLAIN_HEADER.fullmatch, request.headers)):
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _stopped(self, what: str) -> ObverseError:
        return ObverseError(
            f"The server {self._url} {what} Replies so far are cached, so the same command resumes."
        )

    def _quote(self, answer: str) -> str:
        """The start of a server's answer, without the key, which some servers repeat."""
        answer = answer.replace(self._key, "[the key]") if self._key else answer
        return repr(" ".join(answer.split())[:_QUOTED_CHARACTERS]) + "."
