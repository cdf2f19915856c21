import subprocess
import sys
import time

import psutil
import pytest

from obverse.errors import ObverseError
from obverse.pipeline.graph import exclusive, run_stage
from obverse.pipeline.project import configure_dvc

SLOW = "import os, pathlib, time; pathlib.Path('pid').write_text(str(os.getpid())); time.sleep(300)"


def one_stage(folder, code):
    configure_dvc(folder)
    (folder / "stage.py").write_text(code)
    (folder / "dvc.yaml").write_text("stages: {only: {cmd: python stage.py}}")


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_second_run_waits_for_a_bounded_time(tmp_path, capsys):
    with (
        exclusive(tmp_path, 0),
        pytest.raises(ObverseError, match="--wait"),
        exclusive(tmp_path, 0.1),
    ):
        pass
    assert "Waiting" in capsys.readouterr().err
    with exclusive(tmp_path, 0):
        assert not capsys.readouterr().err


def test_a_stage_dies_with_its_flow_and_leaves_no_lock(tmp_path):
    one_stage(tmp_path, SLOW)
    script = "from obverse.pipeline.graph import run_stage; run_stage('.', '.', 'only', print)"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as flow:
        until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        stage = psutil.Process(int((tmp_path / "pid").read_text()))
        flow.kill()
    until(lambda: not stage.is_running() or stage.status() == psutil.STATUS_ZOMBIE)
    (tmp_path / "stage.py").write_text("print('again')")
    shown = []
    assert run_stage(tmp_path, tmp_path, "only", shown.append)
    assert "again" in shown


def test_a_failed_stage_is_named_after_its_own_message(tmp_path):
    one_stage(tmp_path, "raise SystemExit('Error: no such file')")
    shown = []
    with pytest.raises(ObverseError, match="The stage only failed"):
        run_stage(tmp_path, tmp_path, "only", shown.append)
    assert "Error: no such file" in shown
