"""The real flow, DVC and MLflow on the tiny project."""

import shutil
import sqlite3
from contextlib import closing

import polars as pl
import pytest

from obverse.pipeline.tracking.store import connect
from tests.pipeline.loaded_files import untracked, watching
from tests.pipeline.tiny import change, command, stages_run, tiny_project

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    project = tiny_project(tmp_path_factory.mktemp("a project"))
    # Enough steps that the generator swaps words, for the report to mark.
    brisk = {"batch_size": 4, "learning_rate": 0.02, "swap_weight": 8.0}
    change(project, {"studies": {"diffusion": {"sst2": {"generator": brisk}}}})
    logs = tmp_path_factory.getbasetemp() / "loaded"
    return project, command(project, "obverse", "run", **watching(logs))


def test_every_file_that_a_stage_loads_is_in_its_fingerprint(first_run, tmp_path_factory):
    assert untracked(first_run[0], tmp_path_factory.getbasetemp() / "loaded") == {}


@pytest.fixture
def project(first_run, tmp_path):
    """A copy of the finished project, in another place."""
    return shutil.copytree(first_run[0], tmp_path / "moved")


def logged(project):
    with connect(project) as tracker:
        return tracker.mlflow.search_runs([tracker.experiment])


def prefect(project, query):
    with (
        closing(sqlite3.connect(project / ".obverse" / "prefect" / "prefect.db")) as database,
        database,
    ):
        return database.execute(query).fetchall()


def test_the_flow_has_one_task_a_stage_and_prints_each_table(first_run):
    project, output = first_run
    stages = command(project, "dvc", "stage", "list", "--name-only").split()
    tasks = prefect(project, "SELECT name, state_name FROM task_run")
    assert sorted(tasks) == sorted((stage, "Completed") for stage in stages)
    marks = [
        "imdb: all-MiniLM",
        "'embed@shortcut'",
        "shortcut: all-",
        "'diffusion@sst2'",
        "sst2: lstm",
    ]
    assert sorted(marks, key=output.index) == marks
    assert output.rstrip().endswith("data/report.html")


def test_results_and_the_report_are_written(first_run):
    project, _ = first_run
    header = "preset,encoder,method,variant,k,metric,mean,std,seeds"
    assert {path.read_text().split()[0] for path in project.glob("results/*.csv")} == {header}
    worst = pl.read_csv(project / "results" / "shortcut.csv").filter(metric="worst_group")
    worst = dict(worst.filter(pl.col("variant").is_null())["method", "mean"].rows())
    assert worst["recommended"] > worst["original"] + 30
    page = (project / "data" / "report.html").read_text()
    assert all(mark in page for mark in ("<table", "Accuracy against k", "<ins>", "<del>"))
    assert not any(mark in page for mark in ('src="http', "<link", "<script"))
    assert "worst_group" in command(project, "dvc", "metrics", "show", "--json")
    assert "lstm_loss by epoch" in command(project, "dvc", "plots", "show", "--json")


def test_every_seed_is_one_mlflow_run_under_a_parent(first_run):
    project, _ = first_run
    runs = logged(project)
    parents = {run.info.run_id for run in runs if "mlflow.parentRunId" not in run.data.tags}
    seeds = [run for run in runs if run.data.tags.get("mlflow.parentRunId") in parents]
    tables = pl.read_parquet(project / "data" / "scores" / "*" / "runs.parquet")
    assert (len(parents), len(seeds)) == (
        3,
        len(tables.filter(pl.col("metric").is_in(["avg", "accuracy"]))),
    )
    wanted = {"study", "encoder", "method", "k", "seed", "data_sha256"}
    assert all(wanted <= run.data.params.keys() and "commit" in run.data.tags for run in seeds)
    [dual] = [run.info.run_id for run in seeds if run.info.run_name == "dual k=0 seed=0"]
    with connect(project) as tracker:
        curve = tracker.mlflow.get_metric_history(dual, "generator_loss")
    assert [point.step for point in curve] == [1, 2, 3]


