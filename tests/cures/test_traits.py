import numpy as np
import pytest

from obverse.cures.traits import Traits
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.spec import TrainSpec


def traits(texts, *names):
    return Traits(TrainSpec(balance=list(names)), Inputs(Examples("rows", texts)))


def test_a_phrase_becomes_as_common_in_each_class_as_in_the_file():
    texts = ["A refund"] * 3 + ["Refunds"] + ["refund!"] + ["Other"] * 3
    weights = traits(texts, "refund").weights(np.arange(8), np.repeat([0, 1], 4))
    assert weights == pytest.approx([2 / 3] * 3 + [2, 2] + [2 / 3] * 3)


def test_length_then_says_little_of_the_label_among_the_rows_that_are_used():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    lengths = rng.normal(50 + 10 * labels, 10).astype(int)
    rows = np.arange(100, 600)
    weights = traits(["x" * n for n in lengths], "length").weights(rows, labels[rows])
    short, long = (np.average(lengths[rows], weights=weights * (labels[rows] == y)) for y in (0, 1))
    assert 0 < long - short < 2.5
    assert np.bincount(labels[rows], weights) == pytest.approx(np.bincount(labels[rows]))


def test_a_trait_that_does_not_vary_is_a_problem():
    [problem] = traits(["One!", "Three"], "length", "lenght", "exclamation marks").problems()
    assert "'lenght' changes nothing" in problem.message
