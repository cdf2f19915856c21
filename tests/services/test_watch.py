"""A `files` study that watches production, with the real DVC, MLflow and Prefect."""

import json
import runpy
import shutil
import time
from types import SimpleNamespace

import pytest
from prefect import flow, get_client
from prefect.testing.utilities import prefect_test_harness

from obverse.model.folder import load_model
from obverse.pipeline.tracking.store import connect
from obverse.pipeline.workers.config import RECORDING
from obverse.pipeline.workers.notifications import set_notifications
from obverse.pipeline.workers.remote import Remote
from obverse.research.kinds import Settings
from tests.pipeline.tiny import command, stages_run
from tests.samples import ROOT, read_csv, write_csv
from tests.services.cluster import receiver

pytestmark = pytest.mark.services

TICKETS = ROOT / "examples" / "tickets.csv"
LOG = [
    (f"{row['text']} [chat {number}]", row["label"])
    for number, row in enumerate(read_csv(ROOT / "examples" / "tickets-test.csv"))
]


def write_log(project, rows):
    write_csv(project / "log.csv", [("text",), *((text,) for text, _ in rows)])


def readings(project):
    with connect(project) as tracker:
        order = ["attributes.start_time"]
        runs = tracker.mlflow.search_runs(
            [tracker.experiment], "tags.obverse_watch = 'model'", order_by=order
        )
        return [run.data for run in runs]


def test_a_night_is_logged_and_told_and_only_new_labels_retrain(tmp_path, monkeypatch, cli):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    shutil.copy(TICKETS, "train.csv")
    write_log(project, LOG[::2])
    write_csv(project / "labels.csv", [("text", "label")])
    files = "--data train.csv --production log.csv --production labels.csv".split()
    assert not cli("init", ".", *files).code

    # The last task of a deployed flow, after the stages that its workers would have run.
    command(project, "dvc", "repro", "evaluate_files@model")
    keep_records = runpy.run_path(str(ROOT / "flows" / "workers.py"))["keep_records"]
    config = SimpleNamespace(store=Remote(str(tmp_path / "remote"), {}), experiment_link=str)
    exchange = SimpleNamespace(folder=project, settings=Settings.load())

    @flow
    def night():
        keep_records.fn(config, exchange, project, "", ["model"], [])

    with prefect_test_harness(180), receiver() as (url, received):
        with get_client(sync_client=True) as client:
            client.upsert_global_concurrency_limit_by_name(RECORDING, 1)
            set_notifications(client, night.name, url)
        run = night(return_state=True)
        assert run.is_completed()
        night()
        deadline = time.monotonic() + 120
        while not received and time.monotonic() < deadline:
            time.sleep(0.2)
    [notice], [first] = received, readings(project)
    assert (notice["state"], notice["run"]) == ("Moved", str(run.state_details.flow_run_id))
    assert "difference from the training file rose from an AUC of 0.50" in notice["text"]
    assert first.metrics["production_differs"] == 1
    assert "production_accuracy" not in first.metrics

    write_log(project, LOG)
    assert not stages_run(command(project, "dvc", "repro", "evaluate_files@model"))

    write_csv(project / "labels.csv", [("text", "label"), *LOG[::4]])
    output = command(project, "dvc", "repro", "record")
    assert "train@model" in stages_run(output)
    assert "Version 2 is the champion" in output
    last = readings(project)[-1]
    assert (last.params["champion"], last.metrics["production_labelled"]) == ("2", len(LOG[::4]))
    model = load_model(project / "data" / "models" / "model")
    stored = model.training["production"]
    assert len(stored["held_out"]) == len(stored["labelled_sha256"]) == len(LOG[::4])
    low, value, high = (last.metrics[f"production_accuracy{x}"] for x in ("_low", "", "_high"))
    assert 33 < low < value <= high

    sent = [project / ".obverse" / "mlflow.db", *(project / ".obverse" / "artifacts").rglob("*")]
    assert not [file for file in sent if file.is_file() and b"[chat " in file.read_bytes()]
    assert "[chat" not in json.dumps(received)
