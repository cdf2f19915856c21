"""Behind a proxy and offline. The proxy is local, and refuses every request."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from obverse import load_scorer
from obverse.editing.chat import Chat
from obverse.network import direct_mounts, keep_loopback_direct, redact
from tests.editing.chat_server import chat_server, completion
from tests.samples import REVIEWS, serving

PASSWORD = "made-up-password"


@pytest.fixture
def proxy():
    """The variables of a machine behind the proxy, and the requests that reach it."""
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            asked.append(self.path)
            self.send_error(403)

        do_GET = do_POST = do_CONNECT

    with serving(Refusing) as url:
        address = url.replace("//", f"//me:{PASSWORD}@")
        names = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
        yield dict.fromkeys(names, address) | {"NO_PROXY": "", "no_proxy": ""}, asked


def python(variables, *arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_with_a_warm_cache_nothing_is_asked_of_the_network(proxy, model_folder):
    variables, asked = proxy
    done = python(variables, "-m", "obverse", "predict", model_folder, "--input", "Lovely tea.")
    assert (done.returncode, asked) == (0, [])


COLD = """
from obverse.encoding.catalogue import describe, locate
from obverse.encoding.pretrained import load_pretrained
from obverse.errors import ObverseError
from obverse.evaluation.huggingface_model import load_classifier

for load in (
    lambda name: locate(describe(name)),
    lambda name: load_pretrained("AutoModel", name, "cpu"),
    load_classifier,
):
    try:
        load("owner/model")
    except ObverseError as error:
        print(error)
"""


@pytest.mark.parametrize(("offline", "advice"), [("0", "HTTPS_PROXY"), ("1", "HF_HUB_OFFLINE")])
def test_with_a_cold_cache_each_download_says_what_to_set(proxy, tmp_path, offline, advice):
    cold = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": offline}
    done = python(proxy[0] | cold, "-c", COLD)
    assert [advice in line and "HF_HOME" in line for line in done.stdout.splitlines()] == [
        True
    ] * 3, done.stderr
    assert PASSWORD not in done.stdout


def test_a_command_that_cannot_download_has_no_traceback(proxy, tmp_path):
    variables = proxy[0] | {"HF_HOME": str(tmp_path)}
    done = python(variables, "-m", "obverse", "train", REVIEWS, "--out", tmp_path / "model")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_doctor_reaches_a_local_server_past_the_proxy_and_shows_no_secret(proxy):
    class Healthy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with serving(Healthy) as stopped:
        pass
    with serving(Healthy) as url:
        servers = {"MLFLOW_TRACKING_URI": url, "PREFECT_API_URL": f"{stopped}/api"}
        done = python(
            proxy[0] | servers | {"OBVERSE_LLM_KEY": "k3y!"}, "-m", "obverse", "doctor", "--json"
        )
    facts = json.loads(done.stdout)
    assert facts["servers"]["MLflow"] == f"{url} answers"
    assert "does not answer" in facts["servers"]["Prefect"]
    assert {"torch", "mlflow", "python"} <= facts["versions"].keys()
    assert (proxy[1], PASSWORD in done.stdout, "k3y!" in done.stdout) == ([], False, False)


@pytest.fixture
def proxied(proxy, monkeypatch):
    """Puts this process behind the proxy, and gives the requests that reach it."""
    for name, value in proxy[0].items():
        monkeypatch.setenv(name, value)
    return proxy[1]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_the_library_sends_no_text_for_this_machine_to_a_proxy(proxied, host):
    class Scoring(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"predictions": [{"a": 0.25, "b": 0.75}]}')

    with serving(Scoring) as url:
        scorer = load_scorer(url.replace("127.0.0.1", host))
        assert scorer.predict_proba(["Private."]).tolist() == [[0.25, 0.75]]
    with chat_server(lambda *_: completion("Bye.")) as (url, _):
        assert Chat("mock", url.replace("127.0.0.1", host), 10).reply("Edit.", "Private.") == "Bye."
    assert proxied == []


@pytest.mark.parametrize(
    ("host", "local"),
    [
        *((host, True) for host in ("127.0.0.2", "[::1]", "0.0.0.0", "LOCALHOST", "a.localhost")),
        ("My-Laptop", True),
        *((host, False) for host in ("192.0.2.1", "localhost.example", "127.0.0.1.example")),
    ],
)
def test_every_name_of_this_machine_skips_the_proxy_and_no_other(proxied, monkeypatch, host, local):
    """No request is made."""
    monkeypatch.setattr("socket.gethostname", lambda: "my-laptop")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", url := f"http://{host}:5000")
    keep_loopback_direct()
    assert bool(direct_mounts(url)) == local
    assert (host.strip("[]").lower() in os.environ["NO_PROXY"].split(",")) == local


@pytest.mark.parametrize(
    "name", ["SOME_API_KEY", "OBVERSE_LLM_KEY", "PREFECT_CLIENT_CUSTOM_HEADERS"]
)
def test_secrets_are_masked(monkeypatch, name):
    monkeypatch.setenv(name, "made-up-key")
    assert redact("made-up-key at https://me:p@ss@host/x") == "*** at https://***@host/x"
