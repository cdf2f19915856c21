"""The projects that the releases made, upgraded by `obverse run` with the real DVC and MLflow."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest
from mlflow import pyfunc

from obverse.pipeline.tracking.store import connect
from tests.pipeline.tiny import change, command, make_tiny, stages_run
from tests.release.stored import FIRST, RELEASES, read, unpack
from tests.samples import read_csv, write_csv

_HISTORY = (
    "SELECT run_uuid, name, status, lifecycle_stage FROM runs",
    "SELECT run_uuid, key, value FROM params",
    "SELECT run_uuid, key, value, step FROM metrics",
    "SELECT name, version, run_id, current_stage FROM model_versions",
    "SELECT name, version, key, value FROM model_version_tags",
)
_SERVE = """
import json, sys, mlflow
model = mlflow.pyfunc.load_model("models:/model/2")
print(model.predict(json.loads(sys.argv[1])).to_json(orient="records"))
"""
_OWN_STAGE = """
  count:
    cmd: python tasks/count.py
    deps: [tasks/count.py, data/fingerprints/code/count, data/tables]
    outs: [data/count.txt]
"""


def history(project):
    """The rows of MLflow's tables that no later run may change."""
    with closing(sqlite3.connect(project / ".obverse" / "mlflow.db")) as database:
        return [set(database.execute(query)) for query in _HISTORY]


class Rerun(NamedTuple):
    release: str
    before: Path
    after: Path
    output: str


@pytest.fixture(scope="module", params=RELEASES)
def rerun(request, tmp_path_factory):
    """A stored project, and a copy that has run again with a stage of the user's own."""
    before, after = (unpack(request.param, "project", tmp_path_factory.mktemp(n)) for n in "ab")
    (after / "tasks" / "count.py").write_text("open('data/count.txt', 'w').write('counted')")
    with (after / "dvc.yaml").open("a") as graph:
        graph.write(_OWN_STAGE)
    # This gives a new version to challenge the champion with, and changes no score.
    change(after, {"studies": {"files": {"model": {"abstain_below": 0.01}}}})
    return Rerun(request.param, before, after, command(after, "obverse", "run"))


def test_a_run_upgrades_the_project_and_runs_our_stages_and_the_users(rerun):
    assert "Upgraded this project" in rerun.output
    assert {"train@model", "report", "count"} <= stages_run(rerun.output)
    assert [file.name for file in rerun.after.glob("*/*.py")] == ["count.py"]
    assert (rerun.after / "data" / "count.txt").read_text() == "counted"


def test_every_run_and_version_is_kept(rerun):
    for old, new in zip(history(rerun.before), history(rerun.after), strict=True):
        assert old
        assert old <= new


def test_every_row_of_the_results_is_kept_or_measured_again(rerun):
    old, new = (read_csv(one / "results" / "model.csv") for one in (rerun.before, rerun.after))

    def keys(rows):
        return {(r["encoder"], r["method"], r["variant"], r["k"], r["metric"]) for r in rows}

    assert old
    assert keys(old) <= keys(new)
    if rerun.release == FIRST:
        # Its first version had two pairs, and nothing measures those rows again. They move to
        # `default-earlier` on a processor whose rounding changes the other figures.
        earlier = [row | {"preset": ""} for row in old if row["k"] == "2"]
        assert earlier
        assert earlier == [row | {"preset": ""} for row in new if row["k"] == "2"]


def test_an_old_version_predicts_the_same_with_the_code_that_it_carries(rerun, tmp_path):
    expected = read(rerun.release, "project")["champion"]
    (tmp_path / "serve.py").write_text(_SERVE)
    store = f"sqlite:///{rerun.after}/.obverse/mlflow.db"
    texts = json.dumps([row["text"] for row in expected])
    output = command(tmp_path, "serve", texts, MLFLOW_TRACKING_URI=store)
    rows = json.loads(output.splitlines()[-1])
    assert [row["prediction"] for row in rows] == [row["prediction"] for row in expected]
    # A registered model is read in whichever precision the machine prefers.
    wanted = [float(row["p_positive"]) for row in expected]
    assert [row["p_positive"] for row in rows] == pytest.approx(wanted, abs=0.05)


def test_an_old_version_predicts_the_same_with_todays_code(rerun, cli, monkeypatch, tmp_path):
    expected = read(rerun.release, "project")["champion"]
    rows = [("text", "label"), *((row["text"], row["prediction"]) for row in expected)]
    monkeypatch.chdir(rerun.after)
    done = cli("evaluate", "models:/model/2", write_csv(tmp_path / "rows.csv", rows), "--json")
    assert json.loads(done.out)["accuracy"] == 1, done.err
    monkeypatch.setattr(sys, "path", sys.path.copy())  # MLflow adds the model's own code
    with connect(rerun.after):
        found = pyfunc.load_model("models:/model/2").predict([row["text"] for row in expected])
    assert list(found["prediction"]) == [row["prediction"] for row in expected]


def test_a_new_version_challenges_the_old_champion_and_rollback_reaches_both_old_ones(
    rerun, cli, monkeypatch
):
    def champion():
        with connect(rerun.after) as tracker:
            return int(tracker.mlflow.get_model_version_by_alias("model", "champion").version)

    monkeypatch.chdir(rerun.after)
    assert "Version 3 is the champion" in rerun.output
    for earlier in reversed(range(1, champion())):
        assert cli("rollback").code == 0
        assert champion() == earlier
    assert cli("evaluate", "models:/model@champion", "inputs/test.csv").code == 0


@pytest.mark.services
def test_a_full_project_of_the_first_release_runs_its_studies(tmp_path):
    project = make_tiny(unpack(FIRST, "template", tmp_path))
    command(project, "obverse", "upgrade")
    output = command(project, "dvc", "repro")
    assert {"classifier@imdb", "classifier_dual@sst2", "judge@sst2"} <= stages_run(output)
    for study in ("imdb", "shortcut", "sst2"):
        assert "original" in {row["method"] for row in read_csv(project / f"results/{study}.csv")}
    assert (project / "data" / "report.html").exists()
    assert all(history(project)[:3])
