import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn import metrics

from obverse.evaluation.intervals import accuracy_interval, paired_interval, paired_test
from obverse.evaluation.scores import class_scores, group_scores
from obverse.io.questions import Questions
from obverse.language.edits import mark_edits
from obverse.research.dca.quality import paradigm_fidelity
from obverse.research.studies.offsets.geometry import closeness


@given(st.integers(0, 50), st.integers(1, 50))
def test_the_accuracy_interval_is_wilsons(right, wrong):
    expected = stats.binomtest(right, right + wrong).proportion_ci(method="wilson")
    assert accuracy_interval(right, right + wrong)[1:] == pytest.approx(expected)


def test_the_paired_interval_covers_the_true_gain():
    rng = np.random.default_rng(0)
    draws = rng.random((2000, 40))
    intervals = [paired_interval(one < 0.8, (one > 0.2) & (one < 0.9)) for one in draws]
    assert 0.93 < np.mean([low <= 0.1 <= high for _, low, high in intervals]) < 0.98


def test_the_paired_test_counts_rows_and_seeds():
    rows = np.random.default_rng(0).normal(0.1, 1, 900)
    estimate, p = paired_test([(1, rows)], np.zeros(1))
    assert p == pytest.approx(stats.ttest_1samp(rows, 0).pvalue, abs=1e-3)
    assert paired_test([(1, rows)], np.array([-1.0, 1.0]))[0].high > estimate.high + 1


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_class_scores_are_those_of_scikit_learn(rows):
    labels, predicted = np.array(rows).T
    scores = class_scores(labels[:, None], predicted[:, None], Questions("abcd"))
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))


def test_the_worst_group_is_of_one_group_and_one_label():
    truth, decided = np.array([[0, 0, 1, 1, 0], [0, 0, 1, 0, 0]])[..., None]
    assert group_scores(truth, decided, Questions("ny"), list("aaaab"))["worst_group"] == 0.5


def test_scores_of_many_labels_are_those_of_scikit_learn():
    truth, decided = (np.random.default_rng(0).random((2, 60, 4)) < [0.1, 0.2, 0.5, 0.3]).astype(
        int
    )
    scores = class_scores(truth, decided, Questions("abcd", True))
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(truth, decided))
    for mean in ("macro", "micro"):
        assert scores[f"{mean}_f1"] == pytest.approx(metrics.f1_score(truth, decided, average=mean))
    precisions = [one["precision"] for one in scores["classes"].values()]
    assert precisions == pytest.approx(metrics.precision_score(truth, decided, average=None))


def test_giving_every_label_does_not_make_the_worst_group_perfect():
    truth = np.array([[1, 1], [1, 0], [0, 0]])
    scores = group_scores(truth, np.ones_like(truth), Questions("xy", True), list("abb"))
    assert scores["worst_group"] == 2 * 1 / (1 + 4)


def test_closeness_is_that_of_scikit_learn_and_scipy():
    generated, revised = np.random.default_rng(0).normal(1, 1, (2, 30, 5))
    assert closeness(generated, revised) == pytest.approx(
        {
            "r2": metrics.r2_score(revised, generated),
            "rmse": metrics.root_mean_squared_error(revised, generated),
            "diversity": pdist(generated, "cosine").mean(),
        }
    )


def test_a_generator_that_only_copies_has_no_valid_swap():
    sentence = [["a", "good", "fine", "day"]]
    lexicon = {"good": ["bad"], "fine": ["poor"]}
    assert paradigm_fidelity(sentence, sentence, lexicon)["valid_swaps"] == 0
    scores = paradigm_fidelity(sentence, [["the", "bad", "bad", "day"]], lexicon)
    assert scores == {"kept_words": 50, "valid_swaps": 50, "swapped_share": 50}


def test_edits_are_marked_by_word():
    edits = mark_edits("it was good", "it was not good")
    assert edits == [("it was", "it was"), ("", "not"), ("good", "good")]
