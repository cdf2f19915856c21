import os
import subprocess
import sys

SCRIPT = """
import os, pathlib, sys, time
from obverse.pipeline.parts import run_parts

run_parts(2, int(sys.argv[1]))
if part := os.environ.get("OBVERSE_PART"):
    pathlib.Path(f"part-{part}").write_text(os.environ["OMP_NUM_THREADS"])
    while len(list(pathlib.Path().glob("part-*"))) < 2:  # ends only if both run at once
        time.sleep(0.01)
    sys.exit(int(sys.argv[2]) * int(part))
print("whole")
"""


def run(folder, at_once, status=0):
    (folder / "stage.py").write_text(SCRIPT)
    command = [sys.executable, "stage.py", str(at_once), str(status)]
    variables = os.environ | {"OMP_NUM_THREADS": "6"}
    done = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, timeout=120, check=False
    )
    return done.returncode, done.stdout, [file.read_text() for file in folder.glob("part-*")]


def test_the_parts_run_together_on_their_share_of_the_cores(tmp_path):
    assert run(tmp_path, at_once=1) == (0, "whole\n", [])
    assert run(tmp_path, at_once=8) == (0, "whole\n", ["3", "3"])


def test_a_failed_part_ends_the_stage_with_its_status(tmp_path):
    assert run(tmp_path, at_once=2, status=2) == (2, "", ["3", "3"])
