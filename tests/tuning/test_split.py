"""No verdict is on rows that the cure trained on."""

from collections import Counter

import pytest

from obverse.api.arguments import as_examples, as_pairs
from obverse.io.inputs import Inputs
from obverse.io.production import Production
from obverse.spec import TrainSpec
from obverse.tuning.split import split
from tests.tuning.tiny_classifiers import SIGNATURES, tickets

PHRASES = list(SIGNATURES.values())


def starts(*parts):
    return {" ".join(text.split()[:6]) for part in parts for text in part}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("has_tests", [False, True])
def test_nothing_like_a_judged_row_is_trained_on(seed, has_tests):
    texts, labels = tickets(90, seed, "")
    signed = [f"{text} {phrase}" for phrase in PHRASES[:2] for text in texts]
    rows, others = as_examples(signed, labels * 2), tickets(30, 9, "")
    near = [f"{text} ok" for text in texts[:15]]
    production = Production.of(near + others[0], labels[:15] + others[1], rows)
    given = [(signed[at], labels[at], f"a revision of row {at} here", "login") for at in range(30)]
    tests = [as_examples(*tickets(30, 8))] * has_tests
    inputs = Inputs(rows, as_pairs(given, rows.questions, rows.columns), tests, production)

    taught, own, wanted, _ = split(inputs, TrainSpec(ignore=PHRASES, seed=seed), 1000)
    sides = [text for pair in taught.every_pair for text in (pair.text, pair.revised)]
    judged = starts(*(part.texts for part in (*own, *wanted)))
    assert not judged & starts(taught.training.texts, taught.production.texts, sides)
    assert len(wanted[0].texts) + len(taught.production.labelled) == 45
    assert len(wanted[1].texts) + len(sides) == 60
    if has_tests:
        assert own == tests
        assert len(taught.training.texts) >= 180 - 2 * 10
    else:
        assert len(own[0].texts) + len(taught.training.texts) == 180


def test_a_few_pairs_are_all_trained_on_and_too_few_production_labels_are_not():
    rows = as_examples(*tickets(90))
    given = [(rows.texts[at], "billing", f"parcel {at}", "delivery") for at in (0, 3, 6, 9)]
    production = Production.of(["a box", "a code"], ["delivery", "login"], rows)
    inputs = Inputs(rows, as_pairs(given, rows.questions, rows.columns), (), production)
    for seed in range(5):
        found = split(inputs, TrainSpec(seed=seed), 1000)
        assert (len(found.taught.every_pair), found.wanted, found.taught.production) == (
            4,
            [],
            None,
        )


def test_a_large_file_is_sampled_and_keeps_its_rare_class():
    texts, labels = tickets(1500)
    labels = ["rare" if at < 25 else "usual" for at in range(1500)]
    found = split(Inputs(as_examples(texts, labels)), TrainSpec(ignore=PHRASES), 100)
    assert found.taught.training.counts == {"rare": 20, "usual": 98}


def test_a_cure_of_groups_is_judged_on_rows_whose_group_says_little():
    texts, labels = tickets(1500)
    groups = ["web" if (y == "login") == bool(at % 10) else "mail" for at, y in enumerate(labels)]
    [own] = split(Inputs(as_examples(texts, labels, groups)), TrainSpec(), 100).own
    counts = Counter(zip(own.labels, own.groups, strict=True))
    assert len(counts) == 6
    assert max(counts.values()) < 3 * min(counts.values())


def test_the_rows_to_train_on_number_the_labels_as_the_file_does(monkeypatch):
    monkeypatch.setattr("obverse.tuning.split._FEWEST_OF_A_CLASS", 1)
    labels = [["a", "z"], ["a"], ["b"], ["b", "z"]] + [[]] * 56
    rows = as_examples(tickets(60)[0], labels)
    for seed in range(10):
        found = split(Inputs(rows), TrainSpec(seed=seed), 1)
        assert found.taught.training.questions == rows.questions
        assert not set(found.taught.training.texts) & set(found.own[0].texts)
