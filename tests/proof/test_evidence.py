import numpy as np
import pytest
from scipy.stats import binomtest

from obverse.proof.evidence import beyond_chance, cases_needed, chance_of


@pytest.mark.parametrize(("rate", "needed"), [(0.05, 59), (0.01, 299), (0.5, 5), (1, 1), (0, 59)])
def test_the_cases_that_show_a_rate(rate, needed):
    assert cases_needed(rate) == needed


@pytest.mark.parametrize(("count", "total"), [(0, 5), (3, 3), (4, 50)])
def test_the_tail_is_scipys_binomial_test(count, total):
    expected = binomtest(count, total, 0.05, alternative="greater").pvalue
    assert chance_of(count, total, 0.05) == pytest.approx(expected)


def test_thin_parts_do_not_hide_a_loss():
    assert beyond_chance([(6, 6), *[(1, 1)] * 76], 0.5, 0.025) == [True, *[False] * 76]
    assert not any(beyond_chance([(6, 6), *[(10, 20)] * 76], 0.5, 0.025))


def test_many_parts_raise_no_more_false_alarms_than_one():
    rng = np.random.default_rng(0)
    totals = rng.integers(0, 60, (1000, 30))
    draws = (list(zip(rng.binomial(row, 0.5), row, strict=True)) for row in totals)
    assert 0 < np.mean([any(beyond_chance(counts, 0.5, 0.05)) for counts in draws]) <= 0.05
