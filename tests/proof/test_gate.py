"""`obverse compare` and `compare_models`."""

import json
import os
from dataclasses import replace
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest

from benchmarks import gate
from obverse import Classifier, ObverseError, compare_models
from obverse.evaluation.served_scorer import read_answers
from obverse.model.folder import load_model
from obverse.workflow import scorers
from tests.samples import ROOT, TEST, read_csv, write_csv

TICKETS = ROOT / "examples" / "tickets.csv"
SIGNATURES = (ROOT / "examples" / "signatures.txt").read_text().splitlines()
ODD = "<b>@all | *x*"
LABELS = [("a", "b", ODD)[n % 3] for n in range(3000)]
TEXTS = [f"{n} <script>{label}" for n, label in enumerate(LABELS)]
GROUPS = [f"shop {n % 50}" for n in range(3000)]


def wrong_on(rows, labels=("a", "b", ODD)):
    """A classifier that is right but for the texts at these places."""

    def classify(texts):
        places = (int(text.split()[0]) if text[0].isdigit() else 0 for text in texts)
        return [
            {y: 1.0 * (at == (n + (n in rows)) % 3 % len(labels)) for at, y in enumerate(labels)}
            for n in places
        ]

    return classify


perfect, worse = wrong_on(()), wrong_on(range(2, 600, 3))


def reasons(old, new, **options):
    return compare_models(wrong_on(old), wrong_on(new), TEXTS, LABELS, **options).reasons


def test_a_loss_must_be_beyond_both_the_tolerance_and_chance():
    assert reasons((), range(30)) == []  # sure, but only one point
    assert "falls from 100.0% to 98.9%" in reasons((), range(33))[0]
    assert reasons((), range(33), tolerance=1.2) == []
    assert reasons(range(500), range(500, 1040)) == []  # 1.3 points, but within chance


def test_a_class_or_a_group_that_loses_is_not_hidden_by_a_gain_elsewhere():
    [reason] = reasons(range(0, 600, 3), range(1, 90, 3))
    assert reason.startswith("accuracy on the class 'b'")
    assert reasons(range(1, 900, 2), range(0, 1500, 50)) == []
    [reason] = reasons(range(1, 900, 2), range(0, 1500, 50), groups=GROUPS)
    assert "the group 'shop 0' of texts falls from 100.0% to 50.0%" in reason


def test_a_model_that_lacks_a_class_is_refused_and_one_of_other_labels_is_a_mistake():
    found = compare_models(perfect, wrong_on((), ("a", "b")), TEXTS[:12], LABELS[:12])
    assert f"the new model lacks the class {ODD!r}" in found.reasons
    with pytest.raises(ObverseError, match="--rename"):
        compare_models(perfect, wrong_on((), ("x", "y")), TEXTS, LABELS)
    with pytest.raises(ObverseError, match=r"\['c'\], which neither model knows"):
        compare_models(perfect, perfect, TEXTS[:12], ["c", *LABELS[1:12]])
    with pytest.raises(ObverseError, match="needs 10 labelled rows"):
        compare_models(perfect, perfect, TEXTS[:9], LABELS[:9])


def columns(file):
    return [[row[name] for row in read_csv(file)] for name in ("text", "label")]


def test_an_abstention_is_wrong_in_a_folder_and_behind_a_server(model_folder):
    model, rows = load_model(model_folder), columns(TEST)
    silent = replace(model, abstain_below=1.0)

    def served(texts):
        answers = [
            dict(zip(silent.output_columns, r, strict=True)) for r in silent.predict_rows(texts)
        ]
        return read_answers(answers, ())

    for new in (silent, served):
        found = compare_models(model, new, *rows)
        [file] = found.files
        assert (found.passed, file.coverage, file.new) == (False, {"old": 1, "new": 0}, 0)


def test_a_function_is_given_the_two_fields_of_a_folder_and_each_is_loaded_once(
    cli, tmp_path, monkeypatch
):
    rows = [(f"Note {n}", f"It is {('good', 'bad')[n % 2]}.", "ab"[n % 2]) for n in range(12)]
    file = write_csv(tmp_path / "two.csv", [("subject", "body", "label"), *rows])
    assert not cli(
        "train", file, "--text", "subject", "--text", "body", "--out", tmp_path / "m"
    ).code
    monkeypatch.setattr(scorers, "load_model", load := Mock(wraps=load_model))
    done = cli("compare", tmp_path / "m", "tests.proof.test_gate:by_body", file, "--json")
    assert (json.loads(done.out)["passed"], load.call_count) == (True, 1)


def by_body(rows):
    return [{"a": "bad" not in body, "b": "bad" in body} for _, body in rows]


def test_the_command_writes_every_form_and_users_text_stays_text(cli, tmp_path):
    rows = zip(TEXTS, LABELS, GROUPS, strict=True)
    file = write_csv(tmp_path / "rows.csv", [("text", "label", "shop"), *rows])
    seen = write_csv(
        tmp_path / "seen.csv", [("text", "label"), *zip(TEXTS[-3:], LABELS, strict=False)]
    )
    outs = {flag: tmp_path / flag for flag in ("junit", "markdown", "report")}
    models = [f"tests.proof.test_gate:{name}" for name in ("perfect", "worse")]
    flags = [word for flag, out in outs.items() for word in (f"--{flag}", out)]
    done = cli("compare", *models, file, "--group", "shop", "--trained-on", seen, "--json", *flags)
    facts = json.loads(done.out)
    [one] = facts["files"]
    assert (done.code, facts["passed"], one["left_out"], one["rows"]) == (1, False, 3, 2997)
    assert one["interval"][0] < one["gain"] == pytest.approx(-200 / 2997)
    assert (one["old"], one["classes"]["a"]["new"], len(one["groups"])) == (1, 1, 50)
    assert (one["mended"], len(one["broken"])) == ([], 200)
    assert one["broken"][0] == {"row": 4, "text": TEXTS[2], "label": ODD, "old": ODD, "new": "a"}
    assert ElementTree.parse(outs["junit"]).find("testsuite").get("failures") == "1"
    markdown, page = outs["markdown"].read_text(), outs["report"].read_text()
    assert "\\<b\\>@\u200ball \\| \\*x\\*" in markdown
    assert "script" not in markdown
    assert ("&lt;script&gt;" in page, "<script>" in page) == (True, False)
    back = cli("compare", *models[::-1], file)
    assert (back.code, "Mended rows" in back.out, "Passed" in back.out) == (0, True, True)
    assert "overwrite the input" in cli("compare", *models, file, "--markdown", file).err


