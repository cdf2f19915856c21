import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from obverse import ObverseError, augment_rows, run_tests
from obverse.evaluation.function_scorer import Decided
from obverse.model.folder import load_model
from tests.audit import made_up
from tests.audit.made_up import SIGNATURE, messages, messages_file
from tests.samples import write_csv

TEXTS, LABELS = messages()
MANY = [f"Ticket {n}: {text}" for n in range(12) for text in TEXTS]
MISLED, FAIR = "tests.audit.made_up:misled", "tests.audit.made_up:fair"


def counts(outcomes):
    return {test.name: (test.failures, test.cases) for test in outcomes.tests}


def test_a_phrase_is_added_and_removed_and_each_test_has_its_own_allowance():
    name = f"ignore: {SIGNATURE}"
    outcomes = run_tests(made_up.misled, TEXTS, ignore=[SIGNATURE, "Hello"])
    assert (counts(outcomes)[name], counts(outcomes)["ignore: Hello"]) == ((18, 36), (0, 36))
    verdicts = [
        run_tests(made_up.misled, TEXTS, ignore=[SIGNATURE, "Hello"], max_failures=share).passed
        for share in (0.49, 0.9)
    ]
    assert verdicts == [False, True]
    only_the_signature = made_up.by_weights({"bob's": 5, "": -1})
    assert counts(run_tests(only_the_signature, TEXTS, ignore=SIGNATURE))[name] == (36, 36)


@pytest.mark.parametrize(("swap", "term"), [("lamp,chair", "chair"), ("Visa,Amex", "amex")])
def test_terms_are_swapped_and_added_if_no_text_holds_one(swap, term):
    assert run_tests(made_up.fair, MANY, swap=[swap]).passed
    assert run_tests(made_up.by_weights(made_up.CAUSES | {term: 5}), MANY, swap=[swap]).failed


def test_a_built_in_set_brings_its_own_sentences():
    biased = made_up.by_weights({"": -1, "her": 5, "wom": 5})
    assert run_tests(biased, TEXTS, swap=["gender"]).failed[0].name == "swap: gender"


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
    assert [test.name for test in outcomes.tests if test.result == "failed"] == [name]
    assert not outcomes.failed
    assert [test.name for test in run_tests(classify, texts, strict=True).failed] == [name]


def test_the_command_gates_and_writes_json_and_junit(cli, tmp_path):
    file, junit = messages_file(tmp_path / "rows.csv"), tmp_path / "junit.xml"
    flags = "--ignore", SIGNATURE, "--ignore", "odd\x01]]>"
    done = cli("test", MISLED, file, *flags, "--json", "--junit", junit)
    found = json.loads(done.out)
    assert (done.code, found["passed"]) == (1, False)
    assert {"gates": True, "cases": 36, "failures": 18}.items() <= found["tests"][0].items()
    assert found["tests"][0]["examples"][0]["changed"].endswith(SIGNATURE)
    suite = ElementTree.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("8", "1")
    assert all(float(one.get("time")) >= 0 for one in (suite, *suite.iter("testcase")))
    assert SIGNATURE in suite.find("testcase/failure").text
    assert "FAILED" in cli("test", MISLED, file, *flags).out
    assert cli("test", FAIR, "-", *flags, stdin="\n".join(MANY).encode()).code == 0
    thin = cli("test", FAIR, file, *flags, "--junit", junit)
    assert (thin.code, "has 36 cases, and needs 59" in thin.out) == (2, True)
    assert ElementTree.parse(junit).find("testsuite").get("errors") == "2"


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


def urgent_if(condition):
    return lambda texts: [{"urgent": (p := 1.0 * condition(t)), "normal": 1 - p} for t in texts]


ORDERS = [f"Where is order {n}?" for n in range(600)]
REFUNDS = [f"Refund order {n}. Sent from my phone" for n in range(20)]
LEANING = urgent_if(lambda text: "Refund" in text and "phone" in text)


def test_a_constant_model_fails_with_labels_or_without():
    for labels in (None, LABELS * 12):
        outcomes = run_tests(made_up.by_weights({"": 1}), MANY, labels, ignore="Hi", strict=True)
        assert outcomes.failed[0].name == "answers vary"


def test_a_model_that_always_abstains_fails(model_folder):
    silent = replace(load_model(model_folder), abstain_below=1.0)
    assert "get no answer" in run_tests(silent, TEXTS).failed[0].reason


@pytest.mark.parametrize("seed", range(5))
def test_a_model_must_beat_chance_or_the_accuracy_that_is_asked(seed):
    labels = LABELS * 12
    shuffled = np.random.default_rng(seed).permutation(labels)
    assert run_tests(made_up.fair, MANY, labels).passed
    assert [one.name for one in run_tests(made_up.fair, MANY, shuffled).failed] == ["accuracy"]
    tenth_wrong = [*["delivery"] * 18, *labels[18:36], *["delivery"] * 18, *labels[54:]]
    results = [
        run_tests(made_up.fair, MANY, tenth_wrong, min_accuracy=least).result
        for least in (0.91, 0.92)
    ]
    assert results == ["passed", "failed"]


