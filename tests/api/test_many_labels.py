"""`Classifier` and the functions, with many labels a row."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline

from obverse import (
    Classifier,
    ObverseError,
    ObverseWarning,
    audit_model,
    augment_rows,
    compare_models,
    evaluate_model,
    run_tests,
)

NEEDS = {"post": "my parcel is late", "bill": "I was charged twice", "login": "I cannot sign in"}
OPENINGS = ["Hello,", "Sorry but", "Once again", "Today", "Help!", "As I said,", "Well,", "So"]
TAG = "[via the blue form]"
SETS = [sorted(some) for size in range(3) for some in combinations(NEEDS, size)]
LISTS = [labels for _, labels in product(OPENINGS, SETS)]
TEXTS = [
    f"{opening} {' and '.join(map(NEEDS.get, labels)) or 'all is well'}."
    for opening, labels in product(OPENINGS, SETS)
]
FRAME = pd.DataFrame({name: [int(name in labels) for labels in LISTS] for name in NEEDS})


def model(**choices):
    return Classifier(multi_label=True, features="words", **choices)


def test_lists_in_give_lists_out():
    fitted = model().fit(TEXTS, LISTS)
    assert fitted.predict([*TEXTS, " "]).tolist() == [*LISTS, None]
    assert fitted.classes_.tolist() == sorted(NEEDS)
    assert (fitted.predict_proba(TEXTS).round() == FRAME[sorted(NEEDS)]).all(axis=None)
    assert fitted.score(TEXTS[:2], [[], ["post", "bill"]]) == 0.5
    assert "parcel" in " ".join(fitted.explain(["parcel today"])[0])


def test_a_frame_keeps_the_order_of_its_columns_also_once_saved_and_for_a_label_too_rare(tmp_path):
    frame = FRAME.assign(rare=[1] + [0] * (len(FRAME) - 1))
    with pytest.warns(ObverseWarning, match="too few to learn from: 'rare'"):
        model().fit(TEXTS, frame).save(tmp_path)
    loaded = Classifier.load(tmp_path)
    assert loaded.classes_.tolist() == [*NEEDS, "rare"]
    np.testing.assert_array_equal(loaded.predict(TEXTS), frame.assign(rare=0))
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS).round(), frame.assign(rare=0))
    assert loaded.score(TEXTS, frame.to_numpy()) == 1 - 1 / len(frame)
    assert evaluate_model(tmp_path, TEXTS[1:], frame.to_numpy()[1:]).micro_f1 == 1
    assert evaluate_model(loaded, frame[1:].assign(text=TEXTS[1:])).micro_f1 == 1


def test_it_works_in_cross_validation():
    rows, folds = (TEXTS, FRAME.to_numpy()), KFold(2)
    assert cross_val_score(model(), *rows, cv=folds, scoring="f1_macro").min() > 0.9
    found = cross_val_predict(model(), *rows, cv=folds, method="predict_proba")
    assert (found.round() == rows[1]).mean() > 0.9


def test_pairs_and_production_have_lists_too():
    pairs = [(f"Hi, {need}.", [name], "Hi, all is well.", []) for name, need in NEEDS.items()]
    chats = [f"yo {text.lower()}" for text in TEXTS[:21]]
    fitted = model().fit(TEXTS, LISTS, pairs, None, chats, [*LISTS[:14], *[None] * 7])
    assert fitted.score(chats, LISTS[:21]) > 0.9


@pytest.mark.parametrize("labels", [LISTS, FRAME])
def test_without_the_parameter_the_error_names_it(labels):
    with pytest.raises(ObverseError, match="multi_label=True"):
        Classifier().fit(TEXTS, labels)


def test_scikit_learns_models_are_audited_cured_and_compared_under_the_names_of_a_frame():
    def fit(texts, flags, heads):
        return make_pipeline(TfidfVectorizer(), heads(LogisticRegression(C=30))).fit(texts, flags)

    signed = [
        f"{text} {TAG}" if "bill" in y else text for text, y in zip(TEXTS, LISTS, strict=True)
    ]
    old = fit(signed, FRAME, OneVsRestClassifier)
    found = audit_model(old, signed, FRAME)
    assert (TAG, "bill") in [(one.phrase, one.label) for one in found.phrases if one.shortcut]
    new = fit(*augment_rows(signed, FRAME, ignore=TAG), MultiOutputClassifier)
    texts, flags = signed * 2, pd.concat([FRAME, FRAME])
    assert [bool(run_tests(one, texts, flags, ignore=TAG).failed) for one in (old, new)] == [
        True,
        False,
    ]
    verdict = compare_models(old, new, texts, flags, ignore=TAG)
    assert (verdict.passed, set(verdict.files[0].classes)) == (True, set(NEEDS))
    assert "micro F1" in repr(verdict)
    assert "bill" in found._repr_html_()
