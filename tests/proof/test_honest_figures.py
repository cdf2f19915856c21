"""What `train` reports is not flattered by rows that the model has seen."""

import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse import Classifier
from obverse.language.near_duplicates import near_duplicates
from obverse.model.validation import assign_folds
from tests.samples import REVIEWS, TEST, read_csv, write_csv

THINGS = list(permutations(["kettle", "wallet", "piano", "ticket", "garden", "ladder"], 3))
ENDINGS = (".", "!", ". Thanks", ". Ref 12")


@pytest.mark.parametrize(
    ("one", "other", "near"),
    [
        ("My card has not come yet", "MY CARD has not come yet!!", True),
        ("My card has not come yet", "RT @sam: My card has not come yet", True),
        ("我的包裹到现在还没有送到", "我的包裹到现在还没有送到，谢谢", True),
        ("My card has not come yet", "My parcel has not come yet", False),
        ("Help. Sent from my phone", "Refund it now please. Sent from my phone", False),
        ("", "!", False),
    ],
)
def test_what_is_a_near_duplicate(one, other, near):
    assert near_duplicates(["Something else", one, other]) == [(1, 2)] * near


@given(st.integers(0, 1000))
def test_a_text_shares_its_fold_with_its_other_endings(seed):
    chosen = np.random.default_rng(seed).permutation(THINGS)[:40]
    texts = [f"The {a} is by the {b} and the {c}{end}" for a, b, c in chosen for end in ENDINGS]
    folds = assign_folds(texts, np.arange(160) // 4 % 2, [], seed).rows.reshape(40, 4)
    assert (folds == folds[:, :1]).all()
    assert len(set(folds.ravel())) == 5


def test_a_class_that_is_all_one_template_is_still_spread_over_the_folds():
    texts = [f"Please tell me at once where I can find my order number {n}" for n in range(20)]
    assert (
        len(set(assign_folds([*texts, "a", "b"], np.array([0] * 20 + [1, 1]), [], 0).rows[:20]))
        == 5
    )


def test_arbitrary_labels_score_near_chance_however_often_a_text_recurs():
    rng = np.random.default_rng(0)
    chosen, labels = rng.permutation(THINGS)[:60], rng.permutation(60).repeat(4) % 2
    texts = [f"The {a} is by the {b} and the {c}{end}" for a, b, c in chosen for end in ENDINGS]
    assert Classifier().fit(texts, labels).model_.training["held_out_accuracy"] < 0.65


def test_training_rows_in_a_test_file_are_left_out_and_counted(cli, tmp_path):
    rows = [(r["text"].upper(), r["label"]) for r in read_csv(REVIEWS)[:7] + read_csv(TEST)[:11]]
    mixed = write_csv(tmp_path / "mixed.csv", [("text", "label"), *rows])
    done = cli("train", REVIEWS, "--test", mixed, "--test", REVIEWS, "--out", tmp_path / "model")
    assert ("mixed.csv (11)" in done.out, "reviews.csv (72)" in done.out) == (True, False)
    assert ("overlap of 7 rows" in done.err, "overlap of 72 rows" in done.err) == (True, True)
    problems = json.loads(cli("check", REVIEWS, "--test", mixed, "--json").out)["problems"]
    assert [one["rows"] for one in problems if one["kind"] == "overlap"] == [[*range(2, 9)]]


@pytest.mark.parametrize("features", ["encoder", "words"])
def test_ignoring_a_cause_is_not_called_a_help(features):
    texts = [
        f"The {a} by the {b} is {n}what I ordered." for a, b, _ in THINGS[::4] for n in ("not ", "")
    ]
    with pytest.warns(UserWarning, match="seems to cause the label"):
        verdict = (
            Classifier(ignore="not", features=features)
            .fit(texts, ["complaint", "fine"] * 30)
            .verdict_
        )
    assert "helped" not in verdict[0]
