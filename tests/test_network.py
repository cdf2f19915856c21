"""Behind a proxy and offline. The proxy is local, and refuses every request."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from obverse.network import redact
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

        do_GET = do_CONNECT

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
        done = python(proxy[0] | servers, "-m", "obverse", "doctor", "--json")
    facts = json.loads(done.stdout)
    assert facts["servers"]["MLflow"] == f"{url} answers"
    assert "does not answer" in facts["servers"]["Prefect"]
    assert {"torch", "mlflow", "python"} <= facts["versions"].keys()
    assert (proxy[1], PASSWORD in done.stdout) == ([], False)


def test_secrets_are_masked(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-key")
    assert redact("made-up-key at https://me:p@ss@host/x") == "*** at https://***@host/x"
