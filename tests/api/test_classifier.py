import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from obverse import Classifier, ObverseError, ObverseWarning
from obverse.model import session
from tests.samples import PAIRS, REVIEWS, SMALL_ENCODER, TEST, needs_cuda, read_csv

TEXTS, LABELS = pl.read_csv(REVIEWS).to_dict(as_series=False).values()
TESTS = pl.read_csv(TEST)


@pytest.fixture(scope="module")
def fitted():
    return Classifier().fit(TEXTS, LABELS, PAIRS)


def test_it_is_the_model_that_the_command_trains(fitted, model_folder):
    loaded = Classifier.load(model_folder)
    np.testing.assert_array_equal(
        loaded.predict_proba(TESTS["text"]), fitted.predict_proba(TESTS["text"])
    )
    assert loaded.get_params() == fitted.get_params()


@pytest.mark.parametrize(
    "pairs",
    [pl.read_csv(PAIRS), pd.read_csv(PAIRS), read_csv(PAIRS), pl.read_csv(PAIRS).rows()],
    ids=["polars", "pandas", "dicts", "tuples"],
)
def test_pairs_come_in_any_form(fitted, pairs):
    model = Classifier().fit(pl.Series(TEXTS), pd.Series(LABELS), pairs)
    np.testing.assert_array_equal(model.model_.head.weights, fitted.model_.head.weights)


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series, pd.DataFrame])
def test_it_works_in_cross_validation(column):
    assert cross_val_score(Classifier(), column(TEXTS), np.array(LABELS), cv=2).min() > 0.9


def test_it_works_in_a_pipeline_and_clones_and_pickles(fitted):
    frame = pd.DataFrame({"review": TEXTS})
    steps = make_pipeline(FunctionTransformer(lambda rows: rows["review"]), clone(fitted))
    steps.fit(frame, LABELS, classifier__pairs=PAIRS)
    assert (
        steps.predict(frame).tolist() == pickle.loads(pickle.dumps(fitted)).predict(TEXTS).tolist()
    )
    with pytest.raises(NotFittedError):
        clone(fitted).predict(TEXTS)


@pytest.mark.parametrize("names", [(10, 2), (True, False), ("zebra", "Ant")])
def test_probabilities_are_keyed_by_label_and_labels_keep_their_type(tmp_path, names):
    labels = [names[label == "positive"] for label in LABELS]
    Classifier().fit(TEXTS, labels).save(tmp_path)
    model = Classifier.load(tmp_path)
    predicted = model.predict(TEXTS)
    assert [(type(one), one) for one in predicted.tolist()] == [(type(one), one) for one in labels]
    np.testing.assert_array_equal(
        model.classes_[model.predict_proba(TEXTS).argmax(axis=1)], predicted
    )


def test_one_seed_gives_one_model_whatever_the_global_state(fitted):
    np.random.seed(99)
    before = np.random.get_state()[1].copy()
    again = Classifier().fit(TEXTS, LABELS, PAIRS)
    assert again.model_.temperature == fitted.model_.temperature
    np.testing.assert_array_equal(np.random.get_state()[1], before)


def test_empty_texts_are_skipped_and_never_predicted():
    with pytest.warns(ObverseWarning, match="rows 72, 73, 74"):
        model = Classifier().fit([*TEXTS, None, float("nan"), "x"], [*LABELS, "a", "b", pd.NA])
    assert model.predict(["What a lovely cafe", " ", None]).tolist() == ["positive", None, None]
    assert model.score(["What a lovely cafe", " "], ["positive", "negative"]) == 1


def test_scoring_names_the_labels_that_it_does_not_know(fitted):
    with pytest.raises(ObverseError, match="does not know the labels 'Negative', 'Positive'"):
        fitted.score(TEXTS, [label.title() for label in LABELS])


@pytest.mark.parametrize("names", [(1, 2), ("negative", "positive")])
def test_labels_that_scikit_learn_recodes_never_turn_the_pairs_around(names):
    labels = np.array([names[label == "positive"] for label in LABELS])
    pairs = [(p["text"], names[0], p["revised"]) for p in read_csv(PAIRS) if p["label"] < "p"]
    with pytest.raises(ObverseError, match="cross_val_predict"):
        cross_val_predict(
            Classifier(), TEXTS, labels, cv=2, method="predict_proba", params={"pairs": pairs}
        )


def test_it_abstains_below_a_confidence(fitted):
    confidence = fitted.predict_proba(TESTS["text"]).max(axis=1)
    careful = pickle.loads(pickle.dumps(fitted)).set_params(abstain_below=np.median(confidence))
    answered = [label is not None for label in careful.predict(TESTS["text"])]
    assert answered == list(confidence >= np.median(confidence))


def test_three_classes_need_only_a_chain_of_pairs():
    needs = {
        "bill": [
            "I was charged twice",
            "my invoice is wrong",
            "the fee is too high",
            "refund my payment",
        ],
        "post": [
            "my parcel is late",
            "the courier never came",
            "track my package",
            "the delivery is lost",
        ],
        "login": [
            "I forgot my password",
            "I cannot sign in",
            "my account is locked",
            "reset my username",
        ],
    }
    styles = ["Dear Sir or Madam, {}. Yours faithfully.", "yo {} lol", "My mother says that {}."]
    names = list(needs)
    rows = [(styles[i].format(need), name) for i, name in enumerate(names) for need in needs[name]]
    pairs = [
        (styles[a].format(old), names[a], styles[a].format(new), names[b])
        for a, b in ((0, 1), (2, 1))
        for old, new in zip(needs[names[a]], needs[names[b]], strict=True)
    ]
    moved = [
        (styles[i - 1].format(need), name) for i, name in enumerate(names) for need in needs[name]
    ]
    plain, cured = (Classifier().fit(*zip(*rows, strict=True), given) for given in (None, pairs))
    assert plain.score(*zip(*moved, strict=True)) < 0.5
    assert cured.score(*zip(*moved, strict=True)) > 0.9


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        (["a", "b"], ["x", "x"], {}, "at least two classes"),
        (["a", "b", "c"], ["x", "x", "y"], {}, r"too few rows of 'y'"),
        (["a", "b"], ["x"], {}, "2 texts and 1 labels"),
        ("abcd", list("xxyy"), {}, "must be a list"),
        (list("abcd"), list("xxyy"), {"seed": None}, "whole number"),
        (list("abcd"), list("xxyy"), {"method": "best"}, "not one of"),
        (list("abcd"), list("xxyy"), {"method": "direction"}, "needs pairs"),
    ],
)
def test_mistakes_are_named_before_any_encoding(monkeypatch, texts, labels, options, message):
    monkeypatch.setattr(session, "encoder_for", lambda *_: pytest.fail("it loaded the encoder"))
    with pytest.raises(ObverseError, match=message):
        Classifier(**options).fit(texts, labels)


def test_the_smallest_possible_data_trains():
    texts, pair = ["good", "fine", "bad", "poor"], ("good", 1, "bad")
    assert Classifier().fit(texts, [1, 1, 0, 0], [pair]).predict(texts).tolist() == [1, 1, 0, 0]


@needs_cuda
def test_a_model_trained_on_a_gpu_loads_on_a_cpu(tmp_path):
    on_gpu = Classifier(SMALL_ENCODER, device="cuda").fit(TEXTS, LABELS)
    on_gpu.save(tmp_path)
    on_cpu = Classifier.load(tmp_path).set_params(device="cpu")
    np.testing.assert_allclose(on_cpu.predict_proba(TEXTS), on_gpu.predict_proba(TEXTS), atol=0.02)
