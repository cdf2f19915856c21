import shutil
from pathlib import Path

import pytest

from obverse.pipeline.recorded import input_states, is_recorded, mark_recorded

FILES = {
    "params.yaml": "a",
    "log.csv": "a",
    "data/fingerprints/code/record": "a",
    "data/scores/s/runs.parquet": "a",
    "data/tables/s/table.parquet": "a",
    "data/models/s/model.json": "a",
    "results/s.csv": "a",
    ".obverse/mlflow.db": "a" * 2_000_000,
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project whose results are all recorded."""
    for name, text in FILES.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path / "project")
    project = Path.cwd()
    assert not is_recorded(project)
    mark_recorded(project, input_states([project / "log.csv"]))
    return project


def test_fingerprints_that_are_written_again_are_no_change(project):
    (project / "data/fingerprints/code/record").write_text("a")
    assert is_recorded(project)


@pytest.mark.parametrize("name", FILES)
def test_any_file_that_changes_or_goes_is_a_reason_to_record(project, name):
    (project / name).write_text(FILES[name].upper())
    assert not is_recorded(project)
    (project / name).unlink()
    assert not is_recorded(project)


def test_a_file_that_changed_while_recording_is_read_again(project):
    before = input_states([project / "log.csv"])
    (project / "log.csv").write_text("more rows")
    mark_recorded(project, before)
    assert not is_recorded(project)


def test_a_server_is_always_asked(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://127.0.0.1:5000")
    assert not is_recorded(project)


def test_a_copy_does_not_trust_its_originals_note(project, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, project.with_name("copy")))
    assert not is_recorded(Path.cwd())
