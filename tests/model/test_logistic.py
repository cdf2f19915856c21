import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from obverse.model.heads import Encoded, fit_heads
from obverse.model.logistic import Rows, logistic_path
from obverse.model.trained import softmax
from obverse.offsets.direction import Direction, Recommended
from tests.samples import shortcut_vectors


def tight(c, vectors, labels, weights):
    solver = LogisticRegression(C=c, solver="newton-cholesky", tol=1e-10, max_iter=200)
    return solver.fit(vectors.astype(float), labels, weights).predict_proba(vectors)


@given(
    st.integers(0, 999),
    st.integers(2, 6) | st.just(17),
    st.sampled_from([2, 9, 50]),
    st.integers(1, 20),
)
def test_the_optimum_is_scikit_learns(seed, classes, size, rows_of_a_class):
    rng = np.random.default_rng(seed)
    labels = np.arange(classes * rows_of_a_class) % classes
    vectors = 1 + rng.normal(size=(classes, size))[labels] + rng.normal(size=(len(labels), size))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    weights, cs = rng.uniform(0.2, 5, len(labels)), (0.1, 1, 100)
    for c, (found, biases) in zip(
        cs, logistic_path(Rows(vectors, labels, weights), cs), strict=True
    ):
        expected = tight(c, vectors, labels, weights)
        np.testing.assert_allclose(softmax(vectors @ found.T + biases), expected, atol=3e-3)


def test_identical_rows_give_the_shares_of_the_classes():
    rows = Rows(np.ones((4, 5), np.float32), np.array([0, 1, 1, 1]), np.ones(4))
    [(found, biases)] = logistic_path(rows, [100])
    np.testing.assert_allclose(softmax(found.sum(axis=1) + biases), [0.25, 0.75], atol=1e-3)


@pytest.mark.parametrize(
    ("method", "offsets"), [("full_offsets", Recommended), ("direction", Direction)]
)
@pytest.mark.parametrize("classes", [2, 5])
def test_rows_that_are_never_built_train_as_the_built_ones_do(method, offsets, classes):
    (vectors, labels), pairs, _ = shortcut_vectors(0, classes)
    data = Encoded(vectors, labels, classes, pairs, np.ones(16, bool), None)
    built, built_labels = offsets(0).fit_resample(vectors, labels, pairs)
    weights = len(built) / classes / np.bincount(built_labels)[built_labels]
    [head] = fit_heads(method, data, [0.5], "balanced", 0)
    expected = tight(0.5, built, built_labels, weights)
    np.testing.assert_allclose(softmax(head.logits(built)), expected, atol=1e-3)
