"""The faults of a language model's server, on a mock."""

import json
import sys
import time
from contextlib import suppress
from functools import partial

import openai
import pytest

from obverse.editing.chat import Chat
from obverse.editing.replies import NoReplyError, read_revision
from obverse.errors import ObverseError
from tests.editing.chat_server import chat_server, completion
from tests.samples import parse_csv

KEY = "sk-made-up-for-this-test"


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("obverse.editing.reply_cache.cache_folder", lambda: tmp_path)
    monkeypatch.setenv("OBVERSE_LLM_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")


def ask(url, text="Hello.", timeout=10):
    return Chat("mock", url, timeout).reply("Edit it.", text)


def test_a_rate_limit_is_waited_out_and_the_reply_is_cached(tmp_path):
    answers = iter([(429, "slow down"), (503, "busy"), completion("Bye.")])
    with chat_server(lambda *_: next(answers)) as (url, requests):
        assert ask(url) == ask(url) == "Bye."
    assert [headers["Authorization"] for headers, _ in requests] == [f"Bearer {KEY}"] * 3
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
    with server as (url, _), pytest.raises(ObverseError, match="OBVERSE_LLM_KEY") as error:
        ask(url)
    assert KEY not in str(error.value)


@pytest.mark.parametrize(
    "reply",
    [
        "It is bad.",
        '"It is bad."',
        "<think>Hm.</think>\nEdited text: It is bad.",
        "Sure! It is bad.",
        "Sure! Here is the edited text: It is bad.",
        'I changed the label.\n\n"It is bad."\n\nTell me if you would like more.',
        "It is bad.\n(I replaced one word.)",
    ],
)
def test_what_models_put_around_a_reply_is_taken_off(reply):
    assert read_revision(reply, "It is good.") == "It is bad."


@pytest.mark.parametrize(
    "reply",
    [
        "I'm sorry, but I can't help.",
        "it is GOOD.",
        "Well. " * 50,
        "Sure!",
        "Sure! I changed the label…",
        "Sure! I changed the label to negative, as you asked.",
        "It is bad. I changed 'good' to 'bad'.",
        "Glad to hear that! What can I do for you today?",
        "Gern! Ich habe das Etikett nun geändert.",
    ],
)
def test_a_reply_that_is_no_edit_is_not_a_draft(reply):
    with pytest.raises(NoReplyError):
        read_revision(reply, "It is good.")


@pytest.mark.parametrize(
    ("original", "edit"),
    [
        ("Great!", "Truly awful!"),
        ("I forgot my password", "I changed my password"),
        ("Where is my refund?", "Where is the shipping label?"),
        ("Sure, it is good.", "Sure, it is bad."),
        ("Hello,\n\nIt is good.\nAnn", "Hello,\n\nIt is bad.\nAnn"),
        ("这家餐厅的菜非常好吃", "这家餐厅的菜非常难吃"),
    ],
)
def test_an_edit_is_kept_whole(original, edit):
    assert read_revision(edit, original) == edit


@pytest.mark.parametrize("own_key", [KEY, ""])
def test_another_server_gets_nothing_that_is_openais(monkeypatch, own_key):
    monkeypatch.setenv("OBVERSE_LLM_KEY", own_key)
    for name in ("ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: for-openai\nX-Key: for-openai")
    with chat_server(lambda *_: completion("Bye.")) as (url, requests):
        ask(url)
    [(headers, _)] = requests
    assert "for-openai" not in str(headers)
    assert headers["Authorization"] == (f"Bearer {KEY}" if own_key else None)


@pytest.fixture
def in_memory(monkeypatch):
    """The requests to any address. They are answered in memory, and none is sent."""
    requests = []
    # The package that the client is built on depends on its version.
    httpx = sys.modules[openai.DefaultHttpxClient.__base__.__module__.partition(".")[0]]

    def answer(request):
        requests.append(request)
        return httpx.Response(200, json=completion("Bye.")[1])

    client = partial(
        openai.DefaultHttpxClient, transport=httpx.MockTransport(answer), trust_env=False
    )
    monkeypatch.setattr(openai, "DefaultHttpxClient", client)
    return requests


