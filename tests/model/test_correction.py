"""The correction for production, on made-up vectors whose truth is known."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from obverse.model.correction import Corrector, _fit, distance
from obverse.model.trained import Head

SIZE = 40


def cloud(labels, seed, shortcut=0.0, offset=0.0):
    """Each class lies along its own axis, and by `shortcut` along a second one."""
    vectors = np.random.default_rng(seed).normal(size=(len(labels), SIZE))
    vectors[range(len(labels)), labels] += 2.5
    vectors[range(len(labels)), labels + SIZE // 2] += shortcut
    vectors[:, [0, -1]] += offset
    return vectors.astype(np.float32)


def trial(classes=2, labelled=64, shortcut=0.0, shares=None, damping=None, seed=0, **production):
    """The result of a correction, and the old and the new logits of other production rows."""
    labels, rng = np.arange(1200) % classes, np.random.default_rng(seed)
    training = cloud(labels, seed, shortcut)
    fitted = LogisticRegression(C=0.1).fit(training, labels)
    weights, intercepts = fitted.coef_, fitted.intercept_
    if classes == 2:
        weights, intercepts = np.r_[0 * weights, weights], np.r_[0, intercepts]
    old, drawn = Head(weights, intercepts), rng.choice(classes, 600, p=shares)
    production = {"shortcut": production.pop("then", 0.0), **production}
    pool, test = cloud(drawn, seed + 100, **production), cloud(labels, seed + 200, **production)
    found = Corrector(old, None, (training, labels), pool, damping).correct(
        pool[:labelled], drawn[:labelled], np.arange(labelled) % 5
    )
    return found, old.logits(test), found.correction.logits(old.logits(test), test), labels


def accuracy(logits, labels):
    return (logits.argmax(axis=1) == labels).mean()


@pytest.mark.parametrize(
    "shift", [{"offset": 3.0}, {"shortcut": 4.0, "then": -4.0, "offset": 0.5}], ids=str
)
def test_it_mends_a_head_that_production_misleads(shift):
    found, old, new, labels = trial(**shift)
    assert accuracy(old, labels) < 0.8
    assert accuracy(new, labels) > 0.9
    assert found.moved > 0.7


@pytest.mark.parametrize("shares", [None, [0.85, 0.15]])
def test_it_leaves_a_head_alone_where_production_is_like_its_rows(shares):
    for seed in range(5):
        found, old, new, labels = trial(labelled=16, shares=shares, seed=seed)
        assert accuracy(new, labels) > accuracy(old, labels) - 0.01
        assert found.moved < 0.5


def test_its_priors_are_the_shares_in_production():
    found, *_ = trial(labelled=300, shares=[0.9, 0.1], offset=1.0)
    np.testing.assert_allclose(softmax(found.correction.log_priors), [0.9, 0.1], atol=0.06)


@pytest.mark.parametrize("offset", [0.0, 2.0])
def test_classes_with_no_labelled_row_survive(offset):
    _, old, new, labels = trial(classes=19, labelled=12, offset=offset)
    before, after = (np.bincount(labels, z.argmax(axis=1) == labels) for z in (old, new))
    assert (after > 0.5 * before).all()
    assert after.sum() > 0.97 * before.sum()


def test_held_out_logits_cannot_learn_labels_that_mean_nothing():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    training, pool = rng.normal(size=(2, 200, 300)).astype(np.float32)
    old = Head(np.zeros((2, 300)), np.zeros(2))
    found = Corrector(old, None, (training, labels), pool + 1).correct(
        pool + 1, labels, np.arange(200) // 40
    )
    assert accuracy(found.correction.logits(np.zeros((200, 2)), pool + 1), labels) > 0.9
    assert accuracy(found.held_out, labels) < 0.6


def test_it_does_not_learn_what_the_same_label_penalty_damps():
    damping = np.diag(np.where(np.isin(range(SIZE), [20, 21]), 0.01, 1))
    free, damped = (trial(then=4.0, offset=1.0, damping=one)[0] for one in (None, damping))
    lean = [np.abs(one.correction.weights[:, 20:22]).max() for one in (free, damped)]
    assert lean[1] < 0.02 * lean[0]


def test_the_distance_sees_a_moved_mean_and_not_other_shares():
    labels, skewed = np.arange(2000) % 2, (np.arange(2000) % 10 == 0).astype(int)
    training = cloud(labels, 0)
    for seed, rows in enumerate([2000, *[40] * 20], 1):
        assert -0.05 < distance(training, labels, cloud(skewed[:rows], seed)) < 0.002
    moved = cloud(labels, 1) + 2 * np.eye(SIZE, dtype=np.float32)[5]
    assert distance(training, labels, moved) == pytest.approx(4 / (SIZE + 2 * 1.25**2), rel=0.15)


@pytest.mark.parametrize("rows", [15, 90])
def test_the_fit_has_the_optimum_of_scikit_learn(rows):
    labels = np.arange(rows) % 3
    features = cloud(labels, 0).astype(float)
    _, weights = _fit(np.zeros((rows, 3)), np.zeros((2, rows, 3)), features, labels)
    expected = LogisticRegression(fit_intercept=False, tol=1e-10).fit(features, labels).coef_
    np.testing.assert_allclose(weights, expected, atol=2e-3)
