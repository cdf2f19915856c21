import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse.model.calibration import calibrate
from obverse.model.heads import Encoded, candidate_cs, fit_heads
from obverse.model.trained import softmax
from obverse.model.trials import Trial
from obverse.model.validation import Folds, assign_folds, hold_out
from obverse.model.verdict import verdict
from obverse.offsets.direction import Recommended
from obverse.records import Pair
from obverse.research.solver.batched import solve
from obverse.research.studies.offsets import methods
from obverse.research.studies.offsets.scenarios import Scenario
from tests.samples import shortcut_vectors

_, PAIRS, _ = shortcut_vectors(0)


def encoded(vectors, labels, pairs=None):
    pairs = PAIRS.take([]) if pairs is None else pairs
    return Encoded(vectors, labels, 2, pairs, np.ones(len(pairs.label), bool), None)


def overlapping(count, share, seed):
    rng = np.random.default_rng(seed)
    labels = (rng.random(count) < share).astype(int)
    vectors = 0.02 * (rng.standard_normal((count, 24)) + 0.35 * labels[:, None])
    return vectors.astype(np.float32), labels


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=12), st.integers(0, 9))
def test_a_text_its_duplicates_and_its_revisions_share_a_fold(links, seed):
    texts = [f"text {i}" for i in range(20)] + [f" TEXT  {i}" for i in range(5)]
    pairs = [Pair(0, f"text {old}", 0, f"text {new}", 1) for old, new in links]
    folds = assign_folds(texts, np.arange(25) % 2, pairs, seed)
    assert folds.rows[20:].tolist() == folds.rows[:5].tolist()
    fold_of = dict(enumerate(folds.rows[:20]))
    for sides, fold in zip(links, folds.pairs, strict=True):
        assert {fold_of.setdefault(side, fold) for side in sides} == {fold}
    assert len(set(folds.rows)) > 1


def test_a_held_out_pair_has_no_say_in_its_own_score():
    (vectors, labels), pairs, _ = shortcut_vectors(0)
    folds = Folds(np.arange(len(labels)) % 5, np.arange(16) % 5)
    spoiled = pairs._replace(revised=np.where(folds.pairs[:, None] == 0, 9, pairs.revised))
    first, second = (
        hold_out("full_offsets", encoded(vectors, labels, one), folds, "balanced", 0).originals
        for one in (pairs, spoiled)
    )
    assert ((first == second).all(axis=1) == (folds.pairs == 0)).all()


def test_calibration_makes_probabilities_mean_what_they_say():
    data, (vectors, labels) = encoded(*overlapping(1500, 0.5, 0)), overlapping(5000, 0.5, 1)
    held_out = hold_out("direction", data, Folds(np.arange(1500) % 5, np.arange(0)), "none", 0)
    [head] = fit_heads("direction", data, [held_out.c], "none", 0)
    logits = head.logits(vectors)
    accuracy = (logits.argmax(axis=1) == labels).mean()
    assert softmax(logits).max(axis=1).mean() < accuracy - 0.15
    calibrated = softmax(logits / calibrate(held_out.rows, data.labels)[0])
    assert calibrated.max(axis=1).mean() == pytest.approx(accuracy, abs=0.025)


def test_a_few_right_answers_claim_no_certainty():
    logits = np.array([[1.0, 0], [0, 1]] * 4)
    assert softmax(logits / calibrate(logits, np.array([0, 1] * 4))[0]).max() == pytest.approx(
        0.9, abs=1e-3
    )


def test_class_weights_keep_a_rare_class_from_being_ignored():
    data, (vectors, labels) = encoded(*overlapping(1000, 0.04, 0)), overlapping(2000, 0.5, 1)
    recall = {
        weight: head.logits(vectors[labels == 1]).argmax(axis=1).mean()
        for weight in ("none", "balanced")
        for head in fit_heads("original", data, [10.0], weight, 0)
    }
    assert recall["none"] < 0.2 < 0.6 < recall["balanced"]


def test_users_get_the_method_that_the_studies_measure():
    (vectors, labels), pairs, _ = shortcut_vectors(0)
    data, n = encoded(vectors, labels, pairs), len(labels)
    [c] = candidate_cs("full_offsets", data)
    [head] = fit_heads("full_offsets", data, [c], "balanced", 0)

    every = np.concatenate([labels, pairs.label, pairs.revised_label])
    scenario = Scenario("", every, np.arange(n), n + np.arange(16), n + 16 + np.arange(16), {})
    method, recipe = Recommended().fit(vectors, labels, pairs), methods.METHODS["recommended"]
    trial = methods.MethodRun(scenario, 0, np.arange(16), (method.shift(0, 1), method.shift(1, 0)))
    rows = np.concatenate([vectors, pairs.original, pairs.revised])
    weights, intercepts, _ = solve(rows, every, [recipe.rows(trial)], [recipe.grid(n, 16)]).best()
    np.testing.assert_allclose(head.weights[1], weights[0], atol=5e-3)
    assert head.intercepts[1] == pytest.approx(intercepts[0], abs=5e-3)


@pytest.mark.parametrize(
    ("on_pairs", "on_test", "answer"),
    [
        (90, 51, "Yes, your pairs helped: on held-out pairs (+40.0 points, 95% interval"),
        (51, 10, "No, your pairs did not help, and hurt on test.csv (-40.0 points"),
        (90, 10, "but hurt on test.csv"),
        (51, 49, "No, your pairs did not help measurably"),
    ],
)
def test_the_verdict_is_plain(on_pairs, on_test, answer):
    def trial(name, right):
        return Trial(name, {"original": np.arange(100) < 50, "recommended": np.arange(100) < right})

    trials = [
        trial("held-out rows", 47),
        trial("held-out pairs", on_pairs),
        trial("test.csv", on_test),
    ]
    lines = verdict(trials, "recommended")
    assert answer in lines[0]
    assert "The cost: accuracy on held-out rows fell by 3.0 points" in lines[0]
    assert "share any shortcut" in lines[-1]


def test_few_pairs_are_called_too_little_evidence_and_a_class_that_loses_is_named():
    def trial(name, size, before, after):
        right = {"original": np.arange(size) < before, "recommended": np.arange(size) < after}
        return Trial(name, right)

    trials = [trial("held-out rows", 400, 300, 298), trial("held-out pairs", 4, 1, 2)]
    classes = [trial("refund", 50, 45, 25), trial("delivery", 350, 255, 273)]
    answer, advice, _ = verdict(trials, "recommended", classes)
    assert answer.startswith("Too little evidence")
    assert "lost beyond chance: refund (-40.0 points" in answer
    assert "delivery" not in answer
    assert advice.startswith("Add pairs")
