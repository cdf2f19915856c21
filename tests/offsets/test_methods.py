import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from obverse.errors import ObverseError
from obverse.offsets.direction import Direction, Recommended, fixed_c
from obverse.offsets.methods import (
    LinearMap,
    MeanIdOffset,
    MeanOffset,
    MeanOffsetRegression,
    RandomOffset,
)
from tests.samples import shortcut_vectors

METHODS = [
    MeanOffset,
    MeanOffsetRegression,
    LinearMap,
    RandomOffset,
    MeanIdOffset,
    Direction,
    Recommended,
]
(VECTORS, LABELS), PAIRS, _ = shortcut_vectors(0)


@pytest.mark.parametrize("kind", METHODS)
class TestContract:
    def test_every_row_can_be_traced(self, kind):
        names, method = np.array(["no", "yes"]), kind()
        pairs = PAIRS._replace(label=names[PAIRS.label], revised_label=names[PAIRS.revised_label])
        vectors, labels = method.fit_resample(VECTORS, names[LABELS], pairs)
        origins = np.concatenate([VECTORS, PAIRS.original, PAIRS.revised])[method.sample_indices_]
        old = np.concatenate([LABELS, PAIRS.label, PAIRS.revised_label])[method.sample_indices_]
        np.testing.assert_array_equal(labels != names[old], method.shifted_)
        np.testing.assert_array_equal((vectors != origins).any(axis=1), method.shifted_)
        assert sorted(method.sample_indices_[method.shifted_]) == list(range(len(LABELS)))

    def test_one_seed_gives_one_result_and_the_input_is_unchanged(self, kind):
        given = VECTORS.copy()
        first, second = (kind(3).fit_resample(given, LABELS, PAIRS)[0] for _ in range(2))
        np.testing.assert_array_equal(first, second)
        np.testing.assert_array_equal(given, VECTORS)

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"revised_label": PAIRS.label}, "must differ"),
            ({"label": PAIRS.label + 5}, r"\[5, 6\]"),
            ({"revised": PAIRS.revised[:, :3]}, "size 24"),
        ],
    )
    def test_malformed_pairs_are_refused(self, kind, change, message):
        with pytest.raises(ObverseError, match=message):
            kind().fit(VECTORS, LABELS, PAIRS._replace(**change))


def test_the_mean_offset_by_hand():
    pairs = [[0, 0], [0, 0], [5, 5]], [0, 0, 1], [[1, 0], [3, 2], [5, 4]], [1, 1, 0]
    vectors, labels = MeanOffset().fit_resample([[9, 9], [1, 1]], [1, 0], pairs)
    assert vectors.tolist() == [[1, 1], [3, 2], [9, 9], [9, 8]]
    assert labels.tolist() == [0, 1, 1, 0]
    np.testing.assert_allclose(
        Direction().fit([[9, 9], [1, 1]], [1, 0], pairs).shift(0, 1).offset, [4 / 3, 1]
    )


def test_the_regressions_are_those_of_scikit_learn():
    own = PAIRS.take(PAIRS.label == 1)
    inputs, offset = own.original.astype(float), own.differences.mean(axis=0)
    residual = LinearRegression().fit(inputs, own.differences - offset).predict(VECTORS)
    direct = LinearRegression().fit(inputs, own.revised).predict(VECTORS)
    for kind, expected in (
        (MeanOffsetRegression, VECTORS + offset + residual),
        (LinearMap, direct),
    ):
        shift = kind().fit(VECTORS, LABELS, PAIRS).shift(1, 0)
        np.testing.assert_allclose(shift(VECTORS), expected, atol=1e-3)


def test_the_ablations_offsets():
    mean, random, by_means = (
        kind().fit(VECTORS, LABELS, PAIRS).shift(0, 1).offset
        for kind in (MeanOffset, RandomOffset, MeanIdOffset)
    )
    assert np.linalg.norm(random) == pytest.approx(np.linalg.norm(mean))
    assert random @ mean < 0.7 * mean @ mean
    gap = VECTORS[LABELS == 1].mean(axis=0) - VECTORS[LABELS == 0].mean(axis=0)
    np.testing.assert_allclose(by_means, gap, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_a_chain_of_pairs_cures_a_shortcut(classes, seed):
    training, pairs, test = shortcut_vectors(seed, classes, pairs=24)
    cured = LogisticRegression(C=fixed_c(len(training[1]), 24))
    assert LogisticRegression().fit(*training).score(*test) < 0.1
    assert cured.fit(*Recommended().fit_resample(*training, pairs)).score(*test) > 0.9


def test_a_class_that_no_pair_reaches_is_left_alone():
    training, pairs, _ = shortcut_vectors(0, classes=3)
    method = Recommended()
    _, labels = method.fit_resample(*training, pairs.take(pairs.label + pairs.revised_label == 1))
    assert (
        set(labels[method.shifted_])
        == set(training[1][method.sample_indices_[method.shifted_]])
        == {0, 1}
    )


def test_with_many_classes_a_row_is_shifted_to_a_few():
    training, pairs, _ = shortcut_vectors(0, classes=12, rows=5, pairs=22)
    method = Direction()
    method.fit_resample(*training, pairs)
    assert set(np.bincount(method.sample_indices_)) == {9}


@pytest.mark.parametrize("sign", [1, -1])
def test_the_prior_counts_only_if_the_pairs_agree_with_it(sign):
    def offset(prior):
        return Recommended(prior=prior).fit(VECTORS, LABELS, PAIRS).shift(0, 1).offset

    axes = np.eye(VECTORS.shape[1])
    true = (axes[1] - axes[0]) / np.sqrt(2)
    np.testing.assert_array_equal(offset(sign * axes[9]), offset(None))
    cosines = [one @ true / np.linalg.norm(one) for one in (offset(None), offset(sign * true))]
    assert 1 - cosines[1] < (1 - cosines[0]) / 3


def test_the_papers_methods_need_pairs_from_both_classes():
    with pytest.raises(ObverseError, match="pairs that start from each"):
        MeanOffset().fit(VECTORS, LABELS, PAIRS.take(PAIRS.label == 0))
