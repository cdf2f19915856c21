"""A store that has moved, and the errors that MLflow gives."""

import shutil
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from obverse.pipeline.tracking.champion import roll_back
from obverse.pipeline.tracking.environment import local_tracking_uri
from obverse.pipeline.tracking.failures import TrackingRefused, TrackingUnavailable
from obverse.pipeline.tracking.store import connect


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A store with a parent, its child and artifact, and a model with the versions 1 and 3."""
    project = tmp_path_factory.mktemp("first")
    with connect(project) as (client, experiment):
        parent = client.create_run(experiment, run_name="parent").info
        client.log_text(parent.run_id, "the table", "table.md")
        tags = {"mlflow.parentRunId": parent.run_id}
        child = client.create_run(experiment, tags=tags, run_name="child").info
        client.log_param(child.run_id, "seed", 0)
        for step in (1, 2):
            client.log_metric(child.run_id, "loss", 1 / step, step=step)
        for run in (parent, child):
            client.set_terminated(run.run_id)
        client.create_registered_model("m")
        for number in "123":
            client.log_text(parent.run_id, number, f"v{number}/number")
            source, tags = f"{parent.artifact_uri}/v{number}", {"obverse_champion_before": "1"}
            client.create_model_version("m", source, parent.run_id, tags)
        client.delete_model_version("m", "2")
        client.set_registered_model_alias("m", "champion", "3")
    return project


@pytest.fixture
def project(first, tmp_path):
    return shutil.copytree(first, tmp_path / "a%20b? c#é")


def assert_whole(project):
    from mlflow.artifacts import download_artifacts, load_text

    with connect(project) as tracker:
        client = tracker.mlflow
        assert tracker.mlflow.tracking_uri == local_tracking_uri(project)
        runs = client.search_runs([tracker.experiment])
        child, parent = sorted(runs, key=lambda run: run.info.run_name)
        assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert child.data.params == {"seed": "0"}
        assert [m.value for m in client.get_metric_history(child.info.run_id, "loss")] == [1, 0.5]
        assert load_text(f"{parent.info.artifact_uri}/table.md") == "the table"
        client.log_text(parent.info.run_id, "new", "new.md")
        assert list(project.glob(f".obverse/artifacts/{parent.info.run_id}/artifacts/new.md"))
        assert [model.name for model in client.search_registered_models()] == ["m"]
        assert sorted(int(v.version) for v in client.search_model_versions()) == [1, 3]
        for uri, number in (("models:/m/1", "1"), ("models:/m@champion", "3")):
            assert client.get_model_version_download_uri("m", number).startswith(project.as_uri())
            assert Path(download_artifacts(uri), "number").read_text() == number


def test_a_copied_or_moved_store_finds_its_own_runs_artifacts_and_models(first, project, tmp_path):
    assert_whole(project)
    assert_whole(moved := project.rename(tmp_path / "moved"))
    assert_whole(moved.rename(project))
    assert [path.name for path in tmp_path.iterdir()] == [project.name]
    assert not list(first.rglob("new.md"))


@pytest.mark.parametrize(
    ("call", "survived"),
    [
        ("log_batch", 1),
        ("create_model_version", 1),
        ("rename_registered_model", 0),
        ("rename_experiment", 1),
    ],
)
def test_an_interrupted_move_is_completed(project, monkeypatch, call, survived):
    from mlflow import MlflowClient

    real, turns = getattr(MlflowClient, call), iter(range(9))

    def interrupt(*arguments):
        if next(turns) == survived:
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, call, interrupt)
        with pytest.raises(KeyboardInterrupt), connect(project):
            pass
    assert_whole(project)


def test_the_store_that_a_percent_sign_misplaced_is_fetched(first, tmp_path):
    shutil.copytree(first, tmp_path / "a b")
    (project := tmp_path / "a%20b").mkdir()
    assert_whole(project)


def test_rollback_sees_a_model_past_the_first_hundred(project):
    with connect(project) as tracker:
        for number in range(100):
            tracker.mlflow.create_registered_model(f"a{number}")
        assert roll_back(tracker, "m") == "1"


def refusal(project):
    with pytest.raises(TrackingRefused) as caught, connect(project):
        pass
    return str(caught.value)


def test_an_old_schema_stops_with_mlflows_message_and_the_command(project):
    with closing(sqlite3.connect(project / ".obverse" / "mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '451aebb31d03'")
    message = refusal(project)
    assert "out-of-date database schema (found version 451aebb31d03" in message
    assert f"mlflow db upgrade '{local_tracking_uri(project)}'" in message


def test_a_damaged_database_is_no_outage(project):
    (project / ".obverse" / "mlflow.db").write_text("not SQLite" * 99)
    assert "from a backup" in refusal(project)


def test_a_deleted_experiment_stops_until_it_is_restored(project):
    with connect(project) as (client, experiment):
        client.delete_experiment(experiment)
    message = refusal(project)
    assert "deleted experiment 'obverse'" in message
    assert f"mlflow experiments restore --experiment-id {experiment}" in message
    client.restore_experiment(experiment)
    assert_whole(project)


@pytest.mark.parametrize(
    ("status", "body", "kind", "words"),
    [
        (401, "You are not authenticated.", TrackingRefused, "authenticated.*_TRACKING_PASSWORD"),
        (403, "Invalid Host header", TrackingRefused, "Host header.*_SERVER_ALLOWED_HOSTS"),
        (200, "<html>", TrackingRefused, "the address of an MLflow server"),
        (503, "Restarting", TrackingUnavailable, "503"),
    ],
)
def test_a_servers_refusal_is_told_from_an_outage(tmp_path, monkeypatch, status, body, kind, words):
    class Answer(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Answer) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:pw@127.0.0.1:{server.server_port}")
        with pytest.raises(kind, match=words) as caught, connect(tmp_path):
            pass
        server.shutdown()
    assert "me:pw" not in str(caught.value)
