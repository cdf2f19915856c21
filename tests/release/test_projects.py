"""Projects that the release made, with its own tasks/ and flows/, under today's package."""

import ast
import hashlib
import importlib
import json
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest
from obverse.tracking.store import connect

import obverse
from tests.pipeline.loaded_files import untracked, watching
from tests.pipeline.tiny import command, make_tiny, stages_run
from tests.release.stored import MADE_IN, read, unpack_project, unpack_template
from tests.samples import read_csv

STORED = read("project")
TEXTS = read("predictions")["texts"]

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


def history(project):
    """The rows of MLflow's tables that no later run may change."""
    with closing(sqlite3.connect(project / ".obverse" / "mlflow.db")) as database:
        return [set(database.execute(query)) for query in _HISTORY]


def champion(project):
    with connect(project) as tracker:
        return tracker.mlflow.get_model_version_by_alias("model", "champion")


def assert_predicts_as_released(rows):
    assert [row["prediction"] for row in rows] == [row["prediction"] for row in STORED["champion"]]
    expected = [float(row["p_positive"]) for row in STORED["champion"]]
    # A registered model is read in whichever precision the machine prefers.
    assert [row["p_positive"] for row in rows] == pytest.approx(expected, abs=0.05)


class Rerun(NamedTuple):
    before: Path
    after: Path
    loaded: Path
    output: str


@pytest.fixture(scope="module")
def rerun(tmp_path_factory):
    before, after = (unpack_project(tmp_path_factory.mktemp(name)) for name in ("before", "after"))
    loaded = tmp_path_factory.mktemp("loaded")
    return Rerun(before, after, loaded, command(after, "obverse", "run", **watching(loaded)))


@pytest.fixture
def project(tmp_path):
    return unpack_project(tmp_path / "project")


def test_a_rerun_keeps_every_run_and_version(rerun):
    for old, new in zip(history(rerun.before), history(rerun.after), strict=True):
        assert old
        assert old <= new


def test_a_rerun_keeps_every_row_of_the_results(rerun):
    old, new = (read_csv(one / "results" / "model.csv") for one in (rerun.before, rerun.after))

    def key(row):
        return tuple(value for name, value in row.items() if name not in ("mean", "std"))

    # The first version had two pairs. Nothing measures those rows again.
    earlier = [row for row in old if row["k"] == "2"]
    assert earlier
    before = {key(row): row["mean"] for row in old if row not in earlier}
    after = {key(row): row["mean"] for row in new}
    assert before.keys() <= after.keys()
    # Rounding differs between processors, so the other figures change only on some.
    preset = "default" if before.items() <= after.items() else "default-earlier"
    assert all(row | {"preset": preset} in new for row in earlier)


def test_a_rerun_keeps_the_champion_unless_the_new_model_is_no_worse(rerun, cli):
    holder = champion(rerun.after)
    if int(holder.version) == 2:
        return
    assert (int(holder.version), holder.tags["obverse_champion_before"]) == (3, "2")
    old, new = (
        json.loads(
            cli(
                *("evaluate", one / "data" / "models" / "model", one / "inputs" / "test.csv"),
                *("--group", "topic", "--json"),
            ).out
        )
        for one in (rerun.before, rerun.after)
    )
    assert new["accuracy"] >= old["accuracy"]
    assert new["worst_group"] >= old["worst_group"]


def test_a_rerun_trains_with_the_new_code_and_fingerprints_all_that_it_loads(rerun):
    package = Path(obverse.__file__).parent
    today = {hashlib.sha256(file.read_bytes()).hexdigest() for file in package.rglob("*.py")}
    released = (rerun.before / "data" / "fingerprints" / "code" / "train").read_text().splitlines()
    changed = any(line.split()[0] not in today for line in released if line.endswith(".py"))
    assert ("train@model" in stages_run(rerun.output)) == changed
    assert untracked(rerun.after, rerun.loaded) == {}


def test_the_old_version_still_predicts_with_the_code_that_it_carries(rerun, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{rerun.after}/.obverse/mlflow.db")
    arguments = [sys.executable, "-c", _SERVE, json.dumps(TEXTS)]
    done = subprocess.run(arguments, cwd=rerun.after, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert_predicts_as_released(json.loads(done.stdout.splitlines()[-1]))


def test_the_old_version_predicts_in_a_process_that_has_imported_obverse(project, monkeypatch):
    """There its stored script meets today's package, and not the copy that it carries."""
    import mlflow

    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow adds the copy's folder
    with connect(project):
        model = mlflow.pyfunc.load_model("models:/model@champion")
    assert_predicts_as_released(model.predict(TEXTS).to_dict("records"))


def test_rollback_finds_the_champion_before_the_stored_one(project, cli, monkeypatch):
    monkeypatch.chdir(project)
    assert int(champion(project).version) == 2
    assert cli("rollback").code == 0
    assert int(champion(project).version) == 1


def test_a_stored_deployment_finds_its_flows_and_its_project(project, monkeypatch, tmp_path):
    from prefect.utilities.importtools import import_object

    moved = json.loads(json.dumps(STORED).replace(str(MADE_IN / "project"), str(project)))
    monkeypatch.setenv("OBVERSE_SITE", moved["job_variables"]["env"]["OBVERSE_SITE"])
    monkeypatch.chdir(tmp_path)
    [step] = moved["pull_steps"]
    name = "obverse.operations.site.fetch_flows"
    pulled = Path(import_object(name)(**step[name])["directory"])

    # From here on, these are the names and attributes that the stored flows/workers.py uses.
    flows = runpy.run_path(str(pulled / "flows" / "workers.py"))
    names = [flows[function].name for function in ("pipeline", "stage", "late_record")]
    assert names == ["obverse-workers", "obverse-stage", "obverse-record"]
    site = flows["Site"].read()
    assert (site.gpu, site.patience, site.tracking_home(tmp_path)) == (True, 120, project)
    with flows["unpacked"](site, site.project) as folder:
        assert flows["pin_project"](site, folder, "default", [])[1] == ["model"]
        exchange = flows["Exchange"](folder, site.remote)
        assert (exchange.folder, list(exchange.settings.studies.files)) == (folder, ["model"])
        assert exchange.fingerprint


def test_every_name_that_the_old_tasks_and_flows_import_is_there(tmp_path):
    scripts = list(unpack_template(tmp_path).glob("*/*.py"))
    assert len(scripts) == 16 + 2
    missing = [
        f"{node.module}.{alias.name}"
        for script in scripts
        for node in ast.walk(ast.parse(script.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("obverse")
        for alias in node.names
        if not hasattr(importlib.import_module(node.module), alias.name)
    ]
    assert missing == []
    assert runpy.run_path(str(tmp_path / "flows" / "workers.py"))["pipeline"].name


@pytest.mark.services
def test_the_old_template_runs_its_studies(tmp_path, tmp_path_factory):
    project, loaded = make_tiny(unpack_template(tmp_path)), tmp_path_factory.mktemp("loaded")
    output = command(project, "dvc", "repro", **watching(loaded))
    assert {"classifier@imdb", "classifier_dual@sst2", "judge@sst2"} <= stages_run(output)
    for study in ("imdb", "shortcut", "sst2"):
        assert "original" in {row["method"] for row in read_csv(project / f"results/{study}.csv")}
    assert (project / "data" / "report.html").exists()
    assert all(history(project)[:3])
    assert untracked(project, loaded) == {}
