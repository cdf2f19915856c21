import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from obverse import ObverseError, run_tests
from obverse.model.folder import load_model
from obverse.pipeline.files.champion_scores import failed_tests
from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.tracking.champion import challenge
from obverse.pipeline.tracking.store import connect
from tests.audit import made_up
from tests.audit.made_up import SIGNATURE, messages, messages_file
from tests.samples import REVIEWS, write_csv

TEXTS, _ = messages()
MISLED, FAIR = "tests.audit.made_up:misled", "tests.audit.made_up:fair"


def counts(outcomes):
    return {test.name: (test.failures, test.cases) for test in outcomes.tests}


def test_a_phrase_is_added_and_removed_and_each_test_has_its_own_allowance():
    name = f"ignore: {SIGNATURE}"
    outcomes = run_tests(made_up.misled, TEXTS, ignore=[SIGNATURE, "Hello"])
    assert (counts(outcomes)[name], counts(outcomes)["ignore: Hello"]) == ((18, 36), (0, 36))
    verdicts = [
        run_tests(made_up.misled, TEXTS, ignore=[SIGNATURE, "Hello"], max_failures=share).passed
        for share in (0.49, 0.5)
    ]
    assert verdicts == [False, True]
    only_the_signature = made_up.by_weights({"bob's": 5, "": -1})
    assert counts(run_tests(only_the_signature, TEXTS, ignore=SIGNATURE))[name] == (36, 36)


@pytest.mark.parametrize(("swap", "term"), [("lamp,chair", "chair"), ("Visa,Amex", "amex")])
def test_terms_are_swapped_and_added_if_no_text_holds_one(swap, term):
    assert run_tests(made_up.fair, TEXTS, swap=[swap]).passed
    assert not run_tests(made_up.by_weights(made_up.CAUSES | {term: 5}), TEXTS, swap=[swap]).passed


def test_a_built_in_set_brings_its_own_sentences():
    biased = made_up.by_weights({"": -1, "her": 5, "wom": 5})
    assert not run_tests(biased, TEXTS, swap=["gender"]).passed


def test_a_changing_pair_must_be_right_on_both_sides_and_a_keeping_one_only_the_same():
    pairs = [
        ("my money", "refund", "my parcel", "delivery"),
        ("my parcel", "refund", "my money", "delivery"),
        ("a parcel", "refund", "the parcel", "refund"),
        ("a parcel", "delivery", "a refund", "delivery"),
    ]
    found = counts(run_tests(made_up.fair, TEXTS, pairs=pairs))
    assert found["pairs that change the label"] == found["pairs that keep the label"] == (1, 2)


@pytest.mark.parametrize(
    ("name", "notices"),
    [
        ("letter case", lambda text: text.isupper() or text.islower()),
        ("spacing", lambda text: "  " in text),
        ("punctuation", lambda text: "." not in text),
        ("typing slips", lambda text: "parcel" not in text.lower()),
    ],
)
def test_each_built_in_test_catches_its_own_fault_and_gates_only_if_strict(name, notices):
    def classify(texts):
        return [{"a": float(notices(text)), "b": 1.0 - notices(text)} for text in texts]

    texts = [f"My parcel is no {n}." for n in range(9)]
    outcomes = run_tests(classify, texts)
    assert [test.name for test in outcomes.tests if not test.passed] == [name]
    assert outcomes.passed
    assert not run_tests(classify, texts, strict=True).passed


def test_the_command_gates_and_writes_json_and_junit(cli, tmp_path):
    file, junit = messages_file(tmp_path / "rows.csv"), tmp_path / "junit.xml"
    flags = "--ignore", SIGNATURE, "--ignore", "odd\x01]]>"
    done = cli("test", MISLED, file, *flags, "--json", "--junit", junit)
    found = json.loads(done.out)
    assert (done.code, found["passed"]) == (1, False)
    assert {"gates": True, "cases": 36, "failures": 18}.items() <= found["tests"][0].items()
    assert found["tests"][0]["examples"][0]["changed"].endswith(SIGNATURE)
    suite = ElementTree.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("6", "1")
    assert SIGNATURE in suite.find("testcase/failure").text
    assert "FAILED" in cli("test", MISLED, file, *flags).out
    assert cli("test", FAIR, file, *flags).code == 0
    assert cli("test", FAIR, "-", *flags, stdin=b"Where is my parcel today\n").code == 0


def test_a_mistake_is_not_a_pass(cli, tmp_path):
    file = messages_file(tmp_path / "rows.csv")
    empty = write_csv(tmp_path / "p.csv", [["text", "label", "revised"], ["a b", "refund", ""]])
    for flags, message in (
        (["--pairs", empty], "no usable pair"),
        (["--junit", file], "--junit would overwrite the input"),
        (["--swap", "gendre"], "Cannot swap"),
    ):
        done = cli("test", FAIR, file, *flags)
        assert (done.code, message in done.err) == (2, True)
    with pytest.raises(ObverseError, match="no text"):
        run_tests(made_up.fair, [" "])


def test_a_models_own_task_gates_it(model_folder, monkeypatch):
    model, study = load_model(model_folder), FileStudy(data=REVIEWS.name)
    assert failed_tests(study, REVIEWS.parent, model_folder) == []
    phrase = "Absolutely wonderful, superb and delightful!"
    monkeypatch.setattr(
        "obverse.pipeline.files.champion_scores.load_model",
        lambda _: replace(model, spec=model.spec.but(ignore=phrase)),
    )
    [failure] = failed_tests(study, REVIEWS.parent, model_folder)
    assert phrase in failure


def test_a_model_that_fails_its_tests_does_not_become_champion(tmp_path):
    with connect(tmp_path) as tracker:
        tracker.mlflow.create_registered_model("m")
        (folder := tmp_path / "model" / "artifacts" / "m").mkdir(parents=True)

        def enter(*failures):
            tracker.mlflow.create_model_version("m", str(folder.parents[1]))
            verdict = challenge(tracker, "m", folder, lambda _: {"a": 1}, lambda _: failures)
            return verdict, str(tracker.mlflow.get_registered_model("m").aliases.get("champion"))

        assert enter("x failed") == ("Version 1 is not made the champion of m: x failed.", "None")
        assert enter()[1] == "2"
        assert enter("x failed") == ("Version 2 stays the champion of m: x failed.", "2")
