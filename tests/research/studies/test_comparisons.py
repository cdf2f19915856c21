"""The `compare` stage on a user's files, with our methods and with methods from outside."""

import json
import sys

import polars as pl
import pytest

from obverse.errors import ObverseError
from obverse.io.inputs import Inputs
from obverse.model.scoring import score
from obverse.model.session import Session
from obverse.pipeline.outside_code import method_hash
from obverse.pipeline.settings import read_yaml
from obverse.pipeline.workspace import resolve
from obverse.research.kinds import Settings
from obverse.research.studies.comparisons.compare import Kept, compare
from obverse.research.studies.comparisons.files import Files
from obverse.research.studies.comparisons.suite import Choice, parse_method
from obverse.spec import DEFAULT_ENCODER, TrainSpec
from tests.samples import PAIRS, REVIEWS, SMALL_ENCODER, TEST, read_csv, write_csv
from tests.tagged import write_tickets
from tests.three_classes import study, write_files

MINE = """
from obverse.offsets.direction import Direction

CALLS = []

class Same:
    def fit_resample(self, vectors, labels, pairs):
        CALLS.append(("Same", len(pairs.label)))
        kept = vectors.copy()
        vectors[:] = 0  # the other methods must not see this
        return kept, labels

class Ours(Direction):
    def fit_resample(self, vectors, labels, pairs):
        CALLS.append(("Ours", self.seed))
        return super().fit_resample(vectors, labels, pairs)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(MINE)
    yield write_files(tmp_path)
    sys.modules.pop("mine", None)


def run(project, **changes):
    """Run the stage as a new process would, and return its runs."""
    sys.modules.pop("mine", None)
    one = study(**changes)
    hashes = {name: method_hash(name, project, one.outside_methods) for name in one.outside_methods}
    kept = Kept(project / "kept", "", hashes)
    compare(one, project, project / "downloads", kept, project / "out", "cpu", "float32")
    return pl.read_parquet(project / "out" / "runs.parquet")


def values(runs, method):
    return runs.filter(method=method)["seed", "metric", "value"].rows()


def calls():
    return sys.modules["mine"].CALLS


def test_a_run_scores_what_train_would_give_on_the_drawn_pairs(project):
    runs = run(project, k=[3, 6], group="topic")
    arms = runs.group_by("method", "k", maintain_order=True).len().rows()
    assert arms == [("original", 0, 6), ("recommended", 3, 6), ("recommended", 6, 6)]
    files = Files(study(group="topic"), project)
    setup, [test] = files(1, 6).setups[""], files.inputs.tests
    options = TrainSpec(encoder=SMALL_ENCODER, seed=1, device="cpu", precision="float32")
    test.groups = [row["topic"] for row in read_csv(project / "test.csv")]
    scores = score(Session(Inputs(setup.training, setup.pairs), options, print).model(), test)
    measured = dict(runs.filter(method="recommended", k=6, seed=1)["metric", "value"].rows())
    assert measured == {
        name: 100 * scores[name] for name in ("accuracy", "macro_f1", "worst_group")
    }


def test_seeds_draw_different_pairs_evenly_from_the_revised_rows(project):
    files = Files(study(), project)
    revised = {(row["text"], row["revised"]) for row in read_csv(project / "train.csv")}
    first, second = (files(seed, 6).setups[""].pairs.usable for seed in (0, 1))
    assert {(pair.text, pair.revised) for pair in first + second} <= revised
    assert sorted(pair.label for pair in first) == [0, 0, 1, 1, 2, 2]
    assert {pair.text for pair in first} != {pair.text for pair in second}
    assert "which k of the 12 pairs" in files.seeds_vary
    assert "every seed has the same pairs" in Files(study(k=[12]), project).seeds_vary


def test_each_test_file_has_its_metrics_however_it_spells_the_labels(project):
    rows = [(row["text"], row["label"].upper()) for row in read_csv(project / "test.csv")]
    write_csv(project / "in capitals.csv", [("text", "label"), *rows])
    runs = run(project, tests=["test.csv", "in capitals.csv"], methods=["original"], seeds=1)
    metrics = dict(runs["metric", "value"].rows())
    assert metrics["test_accuracy"] == metrics["in_capitals_accuracy"] > 0


def test_an_outside_method_is_trained_as_ours_are(project):
    runs = run(project, methods=["mine:Same", "original", "mine:Ours", "direction"])
    assert values(runs, "mine:Same") == values(runs, "original")
    assert values(runs, "mine:Ours") == values(runs, "direction") != values(runs, "original")
    assert calls() == [("Same", 6), ("Ours", 0), ("Same", 6), ("Ours", 1)]


def test_an_edit_reruns_that_method_and_no_other(project, monkeypatch):
    methods = ["recommended", "mine:Same", "mine:Ours"]
    before = run(project, methods=methods, seeds=1)
    (project / "mine.py").write_text(MINE.replace('("Ours", self', '("Edited", self'))
    monkeypatch.setattr(Session, "setting", lambda *_: pytest.fail("recommended ran again"))
    assert run(project, methods=methods, seeds=1).equals(before)
    assert calls() == [("Edited", 0)]


def test_a_failing_method_shows_its_traceback_and_the_others_are_kept(project):
    broken = "\nclass Bad:\n    def fit_resample(self, *_):\n        return 1 / 0\n"
    (project / "mine.py").write_text(MINE + broken)
    with pytest.raises(ObverseError, match="The method mine:Bad failed") as caught:
        run(project, methods=["mine:Bad", "mine:Same"])
    *_, place, line, _, error = lines = str(caught.value).splitlines()
    assert ("mine.py" in place, line.strip()) == (True, "return 1 / 0")
    assert error == "ZeroDivisionError: division by zero"
    assert sum("File " in line for line in lines) == 1
    assert (len(calls()), (project / "out").exists()) == (2, False)
    (project / "mine.py").write_text(MINE + broken.replace("1 / 0", "_[0], _[1]"))
    run(project, methods=["mine:Bad", "mine:Same"])
    assert calls() == []


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return None", "must return two arrays"),
        ("return x[1:], y", r"shapes \(44, 384\) and \(45,\)"),
        ("return x * float('nan'), y", "NaN"),
        ("return x, y + 1", "indices 0 to 2"),
        ("return x, y * 0", "two classes or more"),
        ("self.c = 'high'; return x, y", "must be a number above 0"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return (", "SyntaxError"),
        ("pass\ndel Bad", "no class 'Bad'"),
    ],
)
def test_a_wrong_method_is_named_with_its_fault(project, body, message):
    (project / "mine.py").write_text(f"class Bad:\n  def fit_resample(self, x, y, _):\n    {body}")
    with pytest.raises(ObverseError, match=message):
        run(project, methods=["mine:Bad"], seeds=1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": ["mean_offset"]}, "'mean_offset' needs two classes, and the data has 3"),
        ({"methods": ["direction"], "pairs": None}, "'direction' needs pairs"),
        ({"k": [6, 13]}, "k = 13 needs as many pairs, and train.csv has 12"),
        ({"group": "colour"}, "colour"),
    ],
)
def test_what_cannot_work_is_refused_before_any_encoding(project, changes, message):
    with pytest.raises(ObverseError, match=message):
        run(project, encoder="/no/such/encoder", **changes)


def test_the_two_class_methods_run_on_two_classes(project):
    files = {"data": str(REVIEWS), "pairs": str(PAIRS), "tests": [str(TEST)]}
    runs = run(project, **files, text=None, label=None, methods=["mean_offset"], seeds=1)
    assert runs.filter(metric="accuracy")["value"].item() > 70


def test_methods_are_compared_on_many_labels_a_row(project):
    write_tickets(project / "Ticket.csv", 28), write_tickets(project / "Case.csv", 14)
    pairs = [
        ("Hi.", "[]", "Hi. I cannot log in.", "login"),
        ("A late box", "delivery", "A hat", "[]"),
    ]
    write_csv(project / "pairs.csv", [("text", "label", "revised", "revised_label"), *pairs])
    files = {"data": "Ticket.csv", "tests": ["Case.csv"], "pairs": "pairs.csv", "label": None}
    methods = ["original/words", "recommended/encoder+words"]
    runs = run(
        project, **files, multi_label=True, label_separator="/", methods=methods, k=[2], seeds=1
    )
    assert runs.filter(metric="micro_f1")["variant"].to_list() == ["words", "encoder+words"]
    assert runs.filter(metric="micro_f1")["value"].min() > 80


def test_variants_are_read():
    assert parse_method("never_signed", "intents") == Choice("original", "never_signed")
    assert parse_method("recommended/swap+strength=0.5+both", "abuse") == (
        "recommended",
        "swap",
        0.5,
        "",
        "both",
    )
    assert parse_method("lab.new:Mine/clean", "intents").outside == "lab.new:Mine"


@pytest.fixture
def made(project, cli, monkeypatch):
    monkeypatch.chdir(project)
    files = "--data train.csv --pairs train.csv --test test.csv --text text --label label"
    done = cli("init", ".", *files.split(), "--compare", "--method", "mine:Same")
    assert done.code == 0, done.err
    return project


def test_init_writes_a_project_with_one_comparison(made):
    settings, names = resolve(Settings, made)
    expected = study(
        methods=["original", "added", "recommended", "mine:Same"],
        encoder=DEFAULT_ENCODER,
        k=[12],
        seeds=10,
        baseline="original",
    )
    assert names == ["comparison"]
    assert settings.studies.by_name["comparison"].model_dump() == expected.model_dump()
    stages = list(read_yaml(made / "dvc.yaml")["stages"])
    assert stages == ["preflight", "compare", "evaluate_comparisons", "report", "record"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("methods=[original, recomended]", "'recomended', which is not one of"),
        ("methods=[original, original]", "one method twice"),
        ("methods=[original, 'other:Mine']", "no other.py beside params.yaml"),
        ("methods=[original, added/strength=1]", "variant 'strength=1'"),
        ("baseline=direction", "'direction', which is not in methods"),
        ("suite=abuse", "either data"),
        ("tests=[]", "at least one labelled file"),
        ("k=[4, 4]", "same name"),
        ("seeds=0", "greater than 0"),
    ],
)
def test_a_wrong_setting_is_named(made, edit, message):
    with pytest.raises(ObverseError, match=f"studies.comparisons.comparison.*{message}"):
        resolve(Settings, made, edits=[f"studies.comparisons.comparison.{edit}"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--data", REVIEWS, "--pairs", PAIRS, "--compare"), "--test to score on"),
        (("--data", REVIEWS, "--method", "added"), "needs --compare"),
        (
            ("--data", REVIEWS, "--pairs", PAIRS, "--test", TEST, "--compare", "--method", "x"),
            "'x'",
        ),
    ],
)
def test_init_refuses_an_incomplete_comparison(cli, tmp_path, flags, message):
    done = cli("init", tmp_path / "new", *flags)
    assert (done.code, message in done.err, (tmp_path / "new").exists()) == (2, True, False)


def test_the_fingerprints_follow_the_files_and_the_methods(made):
    from obverse.pipeline.fingerprints import write_fingerprints

    def prints():
        write_fingerprints(resolve(Settings, made)[0], made, out := made / "prints")
        methods = json.loads((out / "methods" / "comparison").read_text())
        return (out / "files" / "comparison").read_text(), methods["mine:Same"]

    first = prints()
    write_files(made, rows=48)
    second = prints()
    (made / "mine.py").write_text(MINE + "\nLIMIT = 1\n")
    third = prints()
    assert first[0] != second[0] == third[0]
    assert first[1] == second[1] != third[1]
