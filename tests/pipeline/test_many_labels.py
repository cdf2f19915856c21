"""A `files` study of many labels a row, through the stages' own scripts and a real MLflow store."""

import json
import runpy
import sys

import pytest
from ruamel.yaml import YAML

from obverse.pipeline.stage import REFUSALS
from obverse.pipeline.template import stage_scripts
from obverse.pipeline.tracking.store import connect
from tests.samples import parse_csv, write_csv
from tests.tagged import tickets, write_tickets

pytestmark = pytest.mark.services


def run(monkeypatch):
    """Runs the study's stages, and gives the reason for a refusal, if any."""
    for name in ("preflight", "train", "evaluate", "record"):
        monkeypatch.setattr(sys, "argv", [name, "model"])
        runpy.run_path(str(stage_scripts()[name]))
    return json.loads(REFUSALS.read_bytes()).get("model")


def test_it_is_logged_watched_served_and_gated(cli, tmp_path, monkeypatch, capsys):
    data, test = write_tickets(tmp_path / "Ticket.csv"), write_tickets(tmp_path / "Case.csv", 70)
    rows = ((text, "; ".join(labels) or "[]") for text, labels in tickets(42, "Chat"))
    live = write_csv(tmp_path / "live.csv", [("text", "tags"), *rows, ("Not labelled", "")])
    flags = "--test", test, "--production", live, "--multi-label", "--label-separator", "/"
    project = tmp_path / "project"
    assert cli("init", project, "--data", data, *flags).code == 0
    monkeypatch.chdir(project)
    settings = YAML().load(project / "params.yaml")
    settings["studies"]["files"]["model"]["features"] = "words"
    YAML().dump(settings, project / "params.yaml")
    assert run(monkeypatch) is None

    folder, texts = (
        project / "data/models/model",
        ["Hello. My parcel is late. I was billed twice.", "Thanks."],
    )
    capsys.readouterr()
    scores = json.loads(cli("evaluate", folder, test, "--json").out)
    with connect(project) as tracker:
        from mlflow.pyfunc import load_model

        runs = tracker.mlflow.search_runs([tracker.experiment])
        experiments = [one.experiment_id for one in tracker.mlflow.search_experiments()]
        watched = tracker.mlflow.search_runs(experiments, "metrics.production_labelled = 42")
        served = load_model("models:/model@champion").predict([*texts, ""])
    [logged] = (one.data.metrics for one in runs if one.data.params.get("method") == "recommended")
    assert logged["test1_Case_macro_f1"] == pytest.approx(100 * scores["macro_f1"])
    assert logged["micro_f1"] > 90 < watched[0].data.metrics["production_accuracy"]
    assert served["prediction"].tolist() == ["billing; delivery", "", None]
    predicted = parse_csv(cli("predict", folder, "--input", texts[0]).out)
    assert served["p_login"][0] == float(predicted[0]["p_login"])

    data.write_text(data.read_text().replace("/login", "").replace(",login,", ",,"))
    assert "'class: login' failed" in run(monkeypatch)
