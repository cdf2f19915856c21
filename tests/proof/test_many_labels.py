"""`test` and `compare`, where a row may have many labels or none."""

import json
import zlib
from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import f1_score

from obverse import ObverseError, load_scorer
from obverse.evaluation.served_scorer import read_answers
from obverse.io.inputs import Inputs
from obverse.io.pairs import Pairs
from obverse.io.production import Production
from obverse.io.questions import LabelSet
from obverse.model.trained import Model
from obverse.pipeline.files.production import production_gain
from obverse.proof.accuracy import beats_chance
from obverse.proof.answers import Answers
from obverse.proof.gate import answers_of, compare
from obverse.proof.held_out import held_out_objections
from obverse.proof.options import Expectations
from obverse.records import Pair
from obverse.spec import TrainSpec
from obverse.workflow.testing import check_behaviour
from tests import many_labels as many
from tests.many_labels import LABELS, SIGNATURE

ROWS = many.rows()


def compared(old, new, rows=ROWS):
    return compare(
        *answers_of([old, new], [rows]), [rows], Expectations(), TrainSpec(), TrainSpec()
    )


def test_the_command_names_the_label_that_a_phrase_moves(cli, tmp_path):
    file = many.file_of(tmp_path / "rows.csv", many.rows(200, signed=["t3"]))
    flags = [file, "--multi-label", "--ignore", SIGNATURE, "--rows", 80]
    assert cli("test", "tests.many_labels:fair", *flags).code == 0
    done = cli("test", "tests.many_labels:leaning", *flags, "--json")
    test = json.loads(done.out)["tests"][0]
    assert (done.code, test["labels"]) == (1, {"t3": test["failures"]})
    assert "for the label 't3'" in test["reason"]
    assert "-> (no label)" in cli("test", "tests.many_labels:leaning", *flags).out


def test_a_phrase_that_one_rare_label_needs_fails_though_the_rest_dilute_it():
    rows = many.rows(600, LABELS, signed=["t69"])
    model = many.scorer(LABELS, extra=lambda text, y: -9 * (y == "t69" and SIGNATURE not in text))
    spec = TrainSpec(ignore=[SIGNATURE])
    found = check_behaviour(model, Inputs(rows), spec, Expectations(rows=80), built_in=False)
    assert (found.result, list(found.tests[0].labels)) == ("failed", ["t69"])


def test_the_close_calls_of_many_labels_do_not_add_up():
    def flickering(text, label):
        return 9 * (SIGNATURE in text and zlib.crc32(f"{label}{text}".encode()) % 100 == 0)

    model, spec = many.scorer(extra=flickering), TrainSpec(ignore=[SIGNATURE])
    found = check_behaviour(model, Inputs(ROWS), spec, Expectations(rows=200), built_in=False)
    assert found.passed
    assert sum(found.tests[0].labels.values()) > 0.2 * found.tests[0].cases


def test_a_pair_is_judged_on_the_labels_that_it_changes():
    model = many.scorer(LABELS[:3], extra=lambda _, label: 9 * (label == "t2"))

    def failures(revised_label):
        pairs = Pairs("p", [Pair(n, f"xt0 w{n}", 1, f"xt1 w{n}", revised_label) for n in range(9)])
        inputs = Inputs(many.rows(20, LABELS[:3]), pairs)
        return check_behaviour(model, inputs, TrainSpec(), Expectations(), False).tests[0].labels

    assert (failures(0b010), failures(0b100)) == ({}, {"t2": 9})


@pytest.mark.parametrize("least", [None, 0.5])
def test_giving_hardly_any_label_is_not_accurate_though_most_rows_have_none(least):
    rows = many.rows(300)
    rows.labels = [labels if at < 30 else LabelSet() for at, labels in enumerate(rows.labels)]
    model = many.scorer(
        extra=lambda text, _: -9 * (text != rows.texts[-1]) + 7 * (text == rows.texts[-1])
    )
    found = check_behaviour(
        model, Inputs(rows), TrainSpec(), Expectations(min_accuracy=least), False
    )
    assert [one.name for one in found.failed] == ["accuracy"]


def test_labels_that_come_together_do_not_let_guessing_beat_chance():
    rng, answers = np.random.default_rng(0), Answers(many.scorer())
    draws = (rng.choice([0, 2**28 - 1], (2, 200), p=[0.7, 0.3]) for _ in range(100))
    assert sum(beats_chance(answers, *draw).passed for draw in draws) <= 3


