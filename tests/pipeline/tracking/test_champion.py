import pytest

from obverse.errors import ObverseError
from obverse.network import redact
from obverse.pipeline.tracking.champion import challenge, roll_back
from obverse.pipeline.tracking.runs import SeedRun, closing_runs, log_study
from obverse.pipeline.tracking.store import connect


def test_a_model_is_promoted_by_the_gate_and_one_step_goes_back(tmp_path, monkeypatch, cli):
    def gate(candidate, champion, in_force):
        new, old = (int((one / "score").read_text()) if one else 0 for one in (candidate, champion))
        seen = [*in_force.get("ignore", ()), str(new) * 4000]  # longer than one tag
        asked.append(len(seen))
        return ["it is worse"] * (new < old or new < 0), {"ignore": seen}

    with connect(tmp_path) as tracker:
        tracker.mlflow.create_registered_model("m")
        asked = []

        def enter(score):
            (folder := tmp_path / f"v{score}" / "artifacts" / "m").mkdir(parents=True)
            (folder / "score").write_text(str(score))
            tracker.mlflow.create_model_version("m", str(folder.parents[1]))
            return challenge(tracker, "m", folder, gate), folder

        assert enter(-1)[0] == (False, "Version 1 is not made the champion of m: it is worse.")
        assert enter(5)[0] == (True, "Version 2 is the champion of m.")
        verdict, folder = enter(4)
        assert verdict == (False, "Version 2 stays the champion of m: it is worse.")
        assert challenge(tracker, "m", folder, gate) == verdict
        assert enter(6)[0].promoted
        verdict, folder = enter(7)
        assert (verdict.promoted, asked) == (True, [1, 1, 2, 2, 2, 3])
        monkeypatch.chdir(tmp_path)
        for version in (4, 2):
            assert cli("rollback", "m").out == f"Version {version} is the champion of m again.\n"
        assert challenge(tracker, "m", folder, gate) is None
        assert str(tracker.mlflow.get_model_version_by_alias("m", "champion").version) == "2"
        for name, message in (("m", "no earlier champion"), ("x", "no model 'x'")):
            with pytest.raises(ObverseError, match=message):
                roll_back(tracker, name)


def test_cancelling_while_logging_leaves_no_open_run(tmp_path, monkeypatch):
    def cancel(*_):
        raise KeyboardInterrupt

    run = SeedRun({"method": "m", "variant": "", "k": "0", "seed": "0"}, [("accuracy", 1.0, 0)])
    with connect(tmp_path) as tracker:
        arguments = tracker, {"study": "s", "preset": "p"}, [run], "none"
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(tracker.mlflow, "log_batch", cancel)
            with closing_runs(tracker, "s"):
                log_study(*arguments)
        assert [r.info.status for r in tracker.mlflow.search_runs([tracker.experiment])] == [
            "KILLED"
        ]
        assert log_study(*arguments)[1] == 1


def test_secrets_are_taken_out_of_a_stages_lines(monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "abcdef123")
    assert redact("key abcdef123 at https://me:pw@host/x") == "key *** at https://***@host/x"
