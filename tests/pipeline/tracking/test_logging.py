import socket

import pytest

from obverse.pipeline.record import record
from obverse.pipeline.tracking import runs
from obverse.pipeline.tracking.store import connect
from obverse.research.studies.evaluate import evaluate
from obverse.research.studies.runs import Arm, run_table
from obverse.settings import load_settings
from tests.samples import ROOT

SETTINGS = load_settings(ROOT / "params.yaml")


@pytest.fixture
def record_study(tmp_path):
    """Records a finished study of three seeds."""
    data, scores = tmp_path / "data", tmp_path / "data" / "scores" / "imdb"
    for path in (scores / "about.json", data / "corpora" / "imdb.parquet"):
        path.parent.mkdir(parents=True)
        path.write_text("{}")
    records = [row for seed in range(3) for row in Arm("e", "m").records(seed, {"avg": seed})]
    run_table(records).write_parquet(scores / "runs.parquet")
    evaluate(scores, data / "tables" / "imdb", data / "metrics.json", data / "plot.csv")
    return lambda: record(SETTINGS, tmp_path, data, ["imdb"])


def test_what_an_outage_or_a_kill_left_out_is_logged_once_later(
    record_study, tmp_path, monkeypatch, capsys
):
    with monkeypatch.context() as patch, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        record_study()
    warning = capsys.readouterr().err
    assert "the next run logs them" in warning
    assert "secret" not in warning
    assert "default,e,m,,0,avg,1.0,0.82,3" in (tmp_path / "results" / "imdb.csv").read_text()

    def killed(tracker, name, tags, run, create=runs._create):
        identifier = create(tracker, name, tags, run)
        if "seed=1" in name:
            raise KeyboardInterrupt
        return identifier

    with monkeypatch.context() as patch:
        patch.setattr(runs, "_create", killed)
        with pytest.raises(KeyboardInterrupt):
            record_study()
    record_study()
    record_study()
    with connect(tmp_path) as tracker:
        found = tracker.mlflow.search_runs([tracker.experiment])
    assert sorted(run.data.params.get("seed", "parent") for run in found) == [
        "0",
        "1",
        "2",
        "parent",
    ]
    assert {run.info.status for run in found} == {"FINISHED"}


def test_runs_written_at_once_read_as_those_that_mlflow_wrote(tmp_path, monkeypatch):
    def seed_run(seed):
        parameters = {"method": "m", "variant": "it's", "k": "2", "seed": str(seed)}
        last = float("nan") if seed == 20 else seed / 3
        return runs.SeedRun(parameters, [("loss", last, 2), ("loss", 9.0, 1), ("avg", 0.5, 0)])

    def logged(project):
        project.mkdir()
        with connect(project) as tracker:
            seeds, shared = list(map(seed_run, range(24))), {"study": "s", "preset": "p"}
            parent, count = runs.log_study(tracker, shared, seeds, "commit")
            assert (count, runs.log_study(tracker, shared, seeds[1:], "commit")[1]) == (24, 0)
            found = {}
            condition = f"tags.mlflow.parentRunId = '{parent}'"
            for run in tracker.mlflow.search_runs([tracker.experiment], condition):
                info, data = run.info, run.data
                assert info.artifact_uri.endswith(f"{info.run_id}/artifacts")
                curve = tracker.mlflow.get_metric_history(info.run_id, "loss")
                del data.tags["mlflow.parentRunId"]
                parts = data.tags, data.params, data.metrics, {m.step: m.value for m in curve}
                found[info.run_name] = info.status, [repr(sorted(p.items())) for p in parts]
            return found

    inserted, insert = [], runs.insert_runs
    monkeypatch.setattr(runs, "insert_runs", lambda *a: (inserted.extend(a[2]), insert(*a)))
    at_once = logged(tmp_path / "bulk")
    assert (len(at_once), len(inserted)) == (24, 15)
    monkeypatch.setattr(runs, "_FEW", 99)
    assert at_once == logged(tmp_path / "one by one")
