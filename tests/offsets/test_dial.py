import numpy as np
import pytest

from obverse.model.fits import Fits
from obverse.model.heads import Encoded
from obverse.model.validation import Folds
from obverse.offsets.dial import SETTINGS, Margins, choose_strength, is_plain_sentiment
from tests.samples import shortcut_vectors

DIAL = (None, *SETTINGS)


def outcome(rows_right, pairs_right, pairs=16):
    """Held-out margins with this many of 100 rows right, and this many pairs."""
    sides = np.where(np.arange(pairs) < pairs_right, 1.0, -1.0)
    return Margins(np.where(np.arange(100) < rows_right, 1.0, -1.0), sides, sides)


@pytest.mark.parametrize(
    ("rows", "pairs", "chosen", "reason"),
    [
        ([95] * 6, [2, 8, 10, 12, 14, 16], 1, "four times"),
        ([95, 94, 93, 92, 70, 60], [2, 10, 11, 12, 13, 13], 0.5, "no higher setting"),
        ([95, 94, 88, 86, 85, 84], [2, 12, 12, 12, 12, 12], 0, "no higher setting"),
        ([95] * 6, [8, 9, 9, 8, 9, 7], None, "beyond chance"),
        ([100, 100, 100, 100, 99, 98], [8, 9, 9, 8, 9, 7], 0.5, "every held-out row"),
        ([95, 70, 70, 70, 70, 70], [2, 10, 10, 10, 10, 10], None, "cost too much"),
    ],
)
def test_a_setting_must_gain_beyond_chance_and_be_worth_its_cost(rows, pairs, chosen, reason):
    setting = choose_strength(dict(zip(DIAL, map(outcome, rows, pairs), strict=True)))
    assert setting.strength == chosen
    assert reason in setting.reason


def test_three_pairs_are_too_few_to_choose_by():
    held_out = {strength: outcome(95, 0 if strength is None else 3, 3) for strength in DIAL}
    assert choose_strength(held_out) == (
        None,
        "fewer than 4 pairs cannot show that more would help",
    )


def test_sentiment_needs_the_prior_clear_revisions_and_rows_that_fit():
    _, pairs, _ = shortcut_vectors(0)
    along, across = (np.eye(24)[1] - np.eye(24)[0]) / 2**0.5, np.eye(24)[9]
    clear = outcome(95, 16)
    assert is_plain_sentiment(pairs, along, clear)
    assert not is_plain_sentiment(pairs, None, clear)
    assert not is_plain_sentiment(pairs, across, clear)
    assert not is_plain_sentiment(pairs, along, outcome(70, 16))
    assert not is_plain_sentiment(pairs, along, clear._replace(revisions=clear.revisions / 2))


def fits_of(seed, classes):
    (vectors, labels), pairs, test = shortcut_vectors(seed, classes)
    data = Encoded(vectors, labels, classes, pairs, np.ones(16, bool), None)
    return Fits(data, Folds(np.arange(len(labels)) % 5, np.arange(16) % 5), "balanced", 0), test


def test_the_dial_moves_smoothly_between_its_two_ends():
    fits, _ = fits_of(0, 2)
    for near, end in ((1e-4, "weighted"), (1 - 1e-4, "full_offsets")):
        np.testing.assert_allclose(fits.at(near)[0].weights, fits.fit(end)[0].weights, atol=2e-3)
    heads = (fits.at(strength)[0].weights[1] for strength in SETTINGS)
    leans = [(weights[3] - weights[2]) / np.linalg.norm(weights) for weights in heads]
    assert leans == sorted(leans, reverse=True)


@pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 2), (0, 3), (1, 3)])
def test_the_chosen_setting_cures_a_shortcut(seed, classes):
    fits, (vectors, labels) = fits_of(seed, classes)
    plain, cured = (
        (head.logits(vectors).argmax(axis=1) == labels).mean()
        for head, _ in (fits.fit("original"), fits.at(fits.auto.strength))
    )
    assert plain < 0.1
    assert cured > 0.9
