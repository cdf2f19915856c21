"""The drafter `llm` against a real OpenAI-compatible server, with a very small model."""

import subprocess
from contextlib import suppress

import httpx
import pytest

from obverse.editing.chat import Chat
from tests.samples import parse_csv
from tests.services.cluster import HOST, free_ports, until

pytestmark = pytest.mark.services

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def url():
    port = free_ports(["llm"])["llm"]
    command = ["transformers", "serve", MODEL, "--host", HOST, "--port", str(port)]
    with subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"]) as server:

        def is_up():
            assert server.poll() is None
            with suppress(httpx.TransportError):
                return httpx.get(f"http://{HOST}:{port}/health").is_success

        try:
            until(is_up, "the language model's server")
            yield f"http://{HOST}:{port}/v1"
        finally:
            server.kill()


def test_a_real_reply_is_read(url):
    reply = Chat(MODEL, url, 300, 100).reply("Answer in one word.", "What is France's capital?")
    assert "Paris" in reply


def test_every_row_gets_a_draft_or_a_reason(cli, model_folder, url):
    flags = "--drafter", "llm", "--llm", MODEL, "--llm-url", url
    done = cli("flip", model_folder, "-", *flags, stdin=b"The coffee was wonderful.\n")
    [row] = parse_csv(done.out)
    assert (row["drafter"] == "llm") != ("1 row not flipped" in done.err)
    assert not any(fault in done.err for fault in ("rejected", "timed out"))
