import pytest

from obverse.atomic import atomic, atomic_folder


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
