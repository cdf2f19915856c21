import numpy as np
import pytest

from obverse.evaluation.estimate import (
    Representation,
    estimate_accuracy,
    pooled,
    represent,
    spread_rows,
)
from obverse.evaluation.intervals import accuracy_interval


def population(rng, rows=600):
    """A calibrated classifier of two classes, which is right on 75% of the rows."""
    confidence, predicted = rng.uniform(0.5, 1, rows), rng.integers(2, size=rows)
    scores = np.where(predicted[:, None] == [0, 1], confidence[:, None], 1 - confidence[:, None])
    return scores, rng.random(rows) < confidence


def estimate(scores, right, places, sizes=None):
    labelled = np.isin(np.arange(len(scores)), places)
    return estimate_accuracy(right[labelled], represent(scores, labelled, sizes))


def test_a_fair_sample_gives_its_own_accuracy_with_wilsons_interval():
    scores, right = population(rng := np.random.default_rng(0))
    for places in (spread_rows(scores, 64, rng), np.arange(600)):
        expected = accuracy_interval(right[places].sum(), len(places))
        assert estimate(scores, right, places) == pytest.approx(expected)


def test_hard_rows_stand_only_for_rows_like_them():
    # All of the 20 unsure rows are labelled and wrong. Ten of the 180 sure ones are, and right.
    scores = np.repeat([[0.6, 0.4], [0.9, 0.1]], [20, 180], axis=0)
    right = scores[:, 0] > 0.8
    assert estimate(scores, right, range(30)).value == pytest.approx(0.9)
    # The same, if each unlabelled row was sampled from eleven.
    sizes = np.repeat([1.0, 11.0], [30, 170])
    assert estimate(scores, right, range(30), sizes).value == pytest.approx(1880 / 1900)


def test_rows_unlike_any_labelled_one_may_be_all_right_or_all_wrong():
    scores = np.repeat([[0.9, 0.1], [0.1, 0.9]], 100, axis=0)
    found = estimate(scores, np.ones(200, bool), range(40))
    assert (found.low, found.high) == pytest.approx((accuracy_interval(40, 40).low / 2, 1))


def test_cross_validated_answers_count_for_fewer_rows():
    found = estimate_accuracy(np.arange(64) < 48, Representation(np.full(64, 1 / 64)), True)
    assert found == pytest.approx(accuracy_interval(30, 40))


def test_pooled_random_samples_count_alike_and_a_narrow_one_hardly_counts():
    small, large = (Representation(np.full(rows, 1 / rows)) for rows in (10, 30))
    np.testing.assert_allclose(pooled([small, large]).weights, 1 / 40)
    found = pooled([Representation(np.full(64, 0.05 / 64), 0.95, 0.8), large])
    assert (found.missing < 0.15, found.missing_confidence) == (True, pytest.approx(0.8))
    assert found.weights.sum() + found.missing == pytest.approx(1)


@pytest.mark.parametrize("hard", [0, 32, 64])
def test_the_interval_covers_the_truth_however_many_rows_are_the_least_sure(hard):
    found = []
    for seed in range(50):
        scores, right = population(rng := np.random.default_rng(seed))
        order = np.argsort(scores.max(axis=1))
        places = [*order[:hard], *rng.choice(order[hard:], 64 - hard, replace=False)]
        found.append(estimate(scores, right, places))
    values, lows, highs = np.array(found).T
    assert ((lows <= 0.75) & (highs >= 0.75)).mean() >= 0.9
    assert hard == 64 or (abs(values.mean() - 0.75) < 0.04 and (highs - lows).mean() < 0.3)


@pytest.mark.parametrize(("rows", "count"), [(0, 4), (3, 8), (7, 7), (10, 3), (50, 0)])
def test_spread_rows_are_distinct_and_each_is_as_likely(rows, count):
    scores, _ = population(rng := np.random.default_rng(0), rows)
    draws = [spread_rows(scores, count, rng) for _ in range(500)]
    assert {len(set(one)) for one in draws} == {min(rows, count)}
    chances = np.bincount(np.concatenate(draws), minlength=rows) / len(draws)
    np.testing.assert_allclose(chances, min(1, count / max(1, rows)), atol=0.08)
