import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from obverse.cures.penalty import SameLabelPairs, damping, pair_weights
from obverse.model.heads import Encoded, fit_heads
from tests.samples import shortcut_vectors


def same_label(original, revised, penalty):
    weights = pair_weights(revised - original, penalty)
    return SameLabelPairs(original, revised, np.full(len(original), -1), weights)


def without_pairs(vectors, labels, classes, keeping):
    none = shortcut_vectors(0)[1].take([])
    return Encoded(vectors, labels, classes, none, np.zeros(0, bool), None, keeping)


def test_the_head_minimises_the_loss_that_the_docs_state():
    (vectors, labels), _, _ = shortcut_vectors(0)
    differences = np.random.default_rng(0).standard_normal((5, 24)).astype(np.float32)
    keeping = same_label(vectors[:5], vectors[:5] + differences, 40)
    [head] = fit_heads("unweighted", without_pairs(vectors, labels, 2, keeping), [2.0], "none", 0)
    moment = 40 * differences.T @ differences / np.square(differences).sum()

    def loss(both):
        w, signed = both[:-1], (2 * labels - 1) * (vectors @ both[:-1] + both[-1])
        return 2.0 * np.logaddexp(0, -signed).sum() + (w @ w + w @ moment @ w) / 2

    best = minimize(loss, np.zeros(25), tol=1e-9).x
    np.testing.assert_allclose(head.weights[1], best[:-1], atol=2e-3)


@given(st.integers(0, 99), st.integers(1, 5), st.floats(0.01, 100))
def test_the_penalty_depends_on_neither_the_count_nor_the_length_of_pairs(seed, copies, scale):
    original, revised = np.random.default_rng(seed).standard_normal((2, 4, 8))
    more = (np.tile(scale * side, (copies, 1)) for side in (revised, original))
    np.testing.assert_allclose(
        damping(same_label(*more, 50)), damping(same_label(original, revised, 50)), atol=1e-5
    )


def test_pairs_whose_sides_look_alike_change_nothing():
    sides = np.ones((3, 8), np.float32)
    np.testing.assert_array_equal(damping(same_label(sides, sides, 3000)), np.eye(8))


@pytest.mark.parametrize("classes", [2, 4])
def test_it_removes_a_shortcut_but_not_from_the_baseline(classes):
    (vectors, labels), _, (moved, wanted) = shortcut_vectors(0, classes)
    cleaned = vectors[:16].copy()
    cleaned[:, classes : 2 * classes] = 0
    data = without_pairs(vectors, labels, classes, same_label(vectors[:16], cleaned, 30_000))
    plain, cured = (
        (head.logits(moved).argmax(axis=1) == wanted).mean()
        for method in ("original", "unweighted")
        for head in fit_heads(method, data, [1.0], "balanced", 0)
    )
    assert plain < 0.1
    assert cured > 0.95
