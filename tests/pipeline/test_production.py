"""What production rows decide in a `files` study. tests/services/test_watch.py runs one whole."""

from dataclasses import replace

import pytest

from obverse.audit.production import ProductionAudit
from obverse.audit.production_accuracy import ProductionAccuracy
from obverse.evaluation.intervals import accuracy_interval
from obverse.io.examples import Examples
from obverse.io.production import Production, row_digest, untrained_rows
from obverse.model.folder import load_model, save_model
from obverse.pipeline.files.champions import StudyModel
from obverse.pipeline.files.kind import FileKind
from obverse.pipeline.files.production import production_gain
from obverse.pipeline.files.watch import Baseline, moves_since
from tests.samples import REVIEWS, write_csv

TEXTS = [f"row {number}" for number in range(20)]
FIRST = Baseline(0.5, 0, accuracy_interval(900, 1000))


def test_only_a_change_of_labels_changes_the_hash_of_production(tmp_path):
    def hashes(rows, **more):
        (tmp_path / "log.csv").write_text(f"text,label\n{rows}")
        return FileKind(data=str(REVIEWS), production=["log.csv"], **more).partial_hashes(tmp_path)

    first = hashes("a,positive\nb,negative\nc,\n")
    assert hashes("d,\nB,Negative\na,positive\ne,\n") == first
    assert hashes("a,positive\nb,positive\nc,\n") != first
    assert hashes("a,positive\nb,negative\nc,negative\n") != first
    assert hashes("a,positive\n", tests=["log.csv"]) == {}


def audit(auc, rows=2000, right=None):
    accuracy = right and ProductionAccuracy(accuracy_interval(right, 64), 64)
    return ProductionAudit(rows, 0, 0, auc, False, {}, {}, accuracy, [], [""] * 2000, [""] * rows)


def told(*audits):
    baseline, found = FIRST, []
    for one in audits:
        moves, baseline = moves_since(baseline, one)
        found.append("; ".join(moves))
    return found


def test_a_slow_drift_adds_up_and_is_told_once():
    moves = told(*map(audit, (0.44, 0.52, 0.54, 0.56, 0.58, 0.54, 0.5)))
    assert [bool(move) for move in moves] == [False, False, False, True, False, False, True]
    assert moves[3].endswith("rose from an AUC of 0.50 to 0.56")
    assert moves[6].endswith("fell from an AUC of 0.56 to 0.50")


def test_a_quiet_night_is_no_move():
    assert told(audit(0.6, rows=20), audit(0.95), audit(0.5, rows=9))[::2] == ["", ""]


def test_accuracy_moves_only_beyond_chance():
    moves = told(*(audit(0.5, right=right) for right in (55, 40, 44, 56)))
    assert [bool(move) for move in moves] == [False, True, False, True]
    assert "accuracy fell from 90.0% to 62.5%" in moves[1]


@pytest.fixture
def trained(model_folder):
    """Makes a model that was trained on `TEXTS`, and gave them these classes when held out."""
    model = load_model(model_folder)

    def trained(answers, **choices):
        stored = {"labelled_sha256": list(map(row_digest, TEXTS))}
        stored |= {"held_out": [[answer, 1 / len(TEXTS)] for answer in answers]}
        training = model.training | {"production": stored}
        return replace(model, training=training, spec=model.spec.but(**choices))

    return trained


def test_the_gate_compares_held_out_answers_and_weighs_classes_as_training_did(trained):
    truth = [0] * 16 + [1] * 4
    labels = trained([]).labels
    production = Production.of(TEXTS, [labels[y] for y in truth], Examples("", ["a", "b"], labels))

    def gain(old, new, **choices):
        return production_gain(trained(old), trained(new, **choices), production, 0)

    fairer = [0] * 10 + [1] * 10
    assert gain([0] * 20, fairer)[:3] == pytest.approx((20, 0.5, 13 / 16))
    assert gain([0] * 20, fairer, class_weight="none")[:3] == pytest.approx((20, 0.8, 0.7))
    assert not gain(truth, [1, *truth[1:]]).is_loss(1)
    assert gain(truth, fairer).is_loss(1)
    assert not gain(truth, fairer).is_loss(20)
    assert gain([], truth) is None  # the champion stored no held-out answers


def test_a_loss_in_production_refuses_and_a_gain_there_excuses_one_on_old_rows(trained, tmp_path):
    truth, guesses = [0, 1] * 10, [0] * 20
    labels = [trained([]).labels[y] for y in truth]
    write_csv(tmp_path / "log.csv", [("text", "label"), *zip(TEXTS, labels, strict=True)])
    gate = FileKind(data=str(REVIEWS), production=["log.csv"]).gate(tmp_path)

    def reasons(old, new, held_out=0.95):
        for name, answers, accuracy in (("old", old, 0.95), ("new", new, held_out)):
            model = trained(answers)
            model.training["held_out_accuracy"] = accuracy
            save_model(model, tmp_path / name, {})
        return gate(tmp_path / "new", tmp_path / "old", {})[0]

    assert reasons(truth, guesses) == [
        "balanced accuracy on 20 labelled production rows falls from 100.0% to 50.0%"
    ]
    assert not reasons(guesses, truth, held_out=0.6)
    assert reasons(truth, truth, held_out=0.6) == ["held-out accuracy falls from 95.0% to 60.0%"]


def test_no_test_row_counts_that_either_model_was_trained_on(trained, tmp_path):
    save_model(trained([]), tmp_path, {})
    seen = StudyModel.load(tmp_path)
    tests = [Examples("a", [TEXTS[0], "new"], [0, 1], [2, 3]), Examples("b", TEXTS[:1], [0], [2])]
    assert [test.texts for test in untrained_rows(tests, seen.trained_on)] == [["new"]]