@pytest.mark.parametrize(
    ("host", "key", "limit"),
    [
        ("api.openai.com", "for-openai", "max_completion_tokens"),
        ("EU.api.openai.com", "for-openai", "max_completion_tokens"),
        ("api.openai.com.example", KEY, "max_tokens"),
        ("llm.example/api.openai.com", KEY, "max_tokens"),
    ],
)
def test_each_server_gets_its_own_key_and_a_limit_that_it_heeds(in_memory, host, key, limit):
    ask(f"https://{host}/v1")
    [request] = in_memory
    assert request.headers["Authorization"] == f"Bearer {key}"
    assert json.loads(request.content).keys() == {"model", "messages", limit}


def test_openai_is_never_asked_over_plain_http(in_memory):
    with pytest.raises(ObverseError, match="https://"):
        ask("http://api.openai.com/v1")
    assert in_memory == []


def test_a_redirect_is_not_followed():
    with (
        chat_server(lambda *_: completion("Bye.")) as (elsewhere, requests),
        chat_server(lambda *_: (307, f"{elsewhere}/chat/completions")) as (url, _),
        pytest.raises(ObverseError, match="answered 307"),
    ):
        ask(url)
    assert requests == []


@pytest.mark.parametrize(
    "refusal",
    [
        "This model's maximum context length is 2048 tokens. However, you requested 2106 tokens.",
        "Unsupported parameter: 'max_tokens'.",
    ],
)
def test_a_server_that_refuses_the_limit_is_asked_without_one(refusal):
    def answer(*_):
        return (400, refusal) if "max_tokens" in requests[-1][1] else completion("Bye.")

    with chat_server(answer) as (url, requests):
        assert ask(url) == "Bye."


def ask_all(url, count, most_tokens=None):
    chat, replies = Chat("mock", url, 10, most_tokens), []
    for number in range(count):
        with suppress(NoReplyError):
            replies.append(chat.reply("Edit it.", str(number)))
    return replies


def test_replies_that_are_all_cut_off_stop_the_run_and_the_advice_works():
    def answer(*_):
        return completion("By", "length" if requests[-1][1]["max_tokens"] < 5000 else "stop")

    with chat_server(answer) as (url, requests):
        with pytest.raises(ObverseError, match="--llm-max-tokens"):
            ask_all(url, 60)
        assert len(requests) == 5
        assert len(ask_all(url, 8, 5000)) == 8


@pytest.mark.parametrize("fault", [(400, "filtered"), (200, "<html>")])
def test_scattered_failures_stop_neither_a_run_nor_the_next(fault):
    with chat_server(lambda _, text: completion(text) if int(text) % 2 else fault) as (url, _):
        assert ask_all(url, 12) == ask_all(url, 12) == ["1", "3", "5", "7", "9", "11"]


def test_the_next_run_gets_past_the_rejected_texts_that_stopped_one():
    def answer(_, text):
        return (400, "too long") if 1 <= int(text) <= 7 else completion(text)

    with chat_server(answer) as (url, _):
        with pytest.raises(ObverseError, match="5 times in a row"):
            ask_all(url, 9)
        assert ask_all(url, 9) == ["0", "8"]


def test_the_flag_sets_the_limit_and_a_remark_is_counted_as_no_draft(cli, model_folder):
    with chat_server(lambda *_: completion("Sure! I changed the label…")) as (url, requests):
        flags = "--drafter", "llm", "--llm", "mock", "--llm-url", url, "--llm-max-tokens", 77
        done = cli("flip", model_folder, "-", *flags, stdin=b"The tea was superb.\n")
    assert [body["max_tokens"] for _, body in requests] == [77]
    assert [row["revised"] for row in parse_csv(done.out)] == [""]
    assert "1 row not flipped: the language model's reply was no edit" in done.err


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
