import pytest

from tests.release.stored import copy_inputs


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """The current folder, with the files that the snapshots' commands name."""
    copy_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
