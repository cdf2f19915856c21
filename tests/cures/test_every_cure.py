"""One suite for every `Cure`. A new cure adds one line to `ASKING`."""

from dataclasses import replace

import numpy as np
import pytest

from obverse.cures.registry import CURES, cures_of
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.pairs import Pairs
from obverse.io.production import Production
from obverse.model.session import Session
from obverse.model.trials import compare
from obverse.records import Pair, fields_of, joined
from obverse.spec import TrainSpec

TOPICS = ("parcel never came", "card was charged twice")
SIGNATURES = ("Sent from my phone", "Kind regards")  # in most rows, these give the label away


def row(number, label, shortcut):
    return f"The {TOPICS[label]} on day {number}. {SIGNATURES[shortcut]}"


def with_pairs(inputs, shape):
    changing = [Pair(n, shape(row(n, 0, 0)), 0, shape(row(n, 1, 0)), 1) for n in (0, 2, 4, 90)]
    keeping = [Pair(n, shape(row(n, 1, 1)), 1, shape(row(n, 1, 0)), 1) for n in (1, 3, 5)]
    return replace(inputs, pairs=Pairs("pairs", changing, same_label=keeping))


def with_groups(inputs, _):
    groups = ["chat" if "Kind" in joined(text) else "mail" for text in inputs.training.texts]
    return replace(inputs, training=replace(inputs.training, groups=groups))


def with_production(inputs, shape):
    """Rows in which the signatures say nothing of the label."""
    texts = [shape(row(100 + n, n % 2, n // 2 % 2)) for n in range(40)]
    labels = [n % 2 if n < 24 else None for n in range(40)]
    return replace(inputs, production=Production.of(texts, labels, inputs.training))


# By each cure's name: the choices that ask for it, and what it adds to the inputs.
ASKING = {
    "ignore": ({"ignore": [*SIGNATURES]}, None),
    "swap": ({"swap": [",".join(SIGNATURES)]}, None),
    "pair": ({}, with_pairs),
    "balance": ({}, with_groups),
    "traits": ({"balance": [SIGNATURES[0]]}, None),
    "production": ({}, with_production),
}


def plain_inputs(fields):
    def shape(text):
        return text if fields == 1 else ("A question", text)

    rows = Examples("rows", text_column="text" if fields == 1 else ("subject", "body"))
    for number in range(40):
        label = number % 2
        rows.add(number, shape(row(number, label, label if number < 34 else 1 - label)), label)
    return Inputs(rows), shape


@pytest.fixture(params=[1, 2], ids=["one field", "two fields"])
def fields(request):
    return request.param


@pytest.fixture(params=CURES, ids=lambda kind: kind.name)
def make(request, fields):
    (choices, extend), (inputs, shape) = ASKING[request.param.name], plain_inputs(fields)
    return lambda: request.param(TrainSpec(**choices), extend(inputs, shape) if extend else inputs)


def everything(cure, seed):
    rng, rows = np.random.default_rng(seed), list(zip(cure.texts, cure.labels, strict=True))
    return {
        "edits": [*cure.edits(rng), *cure.probes(rng)],
        "copies": [[*cure.copies(*one, 3, rng)] for one in rows] + [[*cure.last_rows()]],
        "tests": cure.tests(cure.texts, 10, seed),
        "weights": cure.weights(np.arange(len(rows)), np.array(cure.labels)).tolist(),
    }


def test_it_is_used_only_when_it_is_asked_for(make, fields):
    cure = make()
    assert [type(one) for one in cures_of(cure.spec, cure.inputs)] == [type(cure)]
    assert not type(cure)(TrainSpec(), plain_inputs(fields)[0]).is_asked_for()


def test_one_seed_gives_one_result_and_no_input_is_changed(make, fields):
    cure = make()
    assert everything(cure, 3) == everything(make(), 3)
    assert cure.texts == plain_inputs(fields)[0].training.texts


def test_all_that_it_writes_has_the_fields_of_a_row(make, fields):
    found = everything(make(), 0)
    written = [side for one in found["edits"] for edit in one.edits for side in edit[:2]]
    written += [copy.text for copies in found["copies"] for copy in copies]
    written += [side for cases in found["tests"].values() for case in cases for side in case[:2]]
    assert written or set(found["weights"]) != {1}
    assert all(len(fields_of(text)) == fields and joined(text).strip() for text in written)


def test_what_changes_a_text_is_also_copied_tested_and_scored(make):
    found = everything(cure := make(), 0)
    scored = any(one.scored and one.edits for one in found["edits"])
    parts = found["edits"], any(found["copies"][:-1]), found["tests"], scored, cure.score
    assert len(set(map(bool, parts))) == 1
    assert all(case.text != case.changed for cases in found["tests"].values() for case in cases)


def test_an_edit_of_a_training_row_is_held_out_with_something_of_its_own(make):
    cure = make()
    known = {*cure.texts, *(pair.text for pair in cure.inputs.every_pair)}
    edits = [edit for one in everything(cure, 0)["edits"] for edit in one.edits]
    assert all(edit.held_out_with in known for edit in edits if edit.text in known)


def test_weights_leave_each_class_its_share(make):
    cure, rows = make(), np.arange(5, 40)
    weights = cure.weights(rows, labels := np.array(cure.labels)[rows])
    assert weights.min() > 0
    np.testing.assert_allclose(np.bincount(labels, weights), np.bincount(labels))


@pytest.mark.parametrize("features", ["encoder", "words"])
def test_a_model_leans_less_on_the_shortcut_with_it(make, fields, features):
    cure, (_, shape) = make(), plain_inputs(fields)
    session = Session(cure.inputs, cure.spec.but(features=features))

    def lean(method):
        """The signature's effect on the log-odds, over that of the topic."""
        texts = [shape(row(50, label, shortcut)) for label in (0, 1) for shortcut in (0, 1)]
        logits = session.fit(method).head.logits(session.view(method).encode(texts))
        odds = (logits[:, 1] - logits[:, 0]).reshape(2, 2)
        return np.diff(odds, axis=1).mean() / np.diff(odds, axis=0).mean()

    # Word counts get all these production rows right already, which leaves little to correct.
    share = 1 if (cure.name, features) == ("production", "words") else 0.8
    assert abs(lean("recommended")) < share * lean("original")
    assert len(compare(session)) > 1