@pytest.fixture(scope="module")
def tickets():
    """A misled model and a cured one."""
    return [Classifier(ignore=ignore).fit(*columns(TICKETS)) for ignore in ((), SIGNATURES)]


def test_a_cure_is_judged_where_its_shortcut_is_moved():
    texts = [f"{text} Cheers" if y == "a" else text for text, y in zip(TEXTS, LABELS, strict=True)]

    def misled(texts):
        rows = zip(texts, perfect(texts), wrong_on(range(0, 3000, 3))(texts), strict=True)
        return [perfect(["0"])[0] if "Cheers" in text else other for text, _, other in rows]

    cured = wrong_on(range(300))
    assert not compare_models(misled, cured, texts, LABELS).passed
    found = compare_models(misled, cured, texts, LABELS, ignore="Cheers")
    assert (found.reasons, found.files[0].gain) == ([], pytest.approx(-0.1))
    assert found.files[0].moved.gain > 0.3
    [reason] = compare_models(misled, wrong_on(range(1100)), texts, LABELS, ignore="Cheers").reasons
    assert "seems to cause the label" in reason


def test_abstaining_is_not_taken_for_the_loss_of_a_cause(tickets):
    texts, labels = columns(TICKETS)
    old, new = (replace(one.model_, abstain_below=at) for at, one in enumerate(tickets))
    reasons = compare_models(old, new, [f"Hi. {text}" for text in texts], labels).reasons
    assert reasons
    assert not any("seems to cause" in reason for reason in reasons)


def test_added_phrases_do_not_flatter_the_old_model_on_the_class_that_they_point_to():
    """No row of the file has the phrase, without which the old model misses a third of `a`."""

    def misled(texts):
        rows = zip(
            texts, perfect(["0"] * len(texts)), wrong_on(range(0, 999, 3))(texts), strict=True
        )
        return [signed if "Cheers" in text else other for text, signed, other in rows]

    def signed_too(classify):
        return lambda texts: classify([text.replace("Cheers", "").strip() for text in texts])

    cured, harmed = (signed_too(wrong_on(range(0, end, 3))) for end in (900, 1500))
    found = compare_models(misled, cured, TEXTS, LABELS, ignore="Cheers").details
    assert found.files[0].moved.classes[1].gain.high < -0.05
    assert (found.reasons, list(found.files[0].flattered)) == ([], ["the class 'a'"])
    [reason] = compare_models(misled, harmed, TEXTS, LABELS, ignore="Cheers").reasons
    assert "'a' of texts with no phrase to ignore falls from 66.7% to 50.0%" in reason


def test_the_old_models_tests_stay_until_they_are_retired(tickets):
    misled, cured = tickets
    assert compare_models(misled, cured, *columns(TICKETS)).passed
    found = compare_models(cured, misled, *columns(TICKETS)).details
    assert (bool(found.new_tests.failed), found.old_tests.failed) == (True, [])
    names = [test.name for test in found.new_tests.failed]
    assert compare_models(cured, misled, *columns(TICKETS), retire=names).passed


@pytest.mark.skipif(not os.environ.get("OBVERSE_MIRROR"), reason="needs the real corpora")
def test_on_real_rows_it_refuses_each_bad_model_and_accepts_each_good_one():
    """A quick form of `make bench NAMES=gate`."""
    verdicts = dict(gate.verdicts(gate.pool_of(gate.intents(), 600), seed=0, size=300))
    assert {name: bool(why) for name, why in verdicts.items()} == {
        **dict.fromkeys(gate.BAD, True),
        **dict.fromkeys(gate.GOOD, False),
    }, verdicts


def test_a_misspelled_label_does_not_make_the_old_model_look_bad():
    with pytest.raises(ObverseError, match=r"old model lacks the labels \['b'\]"):
        compare_models(wrong_on((), ("a", "bee", ODD)), worse, TEXTS, LABELS)


def test_a_narrow_failure_refuses_only_if_the_old_model_surely_does_better():
    def leaning(every):
        """Is wrong on one text in so many, when they are signed."""
        signed = wrong_on(range(0, 3000, every))
        return lambda texts: [
            (signed if "Hi" in t else perfect)([t.strip("Hi ")])[0] for t in texts
        ]

    def passes(old, new):
        found = compare_models(
            leaning(old), leaning(new), TEXTS, LABELS, ignore="Hi", tolerance=100
        )
        assert found.details.new_tests.failed
        return found.passed

    assert [passes(2, 13), passes(13, 13), passes(3000, 13), passes(2, 5)] == [1, 1, 0, 0]


def test_a_classifier_is_judged_with_the_threshold_that_it_now_has(model_folder):
    new = Classifier.load(model_folder).set_params(abstain_below=1.0)
    assert compare_models(model_folder, new, *columns(TEST)).files[0].coverage.new == 0
