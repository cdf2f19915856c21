"""`obverse init --data`: from a user's files to a model that is served over HTTP."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import pytest
import requests

from obverse.pipeline.tracking.environment import local_tracking_uri
from obverse.pipeline.tracking.store import connect
from tests.pipeline.tiny import command, stages_run
from tests.samples import PAIRS, REVIEWS, parse_csv

CSV = {"Content-Type": "text/csv"}

pytestmark = pytest.mark.services


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(project, arguments, *addresses):
    """Start `python -m ARGUMENTS`, and wait until these addresses answer."""
    server = psutil.Popen(
        [sys.executable, "-m", *arguments.split()], cwd=project, stderr=subprocess.STDOUT
    )
    try:
        waiting, deadline = list(addresses), time.monotonic() + 240
        while waiting:
            assert server.poll() is None
            assert time.monotonic() < deadline
            with suppress(requests.RequestException):
                requests.get(waiting[0], timeout=5).raise_for_status()
                waiting.pop(0)
            time.sleep(0.3)
        yield server
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Trained, retrained after an edit, and then moved."""
    home = tmp_path_factory.mktemp("own")
    data, pairs = (shutil.copy(file, home) for file in (REVIEWS, PAIRS))
    command(home, "obverse", "init", "first", "--data", data, "--pairs", pairs)
    assert "Registered models:/model/1" in command(home / "first", "dvc", "repro")
    with (home / "pairs.csv").open("a") as file:
        file.write("The bus was grim.,negative,The bus was jolly.\n")
    output = command(home / "first", "dvc", "repro")
    assert "train@model" in stages_run(output)
    assert "Registered models:/model/2" in output
    moved = (home / "first").rename(home / "moved")
    output = command(moved, "dvc", "repro")
    assert not stages_run(output)
    assert "Registered" not in output
    return moved


def test_each_method_is_logged(project):
    with connect(project) as tracker:
        runs = tracker.mlflow.search_runs([tracker.experiment], "params.k = '17'")
    assert {run.data.params["method"] for run in runs} == {"added", "recommended"}


def test_init_overwrites_nothing(project, cli):
    result = cli("init", project)
    assert (result.code, "already has dvc.yaml" in result.err) == (2, True)


@pytest.fixture(scope="module")
def post(project):
    """Sends a request to the registered model, served by `mlflow models serve`."""
    port = free_port()
    arguments = f"mlflow models serve -m models:/model/2 --env-manager local --port {port}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", local_tracking_uri(project))
        with serving(project, arguments, f"http://127.0.0.1:{port}/ping"):
            patch.undo()
            yield partial(requests.post, f"http://127.0.0.1:{port}/invocations", timeout=120)


def predicted(project, cli, texts):
    inputs = [part for text in texts for part in ("--input", text)]
    return parse_csv(cli("predict", project / "data" / "models" / "model", *inputs).out)


def served(answer, texts):
    """A server's answer in the form of `predicted`."""
    return [
        {"text": text} | {key: str(value) for key, value in row.items()}
        for text, row in zip(texts, answer.json()["predictions"], strict=True)
    ]


def test_the_served_model_predicts_as_the_folder_does(project, cli, post):
    texts = ["The express was a joy.", "Cold, stale toast.", "42", "007", "NA", "null"]
    expected = predicted(project, cli, texts)
    for body in (
        {"inputs": texts},
        {"inputs": [{"text": text} for text in texts]},
        {"dataframe_records": [{"id": 1, "text": text} for text in texts]},
    ):
        assert served(post(json=body), texts) == expected


def test_the_served_model_reads_csv_whose_texts_arrive_unchanged(project, cli, post):
    texts = ["007", "The express was a joy."]
    answer = post(data="\n".join(["text", *texts]), headers=CSV)
    assert served(answer, texts) == predicted(project, cli, texts)


@pytest.mark.parametrize(
    "body", ["text\n007", "text\nNA", "text\nA joy.\nnull", "text\nTRUE", "007\nNA\nnull", "007"]
)
def test_the_served_model_refuses_csv_whose_texts_mlflow_has_changed(post, body):
    answer = post(data=body, headers=CSV)
    assert answer.status_code == 400
    assert "Send the texts as JSON" in answer.json()["message"]
    assert "Traceback" not in answer.text


@pytest.mark.parametrize("body", [{"inputs": []}, {"instances": []}, {"dataframe_records": []}])
def test_the_served_model_answers_no_texts_with_an_empty_list(post, body):
    assert post(json=body).json() == {"predictions": []}


def test_the_served_model_gives_a_missing_text_no_prediction(post):
    missing, present = post(json={"inputs": [None, "A joy."]}).json()["predictions"]
    assert (missing["prediction"], present["prediction"]) == (None, "positive")


@pytest.mark.parametrize("body", [{"inputs": "A joy."}, {"dataframe_records": [{"a": 1, "b": 2}]}])
def test_the_served_model_says_what_to_send_if_it_finds_no_texts(post, body):
    answer = post(json=body)
    assert answer.status_code == 400
    assert "Send the texts as JSON" in answer.json()["message"]
    assert "Traceback" not in answer.text


def test_ui_serves_both_tools_and_stops_them(project):
    prefect, mlflow = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    ports = [address.rpartition(":")[2] for address in (prefect, mlflow)]
    arguments = "obverse ui --no-browser --prefect-port {} --mlflow-port {}".format(*ports)
    with serving(project, arguments, f"{prefect}/api/health", f"{mlflow}/health") as ui:
        models = requests.get(
            f"{mlflow}/api/2.0/mlflow/registered-models/search", timeout=60
        ).json()
        assert [model["name"] for model in models["registered_models"]] == ["model"]
        ui.terminate()
        assert ui.wait(60) == 0
        for address in (prefect, mlflow):
            with pytest.raises(requests.ConnectionError):
                requests.get(address, timeout=5)


def test_run_exits_with_1_when_it_refuses_a_candidate_and_keeps_the_champion(project):
    champion = (file := project / "data" / "models" / "model" / "model.json").read_bytes()
    edit = "studies.files.model.abstain_below=1.0"
    run = [sys.executable, "-m", "obverse", "run", "--set", edit]
    done = subprocess.run(run, cwd=project, capture_output=True, text=True)
    assert (done.returncode, "Version 2 stays the champion" in done.stderr) == (1, True), done
    assert file.read_bytes() == champion
