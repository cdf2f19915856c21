"""The champion of a `files` study, through the stages' own scripts and a real MLflow store."""

import json
import runpy
import shutil
import sys

import pytest
from ruamel.yaml import YAML

from obverse.model.folder import load_model
from obverse.pipeline.stage import REFUSALS
from obverse.pipeline.template import stage_scripts
from obverse.pipeline.tracking.failures import TrackingUnavailable
from tests.samples import PAIRS, REVIEWS, ROOT, TEST, read_csv, write_csv

EXAMPLES = ROOT / "examples"
SIGNATURES = (EXAMPLES / "signatures.txt").read_text().splitlines()


@pytest.fixture
def run(tmp_path, monkeypatch, cli):
    """Changes the study, runs its stages, and gives the reason for a refusal, if any."""
    project = tmp_path / "project"
    assert not cli("init", project, "--data", REVIEWS).code
    monkeypatch.chdir(project)

    def run(**changes):
        settings = YAML().load(project / "params.yaml")
        settings["studies"]["files"]["model"].update(json.loads(json.dumps(changes, default=str)))
        YAML().dump(settings, project / "params.yaml")
        for name in ("preflight", "train", "evaluate", "record"):
            monkeypatch.setattr(sys, "argv", [name, "model"])
            runpy.run_path(str(stage_scripts()[name]))
        return json.loads(REFUSALS.read_bytes()).get("model")

    return run


def published(tmp_path):
    files = [
        tmp_path / "project" / f for f in ("data/models/model/model.json", "results/model.csv")
    ]
    return [file.read_bytes() for file in files if file.exists()]


def test_a_cure_is_promoted_and_its_tests_outlive_it(run, tmp_path, cli):
    """The test file shares the shortcut."""
    data = EXAMPLES / "tickets.csv"
    own = {(r["label"], s) for r in read_csv(data) for s in SIGNATURES if s in r["text"]}
    rows = [
        r for r in read_csv(EXAMPLES / "tickets-test.csv") if (r["label"], r["signature"]) in own
    ]
    assert len(rows) == 36
    test = write_csv(tmp_path / "test.csv", [rows[0], *(row.values() for row in rows)])
    assert not run(data=data, tests=[test])
    plain = published(tmp_path)
    assert not run(ignore=SIGNATURES)
    cured = published(tmp_path)
    assert len(cured) == len(set(cured) - set(plain)) == 2
    shutil.rmtree("data/models")
    assert "until you add its name to the study's `retire`" in run(ignore=[])
    assert published(tmp_path) == cured
    assert not run(retire=[f"ignore: {phrase}" for phrase in SIGNATURES])
    assert published(tmp_path) == plain
    assert not cli("rollback").code
    assert published(tmp_path) == cured


def test_with_no_test_file_the_held_out_figures_decide(run, tmp_path, monkeypatch):
    assert "get no answer" in run(abstain_below=1.0)
    assert not published(tmp_path)
    assert not run(abstain_below=0.0)
    champion = published(tmp_path)
    rows = [(row["text"], "ab"[n % 4 // 2]) for n, row in enumerate(read_csv(REVIEWS))]
    rows = [(text, {"a": "positive", "b": "negative"}[label]) for text, label in rows]
    noise = write_csv(tmp_path / "noise.csv", [("text", "label"), *rows])
    assert "held-out accuracy falls" in run(data=noise)
    assert published(tmp_path) == champion

    def down(_):
        raise TrackingUnavailable("MLflow is down.")

    with monkeypatch.context() as patch:
        patch.setattr("obverse.pipeline.record.connect", down)
        assert not run(data=REVIEWS, pairs=PAIRS)
    assert published(tmp_path) == champion
    assert not run()
    assert load_model(tmp_path / "project/data/models/model").training["pairs"] == 16
    assert "lacks the champion's 'pairs'" in run(pairs=None)
    data, test = (
        write_csv(
            tmp_path / f"renamed-{file.name}",
            [("text", "label"), *((row["text"], row["label"][0]) for row in read_csv(file))],
        )
        for file in (REVIEWS, TEST)
    )
    assert "give the study a new name" in run(data=data, tests=[test])