def test_the_biased_metric_is_marked_wherever_it_is_kept(first_run):
    project, output = first_run
    runs = logged(project)
    holders = [run for run in runs if any("test_selected" in name for name in run.data.metrics)]
    assert len(holders) == 5  # the parent, original, the control, dual and dual/no_dc
    assert all(run.data.tags["test_selected"].startswith("Biased") for run in holders)
    assert "test_selected" in pl.read_csv(project / "results" / "sst2.csv")["metric"]
    assert (project / "results" / "BIASED.txt").read_text().startswith("test_selected: Biased")
    page = (project / "data" / "report.html").read_text()
    assert page.count("test_selected") == page.count("test_selected (biased)") > 0
    assert "test_selected" not in output


def test_seeds_side_by_side_give_the_results_of_one_after_another(project):
    def scores(at_once):
        change(
            project, {"studies": {"diffusion": {"sst2": {"seeds": 2, "seeds_at_once": at_once}}}}
        )
        for stage in ("diffusion", "classifier_dual"):
            command(project, "obverse", "stage", stage, "sst2", OMP_NUM_THREADS="1")
        return pl.read_parquet(project / "data" / "scores" / "sst2" / "curves.parquet")

    assert scores(2).equals(scores(1))


def test_a_second_dvc_repro_does_nothing(project):
    before = len(logged(project)), (project / "results" / "imdb.csv").stat().st_mtime_ns
    assert stages_run(command(project, "dvc", "repro")) == set()
    assert (len(logged(project)), (project / "results" / "imdb.csv").stat().st_mtime_ns) == before


def test_a_parameter_reruns_only_what_reads_it_and_old_seeds_keep_their_numbers(project):
    before = len(logged(project))
    change(project, {"studies": {"offsets": {"imdb": {"seeds": 3}}}})
    expected = {"offsets@imdb", "classifier@imdb", "evaluate@imdb", "report"}
    assert stages_run(command(project, "dvc", "repro")) == expected
    # One more parent; `original`; and five methods at two values of k.
    assert len(logged(project)) == before + 1 + 1 + 5 * 2


def test_a_wrong_value_is_named_before_any_work(project):
    change(
        project,
        {"studies": {"diffusion": {"sst2": {"threshold": 8}}, "offsets": {"imdb": {"seeds": 3}}}},
    )
    for arguments, code in ((("dvc", "repro"), "any but 0"), (("obverse", "run"), 2)):
        output = command(project, *arguments, code=code)
        assert "studies.diffusion.sst2.threshold" in output
        assert not stages_run(output)


def test_a_preset_works_in_its_own_folder_on_the_shared_cache(project):
    (project / "presets" / "lax.yaml").write_text("studies: {diffusion: {sst2: {threshold: 0.5}}}")
    prefect(project, f"UPDATE flow_run SET parameters = json_object('project', '{project}')")
    prefect(project, "UPDATE flow_run SET state_type = 'RUNNING'")
    prefect(project, "UPDATE flow_run_state SET type = 'RUNNING'")
    lock = (project / "dvc.lock").read_bytes()
    output = command(project, "obverse", "run", "--preset", "lax", "--study", "sst2")
    assert stages_run(output) == {"classifier_dual@sst2", "evaluate_dual@sst2", "report"}
    assert ("Cached",) in prefect(
        project, "SELECT state_name FROM task_run WHERE name = 'diffusion@sst2'"
    )
    assert (project / "dvc.lock").read_bytes() == lock
    plain = pl.read_csv(project / "results" / "sst2.csv").filter(
        method="original", metric="accuracy"
    )
    assert plain["preset"].to_list() == ["default", "lax"]
    assert plain["mean"].n_unique() == 1
    # The earlier run was made to look as if its process had died.
    assert prefect(project, "SELECT state_type FROM flow_run ORDER BY created") == [
        ("CRASHED",),
        ("COMPLETED",),
    ]
