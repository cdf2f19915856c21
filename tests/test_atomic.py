import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models

from obverse.atomic import atomic, atomic_folder
from tests.samples import REVIEWS


def test_a_file_appears_only_when_whole(tmp_path):
    target = tmp_path / "new" / "file"
    with atomic(target) as draft:
        draft.write_text("whole")
        assert not target.exists()
    assert target.read_text() == "whole"
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("failing", ["the block", "the last rename"])
def test_a_failure_leaves_the_old_folder(tmp_path, monkeypatch, failing):
    target = tmp_path / "model"
    target.mkdir()
    (target / "old").touch()

    def fail(*_):
        raise OSError("disk full")

    def write():
        with atomic_folder(target) as draft:
            (draft / "new").touch()
            if failing == "the block":
                fail()

    monkeypatch.setattr(type(target), "replace", fail)
    with pytest.raises(OSError, match="disk full"):
        write()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "old"]


@contextmanager
def full_disk():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "write",
    [
        lambda file: file.write_text("more than ten bytes"),
        lambda file: shutil.copytree(REVIEWS.parent, file),
        lambda file: save_file({"a": np.ones(9)}, file),
        lambda file: Tokenizer(models.BPE()).save(str(file)),
    ],
)
def test_a_full_disk_names_the_path_whichever_library_writes(tmp_path, write):
    message = r"^Cannot write \S+model: File too large\.$"
    with (
        pytest.raises(OSError, match=message),
        full_disk(),
        atomic_folder(tmp_path / "model") as folder,
        atomic(folder / "file") as draft,
    ):
        write(draft)
    assert not list(tmp_path.iterdir())


def test_another_files_fault_is_not_put_on_the_path(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), atomic(tmp_path / "out"):
        (tmp_path / "absent").read_text()


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (["train", REVIEWS, "--out", "made"], "made"),
        (["init", "made"], "made"),
        (["check", "-"], "input.txt"),
    ],
)
def test_a_command_names_what_it_could_not_write(
    cli, model_folder, tmp_path, monkeypatch, command, named
):
    monkeypatch.chdir(tmp_path)
    with full_disk():
        done = cli(*command, stdin=REVIEWS.read_bytes())
    error = done.err.splitlines()[-1]
    assert (done.code, named in error, "File too large" in error) == (2, True, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_named():
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "obverse", "check", REVIEWS, "--json"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=buffered)
    assert done.returncode == 2
    assert done.stderr.endswith("Cannot write the output: No space left on device.\n")


def test_what_is_replaced_passes_on_its_mode(tmp_path):
    (folder := tmp_path / "model").mkdir(0o750)
    (folder / "file").touch(0o600)
    with atomic(folder / "file") as draft:
        draft.write_text("new")
    with atomic_folder(folder) as draft:
        (draft / "file").write_text("newer")
    assert [path.stat().st_mode & 0o777 for path in (folder, folder / "file")] == [0o750, 0o600]


def test_the_draft_of_a_killed_run_is_cleared_and_that_of_a_live_one_is_not(tmp_path):
    script = (
        "import sys, pathlib, obverse.atomic\n"
        "with obverse.atomic.atomic_folder(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    command = [sys.executable, "-c", script, tmp_path / "model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with atomic(tmp_path / "file") as draft:
            draft.touch()
        assert len(list(tmp_path.glob(".partial-*/model"))) == 1
        other.kill()
    with atomic(tmp_path / "file") as draft:
        draft.touch()
    assert list(tmp_path.iterdir()) == [tmp_path / "file"]


def test_a_folder_that_a_killed_run_had_moved_aside_comes_back(tmp_path):
    for name in ("model", "model.old"):
        (tmp_path / ".partial-x" / name).mkdir(parents=True)
    (tmp_path / ".partial-x" / "model.old" / "mine").touch()
    with atomic(tmp_path / "file") as draft:
        draft.touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "mine", "model"]
