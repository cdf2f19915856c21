"""The faults of a language model's server, on a mock."""

import time

import pytest

from obverse.editing.chat import Chat, NoReplyError
from obverse.editing.llm import read_revision
from obverse.errors import ObverseError
from tests.editing.chat_server import chat_server, completion
from tests.samples import parse_csv

KEY = "sk-made-up-for-this-test"


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("obverse.editing.chat.cache_folder", lambda: tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def ask(url, text="Hello.", timeout=10):
    return Chat("mock", url, timeout).reply("Edit it.", text, 50)


def test_a_rate_limit_is_waited_out_and_the_reply_is_cached(tmp_path):
    answers = iter([(429, "slow down"), (503, "busy"), completion("Bye.")])
    with chat_server(lambda *_: next(answers)) as (url, requests):
        assert ask(url) == ask(url) == "Bye."
    assert [key for key, _ in requests] == [f"Bearer {KEY}"] * 3
    assert KEY.encode() not in (tmp_path / "replies.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, "<html>"), "malformed"),
        ((200, {"choices": []}), "malformed"),
        (completion(None), "malformed"),
        (completion(None, refusal="No."), "refused"),
        (completion("By", "length"), "cut off"),
        ((400, "too long"), "rejected"),
    ],
)
def test_one_bad_reply_costs_one_draft(answer, cause):
    with chat_server(lambda *_: answer) as (url, _), pytest.raises(NoReplyError, match=cause):
        ask(url)


def test_a_slow_server_times_out(monkeypatch):
    monkeypatch.setattr("obverse.editing.chat._RETRIES", 0)
    slow = chat_server(lambda *_: time.sleep(0.5) or completion("Late."))
    with slow as (url, _), pytest.raises(NoReplyError, match="timed out"):
        ask(url, timeout=0.05)


def test_a_wrong_key_stops_the_run_and_is_never_shown():
    server = chat_server(lambda *_: (401, f"{KEY} is wrong"))
    with server as (url, _), pytest.raises(ObverseError, match="OPENAI_API_KEY") as error:
        ask(url)
    assert KEY not in str(error.value)


@pytest.mark.parametrize(
    "reply", ["It is bad.", '"It is bad."', "<think>Hm.</think>\nEdited text: It is bad."]
)
def test_what_models_put_around_a_reply_is_taken_off(reply):
    assert read_revision(reply, "It is good.") == "It is bad."


@pytest.mark.parametrize("reply", ["I'm sorry, but I can't help.", "it is GOOD.", "Well. " * 50])
def test_a_reply_that_is_no_edit_is_not_a_draft(reply):
    with pytest.raises(NoReplyError):
        read_revision(reply, "It is good.")


def test_a_stopped_run_resumes_and_says_what_failed(cli, model_folder):
    texts, limited = b"The tea was superb.\nThe cake was superb.\nThe bun was superb.\n", True

    def answer(_, text):
        if "cake" in text and limited:
            return 429, "quota"
        return completion("I cannot help." if "bun" in text else text.replace("superb", "vile"))

    with chat_server(answer) as (url, requests):
        flags = "flip", model_folder, "-", "--drafter", "llm", "--llm", "mock", "--llm-url", url
        stopped = cli(*flags, stdin=texts)
        limited = False
        done = cli(*flags, stdin=texts)
    assert (stopped.code, "rate limit" in stopped.err) == (2, True)
    assert sum("tea" in body["messages"][1]["content"] for _, body in requests) == 1
    assert [row["drafter"] for row in parse_csv(done.out)] == ["llm", "llm", ""]
    assert "1 row not flipped: the language model refused" in done.err
    assert KEY not in stopped.err + done.err


@pytest.mark.parametrize("flags", [["--drafter", "llm"], ["--llm", "some-model"]])
def test_no_text_is_sent_unless_a_server_is_named(cli, model_folder, flags):
    done = cli("flip", model_folder, "-", *flags, stdin=b"Fine.\n")
    assert (done.code, "--llm-url" in done.err) == (2, True)