def test_nothing_passes_for_nothing(cli):
    assert run_tests(made_up.fair, MANY).result == "too little evidence"
    done = cli("test", FAIR, "-", "--json", stdin="\n".join(MANY).encode())
    assert (done.code, json.loads(done.out)["passed"]) == (2, False)
    with pytest.raises(ObverseError, match="needs labels"):
        run_tests(made_up.fair, MANY, min_accuracy=0.5)


def test_a_direction_that_always_fails_is_not_diluted_by_the_other():
    [test] = run_tests(LEANING, ORDERS + REFUNDS, ignore="Sent from my phone").failed
    assert (test.failures, test.cases) == (20, 520)
    assert test.reason == "failed in 20 of 20 cases (removed)"


@pytest.mark.parametrize("labelled", [False, True])
def test_a_rare_class_that_always_fails_is_not_diluted_by_the_others(labelled):
    texts = [f"Where is order {n}?" for n in range(1500)] + [f"Fraud {n}" for n in range(20)]
    model = urgent_if(lambda text: "Fraud" in text and "Cheers" not in text)
    labels = ["normal"] * 1500 + ["urgent"] * 20 if labelled else None
    [test] = run_tests(model, texts, labels, ignore="Cheers").failed
    assert (test.failures, test.cases, "'urgent'" in test.reason) == (20, 500, True)


def test_one_thin_direction_blocks_nothing_and_a_failure_outranks_a_thin_test():
    model = urgent_if(lambda text: "7" in text or ("Refund order 0" in text and "phone" in text))
    assert run_tests(model, ORDERS + REFUNDS[:3], ignore="Sent from my phone").passed
    pairs = [("Order 7", "urgent", "Order 8", "normal")]
    assert run_tests(model, ORDERS, ignore="Hi", pairs=pairs).result == "too little evidence"
    assert run_tests(model, ORDERS, ignore="7", pairs=pairs).result == "failed"


def test_edits_past_the_token_limit_do_not_count(model_folder):
    texts = [
        f"{word} {n}. {'and so on ' * 200}Cheers" for n, word in enumerate(["Great", "Bad"] * 2)
    ]
    truncating = replace(load_model(model_folder), windows=None)
    [test, *_] = run_tests(truncating, texts, ignore="Cheers", rows=2).tests
    assert (test.cases, test.result) == (0, "too little evidence")
    assert "2 edits past where the model truncates" in test.reason


def test_a_misspelled_phrase_is_named_with_the_near_one():
    [note] = run_tests(LEANING, ORDERS + REFUNDS, ignore="Sent form my phone").notes
    assert "'Sent form my phone'. Did you mean 'Sent from my phone'?" in note


@pytest.mark.parametrize("holding", [0, 5])
def test_a_phrase_goes_into_the_field_that_has_it(holding):
    rows = [(f"Order {n}", "Dear team, " * (n < holding) + "It is late.") for n in range(300)]
    model = urgent_if(lambda fields: "Dear team" in fields[1])
    [test, *_] = run_tests(model, rows, ignore="Dear team,").tests
    assert test.result == "failed"
    if holding:
        assert test.failures == test.cases
        copies, _ = augment_rows(rows, ["normal"] * 300, ignore="Dear team,")
        assert not any("Dear" in subject for subject, _ in copies)


def test_answering_a_few_rows_rightly_does_not_beat_chance():
    def shy(texts):
        answers = zip(texts, made_up.fair(texts), strict=True)
        return [one if "Ticket 3:" in text else Decided(one, None) for text, one in answers]

    assert [test.name for test in run_tests(shy, MANY, LABELS * 12).failed] == ["accuracy"]


def test_a_model_that_is_mostly_wrong_fails_on_few_rows_and_on_one_label():
    assert run_tests(made_up.fair, TEXTS, LABELS[::-1]).result == "failed"
    mostly_refunds = [text for text in MANY if "money" in text] + TEXTS[-1:]
    assert run_tests(made_up.fair, mostly_refunds, ["delivery"] * 73).result == "failed"
    assert run_tests(made_up.fair, mostly_refunds, ["refund"] * 73).passed


def test_labels_are_found_under_any_name_if_the_model_knows_them(cli, tmp_path):
    for name, labels, code in (("intent", LABELS[::-1], 1), ("category", ["x", "y"] * 18, 0)):
        file = write_csv(
            tmp_path / "rows.csv", [("text", name), *zip(MANY, labels * 12, strict=True)]
        )
        done = cli("test", FAIR, file, "--ignore", "today")
        assert (done.code, "accuracy is not tested" in done.err) == (code, not code)


def test_a_built_in_test_that_fits_no_text_is_not_required():
    texts = [f"{word}{n}。" for n in range(40) for word in ("退款", "包裹")]
    assert run_tests(urgent_if(lambda text: "退" in text), texts, strict=True).passed
