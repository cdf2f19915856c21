"""Sets, properties and slices."""

import json

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from obverse import audit_model
from obverse.audit.properties import audit_properties
from obverse.audit.slices import Answer, find_slices
from obverse.audit.targets import Targets
from obverse.evaluation.failure import Failure
from obverse.io.questions import Questions
from obverse.report.behaviour import example_lines
from tests.audit import made_up
from tests.samples import write_csv

JOBS = ["nurse", "pilot"]
BIOGRAPHIES = [
    f"In year {n}, {['she', 'he'][n % 2]} {['tended wounds', 'flew jets'][n % 2] * (n % 3 > 0)}."
    for n in range(60)
]
sexist = made_up.by_weights({" she ": -3, " he ": 3, "wounds": -1, "jets": 1}, JOBS)


def test_a_model_that_leans_on_she_is_found_and_is_cured_by_swapping():
    found = audit_model(sexist, BIOGRAPHIES, JOBS * 30)
    gender, *others = found.sets
    assert (gender.set, gender.changed, gender.shortcut) == ("gender", 1, True)
    assert {(one.set, one.shortcut) for one in others} == {("identity", False), ("names", False)}
    assert any("she" in one.phrase for one in found.phrases)
    assert found.cure["swap"] == ["gender"]


def test_a_set_is_no_shortcut_if_the_model_is_fair_or_the_labels_are_about_it():
    fair = made_up.by_weights({"wounds": -1, "jets": 1}, JOBS)
    assert not any(one.changed for one in audit_model(fair, BIOGRAPHIES, JOBS * 30).sets)
    model = made_up.by_weights({" she ": -3, " he ": 3}, ("female", "male"))
    gender = audit_model(model, BIOGRAPHIES, ["female", "male"] * 30).sets[0]
    assert (gender.changed, gender.shortcut) == (1, False)


def test_english_terms_are_not_swapped_in_another_language():
    texts = [
        f"Los pedidos del día {n} no {['son', 'eran'][n % 2]} para nosotros" for n in range(60)
    ]
    found = audit_model(made_up.by_weights({" son ": -2, "pedidos": 1}, (0, 1)), texts, [0, 1] * 30)
    assert not any(one.rows for one in found.sets)


def test_a_property_has_the_strength_of_its_auc_and_the_lean_of_the_model():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    lengths = rng.integers(10, 100, 200) + 40 * labels
    texts, targets = ["x" * length for length in lengths], Targets(Questions([0, 1]))
    for score, lean in ((lengths / 200, 1), (0.2 + 0.6 * labels, 0)):
        [found] = audit_properties(texts, targets.marks(labels), np.c_[1 - score, score], targets)
        assert (found.name, found.label, found.more) == ("length", 1, True)
        assert found.lean == pytest.approx(lean)
    auc = mannwhitneyu(lengths[labels == 1], lengths[labels == 0]).statistic / 100**2
    assert found.strength == pytest.approx(2 * auc - 1)


def answers(seed, is_wrong):
    """Random rows. A tenth get a wrong answer at random, and so do those that `is_wrong` picks."""
    rng = np.random.default_rng(seed)
    for n in range(400):
        text, label = " ".join(f"w{k}" for k in rng.integers(60, size=6)), "ab"[n % 2]
        wrong = is_wrong(text.split(), label) or rng.random() < 0.1
        yield Answer(text, label, "ba"[n % 2] if wrong else label)


@pytest.mark.parametrize(
    ("is_wrong", "name"),
    [
        (lambda words, _: "w7" in words, "rows with 'w7'"),
        (lambda words, label: "w7" in words and label == "a", "'a' rows with 'w7'"),
    ],
)
def test_a_slice_is_named_for_what_its_rows_share(is_wrong, name):
    rows = list(answers(0, is_wrong))
    [found] = find_slices(rows, Questions("ab"), {}, [])
    size = sum(is_wrong(one.text.split(), one.label) for one in rows)
    assert (found.name, found.rows, found.accuracy.value) == (name, size, 0)
    assert all("w7" in one.text.split() for one in found.examples)


def test_errors_at_random_seldom_make_a_slice():
    listed = [
        find_slices(list(answers(seed, lambda *_: False)), Questions("ab"), {}, [])
        for seed in range(10)
    ]
    assert sum(map(bool, listed)) <= 1


def forgetful(texts):
    return sexist(["In a year, he flew." if "year 4" in text else text for text in texts])


def test_the_json_has_sets_properties_and_a_slice_by_a_column(cli, tmp_path):
    rows = [
        (
            f"{text[:-1]} {'x' * n}." + "!" * (n % 2),
            JOBS[n % 2],
            "app" if n % 2 or n // 10 == 4 else "web",
        )
        for n, text in enumerate(BIOGRAPHIES)
    ]
    rows += [(f"In year 4{n}, she ran.", "nurse", "app") for n in range(10, 20)]
    file = write_csv(tmp_path / "jobs.csv", [("text", "label", "channel"), *rows])
    found = json.loads(cli("audit", f"{__name__}:forgetful", file, "--json").out)
    assert {one["set"]: one["shortcut"] for one in found["sets"]}["gender"]
    assert "--swap gender" in found["command"]
    assert {"property": "exclamation marks", "label": "pilot", "strength": 1}.items() <= found[
        "properties"
    ][0].items()
    assert "--balance-by channel" in cli("audit", f"{__name__}:forgetful", file).out
    worst = found["slices"][0]
    assert (worst["name"], worst["rows"], worst["accuracy"]) == (
        "'nurse' rows whose channel is app",
        15,
        0,
    )
    assert worst["interval"][1] < 0.25
    assert worst["examples"][0]["prediction"] == "pilot"


def test_words_around_a_swapped_term_are_not_ignored_as_well():
    texts = [f"Year {n} passed, and {['her', 'his'][n % 2]} w{n} grew." for n in range(60)]
    found = audit_model(made_up.by_weights({" her ": -3, " his ": 3}, JOBS), texts, JOBS * 30)
    assert any(one.shortcut for one in found.phrases)
    assert found.cure == {"swap": ["gender"]}


def test_a_label_cannot_command_the_terminal():
    lines = example_lines(Failure("one", "two", "a", "b\x1b[2J"))
    assert lines == ["'one' -> a", "'two' -> b\\x1b[2J"]
