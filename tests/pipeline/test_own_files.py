"""`obverse init --data`: from a user's files to a model that is served over HTTP."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
import requests

from obverse.pipeline.tracking.environment import local_tracking_uri
from obverse.pipeline.tracking.store import connect
from obverse.settings import read_yaml
from tests.pipeline.tiny import command, stages_run
from tests.samples import PAIRS, REVIEWS, parse_csv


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


def test_it_has_only_the_stages_that_it_uses(project):
    stages = list(read_yaml(project / "dvc.yaml")["stages"])
    assert stages == ["preflight", "train", "evaluate_files", "report", "record"]
    assert not (project / "tasks" / "fetch.py").exists()


def test_each_method_is_logged(project):
    with connect(project) as tracker:
        runs = tracker.mlflow.search_runs([tracker.experiment], "params.k = '17'")
    assert {run.data.params["method"] for run in runs} == {"added", "recommended"}


def test_init_overwrites_nothing(project, cli):
    result = cli("init", project)
    assert (result.code, "already has dvc.yaml" in result.err) == (2, True)


def test_the_served_model_predicts_as_the_folder_does(project, cli, monkeypatch):
    texts, port = ["The express was a joy.", "Cold, stale toast.", "42"], free_port()
    inputs = [part for text in texts for part in ("--input", text)]
    expected = parse_csv(cli("predict", project / "data" / "models" / "model", *inputs).out)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", local_tracking_uri(project))
    arguments = f"mlflow models serve -m models:/model/2 --env-manager local --port {port}"
    with serving(project, arguments, f"http://127.0.0.1:{port}/ping"):
        for body in (
            {"inputs": texts},
            {"dataframe_records": [{"id": 1, "text": t} for t in texts]},
        ):
            answer = requests.post(
                f"http://127.0.0.1:{port}/invocations", json=body, timeout=120
            ).json()
            served = [
                {key: str(value) for key, value in row.items()} for row in answer["predictions"]
            ]
            assert [
                {"text": text} | row for text, row in zip(texts, served, strict=True)
            ] == expected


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