def test_the_command_refuses_a_model_that_loses_one_label_of_28(cli, tmp_path):
    file, models = many.file_of(tmp_path / "rows.csv", ROWS), "tests.many_labels:"
    flags = ["--multi-label", "--json", "--tolerance", 5, "--markdown", tmp_path / "v.md"]
    done = cli("compare", f"{models}fair", f"{models}without_t5", file, *flags)
    found = json.loads(done.out)
    assert (done.code, found["files"][0]["measure"]) == (1, "micro F1")
    assert ["label 't5'" in reason for reason in found["reasons"]] == [True, True]
    assert found["files"][0]["classes"]["t5"].items() >= {"old": 1, "new": 0}.items()
    assert "| label\\: t5 |" in (tmp_path / "v.md").read_text()


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        (many.scorer(LABELS[1:28]), "lacks the label 't0'"),
        (many.scorer(extra=lambda _, y: 9 * (y == "t7")), "F1 on the label 't7' of rows falls"),
        (many.scorer(extra=lambda *_: -9), "micro F1 on rows falls from 100.0% to 0.0%"),
    ],
)
def test_other_ways_to_lose_a_label_are_refused(new, reason):
    assert reason in " ".join(compared(many.scorer(), new).reasons)


def test_models_that_differ_by_chance_are_accepted_and_their_figures_are_f1s():
    models = [many.scorer(noise=1.5, seed=seed) for seed in range(5)]
    found = [compared(old, new) for old, new in pairwise(models)]
    assert all(one.passed for one in found)
    truth = [[y in labels for y in models[1].labels] for labels in ROWS.labels]
    given, changes = models[1].scores(ROWS.texts) > 0.5, found[0].files[0].as_given
    assert changes.overall.new == pytest.approx(f1_score(truth, given, average="micro"))
    assert [one.new for one in changes.classes] == pytest.approx(
        f1_score(truth, given, average=None)
    )
    covered = [
        one.gain.low < 0 < one.gain.high for each in found for one in each.files[0].as_given.classes
    ]
    assert 0.9 <= np.mean(covered) < 1


def test_a_few_more_wrong_guesses_at_a_weak_label_are_no_sure_loss():
    def guessing(every):
        wrong = {text for text in ROWS.texts[::every] if "xt0" not in text}
        found = [text for text in ROWS.texts if "xt0" in text][:4]
        return many.scorer(extra=lambda t, y: (y == "t0") * (9 if t in (*wrong, *found) else -9))

    found = compared(guessing(600), guessing(45))
    assert found.files[0].as_given.classes[0].gain.value < -0.05
    assert not any("'t0'" in reason for reason in found.reasons)


def test_with_no_test_file_the_held_out_f1_of_each_label_decides():
    def objections(**f1):
        rows, plain = dict.fromkeys("ab", 100), {"a": 0.8, "b": 0.8}
        facts = (
            {"rows": rows, "held_out_accuracy": 0.8, "held_out_f1": plain | f} for f in ({}, f1)
        )
        old, new = (
            Model(["a", "b"], None, None, 1, training=one, multi_label=True) for one in facts
        )
        return list(held_out_objections(old, new, 1, ()))

    assert objections(b=0.72) == []
    assert objections(b=0.5) == ["the held-out F1 of the label 'b' falls from 80.0% to 50.0%"]


def test_a_model_of_one_label_a_row_may_give_way_to_one_of_many():
    def one_label(texts):
        return [{y: p / sum(row.values()) for y, p in row.items()} for row in many.fair(texts)]

    old = load_scorer(one_label)
    assert compared(old, many.scorer()).passed
    assert not compared(many.scorer(), old).passed


@pytest.mark.parametrize(
    ("answer", "given"),
    [
        ({"prediction": "a; b, c", "p_a": 0.2, "p_b, c": 0.3, "p_d": 0.9}, ["a", "b, c"]),
        ({"prediction": "", "p_a": 0.2, "p_b, c": 0.6, "p_d": 0.1}, []),
        (["D", "a"], ["a", "d"]),
        ([], []),
    ],
)
def test_a_served_model_is_judged_by_the_labels_that_it_names(answer, given):
    def served(texts):
        return read_answers([answer] * len(texts), ["a", "b, c", "d"])

    answers = Answers(load_scorer(served, multi_label=True, rename={"d": "d"}))
    assert answers.questions.name(answers.decided(["x"])[0]) == tuple(given)


def test_probabilities_that_do_not_sum_to_1_get_a_message_that_names_the_flag():
    with pytest.raises(ObverseError, match="add --multi-label"):
        load_scorer(many.fair).scores(["x"])


def test_in_production_a_candidate_that_gives_no_label_loses_to_the_champion():
    rows = many.rows(60, LABELS[:3])
    production = Production.of(rows.texts, rows.labels, many.rows(40, LABELS[:3], seed=1))
    old, new = many.scorer(LABELS[:3]), many.scorer(LABELS[:3], extra=lambda *_: -9)
    old.spec = new.spec = TrainSpec()
    gain = production_gain(old, new, production, 0)
    assert (gain.old, gain.new, gain.measure) == (1, 0, "micro F1")
    assert (gain.is_loss(1), production_gain(old, old, production, 0).is_loss(1)) == (True, False)
