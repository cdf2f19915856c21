"""A kind of study that the pipeline has never heard of is one class."""

import hashlib

import pytest

from obverse.errors import ObverseError
from obverse.pipeline.fingerprints import write_fingerprints
from obverse.pipeline.kinds import StudyKind
from obverse.pipeline.record import _parameters, record
from obverse.pipeline.runs import Arm, run_table
from obverse.pipeline.settings import ProjectSettings, Studies, validate
from obverse.pipeline.stage import StageSettings
from obverse.pipeline.tracking.store import connect
from obverse.pipeline.workspace import edits_for, resolve
from obverse.research.kinds import Settings
from obverse.research.studies.evaluate import evaluate
from tests.samples import ROOT

GENERAL = {"preset": "default", "device": "cpu", "precision": "auto"}


class Counting(StudyKind):
    file: str
    seeds: int

    @property
    def input_files(self):
        return [self.file]

    def faults(self, project):
        if not (project / self.file).exists():
            yield f"there is no {self.file}"


class ToyStudies(Studies):
    counting: dict[str, Counting]


class ToySettings(ProjectSettings):
    studies: ToyStudies


@pytest.fixture
def project(tmp_path):
    studies = {"counting": {"words": {"file": "words.txt", "seeds": 1}}}
    (tmp_path / "params.yaml").write_text(str(GENERAL | {"studies": studies}))
    (tmp_path / "dvc.yaml").write_text("stages: {}")
    (tmp_path / "words.txt").write_text("one two")
    return tmp_path


def test_it_is_checked_and_takes_the_options_that_apply(project):
    settings, names = resolve(ToySettings, project)
    assert names == ["words"]
    assert edits_for(settings, "an/encoder", seeds=3) == ["studies.counting.words.seeds=3"]
    with pytest.raises(ObverseError, match=r"studies\.counting\.words: there is no lost"):
        resolve(ToySettings, project, edits=["studies.counting.words.file=lost"])


def test_it_is_recorded_with_its_settings_and_the_hash_of_its_file(project):
    settings, data = ToySettings.load(project / "params.yaml"), project / "data"
    write_fingerprints(settings, project, data / "fingerprints")
    (scores := data / "scores" / "words").mkdir(parents=True)
    run_table(Arm("none", "split").records(0, {"count": 2})).write_parquet(scores / "runs.parquet")
    (scores / "about.json").write_text('{"design": "counting"}')
    evaluate(scores, data / "tables" / "words", data / "metrics.json", data / "plot.csv")
    record(settings, project, data, ["words"], lambda study, folder: None)
    assert "default,none,split,,0,count,2.0" in (project / "results" / "words.csv").read_text()
    with connect(project) as tracker:
        [run] = tracker.mlflow.search_runs([tracker.experiment], "params.study = 'words'")
    assert run.data.params["file"] == "words.txt"
    assert run.data.params["data_sha256"] == hashlib.sha256(b"one two").hexdigest()


@pytest.mark.parametrize(
    ("name", "message"),
    [("words", "counting.words.seeds: Input"), ("x", "has no studies.counting.x")],
)
def test_a_stage_names_the_section_that_it_cannot_read(name, message):
    studies = {"counting": {"words": {"file": "words.txt", "seeds": "many"}}}
    settings = validate(StageSettings, GENERAL | {"studies": studies}, "params.yaml")
    with pytest.raises(ObverseError, match=message):
        settings.read(Counting, f"studies.counting.{name}")


def test_studies_log_the_parameters_of_release_0_2_in_its_order():
    """Otherwise a stored project would log every run again. That release gave these hashes."""
    released = {
        "imdb": "09675c8ed23e",
        "intents": "e8a407074f18",
        "sst2": "903d4bc30951",
        "m": "221b195d07a9",
    }
    files = "studies.files.m={data: a.csv, pairs: p.csv, tests: [t.csv]}"
    settings, _ = resolve(Settings, ROOT, edits=[files])
    for name, digest in released.items():
        assert hashlib.sha256(repr(_parameters(settings, name)).encode()).hexdigest()[:12] == digest
