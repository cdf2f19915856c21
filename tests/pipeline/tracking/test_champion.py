import pytest

from obverse.errors import ObverseError
from obverse.network import redact
from obverse.pipeline.tracking.champion import challenge, roll_back
from obverse.pipeline.tracking.runs import SeedRun, closing_runs, log_study
from obverse.pipeline.tracking.store import connect


def test_only_a_model_that_is_no_worse_becomes_champion_and_one_step_goes_back(
    tmp_path, monkeypatch, cli
):
    def measure(folder):
        return dict(zip("ab", map(float, (folder / "scores").read_text().split()), strict=False))

    with connect(tmp_path) as tracker:
        tracker.mlflow.create_registered_model("m")

        def enter(scores):
            (folder := tmp_path / f"v{scores}" / "artifacts" / "m").mkdir(parents=True)
            (folder / "scores").write_text(scores)
            tracker.mlflow.create_model_version("m", str(folder.parents[1]))
            return challenge(tracker, "m", folder, measure, lambda _: []), folder

        assert enter("0.8 0.7")[0] == "Version 1 is the champion of m."
        assert "stays the champion of m: b would fall from 70.0% to 60.0%" in enter("0.9 0.6")[0]
        assert "no test file" in enter("")[0]
        verdict, folder = enter("0.80 0.75")
        assert verdict == "Version 4 is the champion of m."
        monkeypatch.chdir(tmp_path)
        assert cli("rollback", "m").out == "Version 1 is the champion of m again.\n"
        assert challenge(tracker, "m", folder, measure, lambda _: []) is None
        assert str(tracker.mlflow.get_model_version_by_alias("m", "champion").version) == "1"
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
