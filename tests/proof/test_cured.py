"""A cure may lose a little on the old rows, for a gain on production's."""

import pytest

from obverse import load_scorer
from obverse.api.arguments import as_examples
from obverse.proof.cured import judge_cure
from obverse.proof.options import Expectations
from obverse.spec import TrainSpec
from obverse.tuning.split import Split


def rows(source, count):
    return as_examples([f"{source} {at}" for at in range(count)], [0, 1] * (count // 2))


def model(**wrong):
    """It gets the first rows of each source wrong."""

    def label(source, number):
        return (int(number) + (int(number) < wrong[source])) % 2 if source in wrong else 0

    said = lambda text: label(*text.split()[:2])  # noqa: E731
    return load_scorer(lambda texts: [{said(t): 1.0, 1 - said(t): 0.0} for t in texts])


@pytest.mark.parametrize(
    ("lost", "wrong_in_production", "has_tests", "passes"),
    [
        (16, 8, False, True),
        (16, 10, False, False),  # nothing is gained
        (24, 0, False, False),  # six points are too many for any gain
        (16, 8, True, False),  # this gain may be chance
        (16, 0, True, True),
        (0, 20, False, False),  # production is judged too
    ],
)
def test_a_gain_in_production_buys_a_few_points(lost, wrong_in_production, has_tests, passes):
    parts = Split(None, [rows("own", 400)], [rows("production", 40)], has_tests)
    old, new = model(own=0, production=10), model(own=lost, production=wrong_in_production)
    found = judge_cure(old, new, parts, Expectations(), TrainSpec(), TrainSpec())
    assert found.passed == passes
    assert found.tolerance == 5 or not passes
