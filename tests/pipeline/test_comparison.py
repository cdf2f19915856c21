"""docs/comparisons.md, run as it is written, with the real DVC, Prefect and MLflow."""

import os
import re
import signal
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import polars as pl
import psutil
import pytest

from obverse.pipeline.tracking.store import connect
from tests.pipeline.tiny import change, command
from tests.samples import ROOT, serving
from tests.services.cluster import until
from tests.three_classes import write_files

pytestmark = pytest.mark.services

PAGE = (ROOT / "docs" / "comparisons.md").read_text()
(FIRST, WITH_DVC), [METHOD] = (
    re.findall(rf"```{kind}\n(.*?)```", PAGE, re.S) for kind in ("sh", "python")
)
AUTHOR = {
    f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


def shell(script, folder):
    return subprocess.check_output(
        ["bash", "-ec", script], cwd=folder, env=os.environ | AUTHOR | {"COLUMNS": "200"}, text=True
    )


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("research"), revised=20)
    (folder / "pairs.csv").write_bytes((folder / "train.csv").read_bytes())
    (folder / "mine.py").write_text(METHOD)
    return folder / "study", shell(FIRST.replace("obverse ui\n", ""), folder)


def experiments(project):
    """Each parent run, the oldest first, with its seeds."""
    with connect(project) as tracker:
        search, ours = tracker.mlflow.search_runs, [tracker.experiment]
        parents = search(ours, "tags.seeds LIKE '%'")[::-1]
        files = [file.path for file in tracker.mlflow.list_artifacts(parents[-1].info.run_id)]
        assert sorted(files) == ["figure.pdf", "figure.svg", "table.md", "table.tex"]
        return [(one, search(ours, one.data.tags["seeds"])) for one in parents]


def test_five_commands_give_a_table_tests_and_an_experiment(first):
    project, output = first
    assert re.search(r"^mine:Mine & 16 & \d+\.\d \$\\pm\$", output, re.M)
    gains = pl.read_csv(project / "results" / "gains" / "comparison.csv")
    assert (len(gains), set(gains["baseline_method"])) == (3 * 3, {"original"})
    assert (project / "data" / "figures" / "comparison.pdf").exists()
    [(parent, seeds)] = experiments(project)
    assert (len(seeds), len(parent.inputs.dataset_inputs)) == (40, 3)
    assert {"accuracy/mine_Mine/k16", "gain/accuracy/recommended/k16"} <= parent.data.metrics.keys()


def test_a_dvc_experiment_is_a_second_parent_that_leads_to_the_cached_seeds(first):
    project, _ = first
    output = shell(WITH_DVC, project)
    shown = [
        line for line in output.splitlines() if line.lstrip().startswith(("main", "master", "└──"))
    ]
    assert (len(shown), max(map(len, shown)) <= 120) == (2, True), output
    (old, _), (new, seeds) = experiments(project)
    assert (old.info.run_name != new.info.run_name, new.data.params["study.seeds"]) == (True, "3")
    assert [run.data.tags["mlflow.parentRunId"] for run in seeds] == [old.info.run_id] * 12
    assert "dvc_plots" not in shell("git status --short", project)


def test_a_failing_method_is_named_in_the_runs_own_error(first):
    project, _ = first
    (project / "mine.py").write_text(METHOD.replace("len(rows))", "1 // 0)"))
    output = command(project, "obverse", "run", code=2)
    assert 'mine.py", line 12' in output
    assert re.search(r"compare@comparison failed: .*mine:Mine.*ZeroDivisionError", output)


def test_no_process_outlives_a_killed_run_behind_a_proxy(first):
    with serving(BaseHTTPRequestHandler) as url:  # a proxy that refuses every request
        kill_a_run(first, url)


def kill_a_run(first, url):
    project, _ = first
    (project / "mine.py").write_text(
        "import pathlib, time\npathlib.Path('began').touch()\ntime.sleep(600)"
    )
    change(project, {"studies": {"comparisons": {"comparison": {"seeds": 1}}}})
    proxy = dict.fromkeys(["HTTP_PROXY", "http_proxy"], url) | {"NO_PROXY": "", "no_proxy": ""}
    run = psutil.Popen(
        [sys.executable, "-m", "obverse", "run"], cwd=project, env=os.environ | proxy
    )
    until(lambda: run.poll() is not None or (project / "began").exists(), "the method")
    children = run.children(recursive=True)
    assert any("temporary_server" in " ".join(child.cmdline()) for child in children)
    run.send_signal(signal.SIGKILL)
    run.wait()

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(has_ended, children)), "the processes' end", 60)
