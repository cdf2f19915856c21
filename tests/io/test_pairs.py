"""Pairs that change the label, pairs that keep it, and labels that were assumed."""

from obverse.io.examples import Examples
from obverse.io.pairs import collect_pairs
from obverse.io.problems import pair_problems, without_seen_rows
from obverse.records import Pair

TRAINING = Examples("train", ["hello", "you fool"], ["ok", "abuse"], [2, 3])


def pairs_of(*rows):
    return collect_pairs("pairs", enumerate(rows, 2), TRAINING.questions)


def problems_of(pairs):
    return [(problem.kind, problem.rows) for problem in pair_problems(pairs, TRAINING)]


def test_pairs_that_keep_the_label_are_enough_to_train_on():
    pairs = pairs_of(("a tall man", "ok", "a gay man", "OK"))
    assert (pairs.usable, pairs.same_label) == ([], [Pair(2, "a tall man", 1, "a gay man", 1)])
    assert not problems_of(pairs)


def test_assumed_labels_are_stated_with_the_way_to_keep_a_label():
    pairs = pairs_of(("a", "ok", "b", ""), ("c", "ok", "d", "abuse"), ("e", "ok", "f", ""))
    [problem] = pair_problems(pairs, TRAINING)
    assert (problem.kind, problem.rows) == ("assumed_label", [2, 4])
    assert "2 from 'ok' to 'abuse'" in problem.message
    assert "keeps its label, repeat that label in a column `revised_label`" in problem.message


def test_pairs_that_keep_the_label_are_checked_like_the_others():
    pairs = pairs_of(
        ("a", "ok", "b", "ok"),
        ("b", "ok", "a", "ok"),
        ("a", "ok", "b", "abuse"),
        ("you fool", "ok", "you fool!", "ok"),
        ("same", "ok", "same", "ok"),
    )
    assert problems_of(pairs) == [
        ("malformed_pair", [6]),
        ("duplicate", [3]),
        ("conflict", [4]),
        ("conflict", [5]),
    ]
    test = Examples("test", ["new", "you fool!"], ["ok", "ok"], [2, 3])
    unseen = without_seen_rows(test, TRAINING, pairs)
    assert (unseen.texts, [problem.rows for problem in unseen.problems]) == (["new"], [[3]])
