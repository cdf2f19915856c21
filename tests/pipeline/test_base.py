"""A `files` study that cures a `base` model, through the stages' scripts and a real MLflow."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest
import requests
from ruamel.yaml import YAML

from obverse import ObverseError
from obverse.pipeline.fingerprints import write_fingerprints
from obverse.pipeline.stage import REFUSALS
from obverse.pipeline.template import stage_scripts
from obverse.pipeline.tracking.environment import local_tracking_uri
from obverse.pipeline.tracking.store import connect
from obverse.pipeline.workers.exchange import project_files
from obverse.pipeline.workspace import edits_for, resolve
from obverse.research.kinds import Settings
from tests.pipeline.test_own_files import free_port, serving
from tests.tuning.tiny_classifiers import (
    SIGNATURES,
    accuracy,
    contents,
    save_classifier,
    tickets,
    write_rows,
)

SHUFFLED = tickets(90, 7, "any")


def change(**changes):
    settings = YAML().load(Path("params.yaml"))
    settings["studies"]["files"]["model"].update(changes)
    YAML().dump(settings, Path("params.yaml"))


@pytest.fixture
def project(tmp_path, monkeypatch, cli):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    write_rows(project / "rows.csv", *tickets(120))
    assert not cli("init", ".", "--data", "rows.csv").code
    save_classifier(project / "models" / "mine")
    change(base="models/mine", ignore=list(SIGNATURES.values()), learning_rate=0.01, epochs=6)
    return project


def test_the_base_is_tracked_and_travels_and_each_seed_is_a_part(project):
    settings, _ = resolve(Settings, project)
    settings, _ = resolve(Settings, project, edits=edits_for(settings, None, seeds=3))
    assert settings.studies.files["model"].parts("train") == 3
    assert Settings.model_validate(settings.model_dump(exclude_unset=True)) == settings
    assert set((project / "models" / "mine").iterdir()) <= set(project_files(project, settings))

    def fingerprint():
        write_fingerprints(settings, project, project / "hashes")
        return (project / "hashes" / "files" / "model").read_text()

    first = fingerprint()
    save_classifier(project / "models" / "mine", initializer_range=0.2)
    assert fingerprint() != first


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("features=both", "model: features does nothing in a study that has a `base`"),
        ("layers=top", r"studies\.files\.model\.layers: "),
        ("epochs=0", "epochs is 0"),
    ],
)
def test_a_setting_that_cannot_work_is_named(project, edit, message):
    with pytest.raises(ObverseError, match=message):
        resolve(Settings, project, edits=[f"studies.files.model.{edit}"])


@pytest.mark.services
def test_the_cure_is_logged_gated_watched_and_served(project, monkeypatch, capsys):
    def stage(name):
        monkeypatch.setattr(sys, "argv", [name, "model"])
        runpy.run_path(str(stage_scripts()[name]))

    def run(**changes):
        change(**changes)
        for name in ("preflight", "train", "evaluate", "record"):
            stage(name)
        return json.loads(REFUSALS.read_bytes()).get("model")

    change(seeds=2)
    stage("preflight")
    with monkeypatch.context() as worker:
        worker.setenv("OBVERSE_PART", "1")
        with pytest.raises(SystemExit, match="0"):
            stage("train")
    assert [part.name for part in project.glob(".obverse/checkpoints/*/*")] == ["seed-1.zip"]

    assert not run()
    champion = project / "data" / "models" / "model"
    first = contents(champion)
    assert accuracy(champion, *SHUFFLED) > 0.9
    with connect(project) as tracker:
        runs = tracker.mlflow.search_runs([tracker.experiment], "params.method = 'cured'")
    assert sorted(run.data.params["seed"] for run in runs) == ["0", "1"]
    assert all(run.data.metrics["accuracy_moved"] > 90 for run in runs)

    assert "beside its base model, the test" in run(seeds=1, learning_rate=1e-9)
    shutil.rmtree(champion)
    # With no other cure, the model learns the signatures again.
    write_rows(project / "log.csv", *tickets(90, 5))
    refusal = run(learning_rate=0.01, ignore=[], production=["log.csv"])
    assert "until you add its name to the study's `retire`" in refusal
    assert contents(champion) == first
    assert "model: " in capsys.readouterr().out  # the watch's reading

    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", local_tracking_uri(project))
    arguments = f"mlflow models serve -m models:/model@champion --env-manager local --port {port}"
    with serving(project, arguments, f"http://127.0.0.1:{port}/ping"):
        body = {"inputs": [*SHUFFLED[0][:3], ""]}
        answer = requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=120)
    rows = answer.json()["predictions"]
    assert [row["prediction"] for row in rows] == ["Billing", "Delivery", "Login", None]
    assert rows[0]["p_Billing"] > 0.5
