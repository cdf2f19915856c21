import socket
from unittest.mock import Mock

import pytest

from obverse.pipeline.record import record
from obverse.pipeline.results import save_results
from obverse.pipeline.runs import Arm, run_table
from obverse.pipeline.tables import Study
from obverse.pipeline.tracking import bulk, runs
from obverse.pipeline.tracking.failures import TrackingUnavailable
from obverse.pipeline.tracking.store import connect
from obverse.research.kinds import Settings
from obverse.research.report.paper_tables import write_paper_files
from obverse.research.studies.evaluate import evaluate
from tests.samples import ROOT

SETTINGS = Settings.load(ROOT / "params.yaml")


@pytest.fixture
def record_study(tmp_path):
    """Records a finished study of three seeds."""
    data, scores = tmp_path / "data", tmp_path / "data" / "scores" / "imdb"
    for path in (scores / "about.json", data / "corpora" / "imdb.parquet"):
        path.parent.mkdir(parents=True)
        path.write_text('{"design": "benchmark"}')
    records = [row for seed in range(3) for row in Arm("e", "m").records(seed, {"avg": seed})]
    run_table(records).write_parquet(scores / "runs.parquet")
    evaluate(scores, data / "tables" / "imdb", data / "metrics.json", data / "plot.csv")
    return lambda: record(SETTINGS, tmp_path, data, ["imdb"], write_paper_files)


def test_what_an_outage_or_a_kill_left_out_is_logged_once_later(
    record_study, tmp_path, monkeypatch, capsys
):
    with monkeypatch.context() as patch, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        record_study()
    warning = capsys.readouterr().err
    assert "the next run logs these results" in warning
    assert "secret" not in warning
    assert "default,e,m,,0,avg,1.0,0.82,3" in (tmp_path / "results" / "imdb.csv").read_text()

    def killed(client, experiment, run, start=bulk.start_run):
        identifier = start(client, experiment, run)
        if "seed=1" in run.name:
            raise KeyboardInterrupt
        return identifier

    with monkeypatch.context() as patch:
        patch.setattr(bulk, "start_run", killed)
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


def test_a_run_costs_three_calls_and_is_logged_once_with_its_curve(tmp_path):
    def seed_run(seed):
        parameters = {"method": "m", "variant": "it's", "k": "2", "seed": str(seed)}
        return runs.SeedRun(parameters, [("loss", 9.0, 1), ("loss", seed / 4, 2)])

    shared = {"study": "s", "preset": "p"}
    with connect(tmp_path) as tracker:
        watched, calls = tracker._replace(mlflow=Mock(wraps=tracker.mlflow)), []
        for seeds, new in ((range(2), 2), (range(7), 5), (range(7), 0)):
            watched.mlflow.reset_mock()
            assert runs.log_study(watched, shared, list(map(seed_run, seeds)), "commit")[1] == new
            calls.append(len(watched.mlflow.method_calls))
        assert calls[1] - calls[0] == 3 * (5 - 2) + 2  # and one for each seed that was there
        [last] = tracker.mlflow.search_runs([tracker.experiment], "params.seed = '6'")
        curve = tracker.mlflow.get_metric_history(last.info.run_id, "loss")
        assert {point.step: point.value for point in curve} == {1: 9.0, 2: 1.5}


def test_results_are_rounded_and_the_table_for_pages_is_not(record_study, tmp_path):
    study = Study.read(tmp_path / "data" / "tables" / "imdb")
    assert study.table["std"].item() == pytest.approx((2 / 3) ** 0.5)
    save_results(study, "default", "setting", tmp_path)
    assert (tmp_path / "imdb.csv").read_text().endswith(",1.0,0.82,3\n")


@pytest.mark.services
def test_two_processes_log_each_run_once_and_tell_an_outage(tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "_FEWEST_TO_SHARE", 1)
    monkeypatch.setattr(bulk, "core_count", lambda: 2)
    new = [bulk.NewRun("r", {}, {"seed": str(n)}, [("loss", n, 0)]) for n in range(45)]
    with connect(tmp_path) as tracker:
        assert sum(bulk.add_runs(*tracker, new)) == 45
        found = tracker.mlflow.search_runs([tracker.experiment], "attributes.status = 'FINISHED'")
    logged = sorted((run.data.metrics["loss"], run.data.params["seed"]) for run in found)
    assert logged == [(n, str(n)) for n in range(45)]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = Mock(tracking_uri=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(TrackingUnavailable):
            list(bulk.add_runs(down, "1", new))
