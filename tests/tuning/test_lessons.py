"""What the cures ask a network to learn, and the loss that teaches it."""

import math
from collections import Counter

import numpy as np
import pytest
import torch

from obverse import load_scorer
from obverse.api.arguments import as_examples, as_pairs
from obverse.io.inputs import Inputs
from obverse.io.production import Production
from obverse.io.questions import LabelSet, Questions
from obverse.spec import TrainSpec
from obverse.tuning import loss
from obverse.tuning.lessons import Lesson, lessons_of
from tests.tuning.tiny_classifiers import SIGNATURES, tickets


def lessons(inputs, epochs=1, **cures):
    return [one for epoch in lessons_of(TrainSpec.of(**cures), inputs, epochs) for one in epoch]


@pytest.mark.parametrize(
    "cure", [{"ignore": list(SIGNATURES.values())}, {"ignore_pattern": ["cheers|regards|thanks"]}]
)
def test_a_signature_says_nothing_of_the_label_that_is_taught(cure):
    found = lessons(Inputs(as_examples(*tickets(300))), 4, **cure)
    for phrase in SIGNATURES.values():
        counts = Counter(one.label for one in found if phrase in one.text)
        assert min(counts[label] for label in SIGNATURES) > 0.25 * counts.total()
    assert all(one.twin.split()[:6] == one.row.split()[:6] for one in found if one.twin)
    assert {one.twin == one.row for one in found if one.twin} == {True, False}


def test_boilerplate_is_taught_on_the_rows_that_lack_it():
    texts, labels = tickets(90, signed="")
    linked = [
        t + " https://a.example/x" * (y == "login") for t, y in zip(texts, labels, strict=True)
    ]
    found = lessons(Inputs(as_examples(linked, labels)), strip=["links"])
    assert {one.label for one in found if "https" in one.text} == set(SIGNATURES)


def test_swapped_terms_must_agree_also_in_sentences_that_have_no_label():
    rows = as_examples(["women are here", "a parcel", "men are late", "a box"], list("abab"))
    found = lessons(Inputs(rows), 8, swap=["identity"])
    twins = [one for one in found if one.twin and one.row]
    assert {one.row for one in twins} == {"women are here", "men are late"}
    assert all(one.text.split()[-2:] == one.twin.split()[-2:] for one in twins)
    assert any(one.label is None and one.twin for one in found)


def test_groups_weigh_alike_in_each_class():
    texts, labels = tickets(120)
    groups = ["web" if at % 4 else "mail" for at in range(120)]
    found, group_of = (
        lessons(Inputs(as_examples(texts, labels, groups))),
        dict(zip(texts, groups, strict=True)),
    )
    totals = Counter()
    for one in found:
        totals[one.label, group_of[one.row]] += one.weight
    assert list(totals.values()) == pytest.approx([20] * 6)


def test_both_kinds_of_pair_and_production_rows_are_taught_beside_some_old_rows():
    rows = as_examples(*tickets(600))
    given = [(rows.texts[0], "billing", "a parcel", "delivery"), ("hi x", "login", "x", "login")]
    production = Production.of(["a box", "a code", "what"], ["delivery", "login", None], rows)
    found = lessons(Inputs(rows, as_pairs(given, rows.questions, rows.columns), (), production))
    added = Counter(one[:2] for one in found if one.label and not one.row)
    wanted = [
        (rows.texts[0], "billing"),
        ("a parcel", "delivery"),
        ("hi x", "login"),
        ("x", "login"),
        ("a box", "delivery"),
        ("a code", "login"),
    ]
    assert added == dict.fromkeys(wanted, 2)
    assert Lesson("hi x", None, "x") in found
    assert Counter(one.label for one in found if one.row) == dict.fromkeys(SIGNATURES, 33)


def test_the_loss_by_hand():
    given = [Lesson("a", 0, "b", 2.0), Lesson("b", None, "c"), Lesson("c", 1)]
    batch = loss.Batch.of(given, torch.tensor([[[1.0, 0]], [[0, 0]], [[0, 1]]]))
    logits = {"a": [2.0, 0], "b": [5.0, 5], "c": [0.0, 0]}  # b and c give the same probabilities
    found = batch.loss(torch.tensor([[logits[text]] for text in batch.texts]))
    first = math.log1p(math.exp(-2)) + 0.5 * 2 * (math.sqrt(2) - 1)
    assert found == pytest.approx(2 * first + math.log(2))


def test_the_loss_of_many_labels_is_the_binary_cross_entropy():
    logits, targets = torch.tensor([[2.0, -1, 0.5]]), torch.tensor([[1, 0, 0.25]])
    batch = loss.Batch.of([Lesson("a", None)], torch.stack([1 - targets, targets], dim=2))
    wanted = torch.nn.BCEWithLogitsLoss(reduction="sum")(logits, targets)
    assert batch.loss(loss.by_question(logits, True)) == pytest.approx(wanted)


def test_the_old_answer_is_kept_only_where_it_was_right():
    old = load_scorer(lambda texts: [{"a": 0.8, "b": 0.2}] * len(texts))
    given = [Lesson("x", "A", row="x"), Lesson("x", "B", row="x"), Lesson("x", "A")]
    found = loss.targets_of([*given, Lesson("x", None)], old, Questions(["a", "b"]))
    wanted = [[0.9, 0.1], [0, 1], [1, 0], [0, 0]]
    assert found[:, 0].numpy() == pytest.approx(np.array(wanted))


def test_a_label_that_no_row_has_keeps_the_old_answers():
    old = load_scorer(lambda texts: [{"a": 0.8, "b": 0.7}] * len(texts), multi_label=True)
    given = [Lesson("x", LabelSet("a"), row="x"), Lesson("x", LabelSet(), row="x")]
    found = loss.targets_of([*given, Lesson("x", LabelSet())], old, Questions(["a", "b"], True))
    assert found[:, :, 1].numpy() == pytest.approx(np.array([[0.9, 0.7], [0, 0.7], [0, 0]]))
    assert not found[2, 1].any()
