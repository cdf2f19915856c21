"""Probabilities are true to the classes' shares, and decisions weigh the classes alike."""

import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from obverse import Classifier, evaluate_model
from obverse.encoding.features import Features
from obverse.evaluation.served_scorer import read_answers
from obverse.model.folder import load_model

pytestmark = pytest.mark.filterwarnings("ignore:.*is rare")


@pytest.fixture
def clouds(monkeypatch):
    """Texts whose vectors form two overlapping clouds, so that the true probability is known."""

    def vector(text):
        rare, number = map(int, text.split()[1:])
        noise = np.random.default_rng([rare, number]).normal(size=24)
        return 0.1 * (noise + 2.0 * rare * np.eye(24)[0])

    monkeypatch.setattr(
        Features, "encode", lambda _, texts, quiet=False: np.float32(list(map(vector, texts)))
    )

    def draw(common, rare, start=0):
        rows = [(y, n) for y, size in enumerate((common, rare)) for n in range(start, start + size)]
        return [f"row {y} {n}" for y, n in rows], [("common", "rare")[y] for y, _ in rows]

    return draw


@pytest.mark.parametrize("ratio", [1, 10, 100])
def test_probabilities_follow_the_shares_and_decisions_do_not(clouds, ratio):
    rare_rows = max(50, 1000 // ratio)
    model = Classifier().fit(*clouds(rare_rows * ratio, rare_rows))
    texts, labels = clouds(2 * rare_rows * ratio, 2 * rare_rows, start=5000)
    rare = model.predict_proba(texts)[:, 1]
    assert rare.mean() == pytest.approx(1 / (1 + ratio), rel=0.25)
    likely = rare >= np.quantile(rare, 0.9)
    share = (np.array(labels) == "rare")[likely].mean()
    assert rare[likely].mean() == pytest.approx(share, rel=0.25)

    texts, labels = clouds(500, 500, start=20000)
    right = (model.predict(texts) == labels).reshape(2, -1).mean(axis=1)
    assert right.min() > 0.65  # at best, 0.84


def test_every_caller_gets_the_decision_and_not_the_likeliest_label(clouds, tmp_path):
    fitted = Classifier().fit(*clouds(600, 20))
    texts, labels = clouds(100, 100, start=1000)
    decided = fitted.predict(texts)
    assert (decided != fitted.classes_[fitted.predict_proba(texts).argmax(axis=1)]).sum() > 20

    fitted.save(tmp_path)
    assert json.loads((tmp_path / "model.json").read_text())["format"] == 3
    model = load_model(tmp_path)
    assert [row[0] for row in model.predict_rows(texts)] == list(decided)

    def served(texts):
        rows = model.predict_rows([text if text[:3] == "row" else "row 0 0" for text in texts])
        return read_answers([dict(zip(model.output_columns, r, strict=True)) for r in rows], [])

    accuracy = (decided == labels).mean()
    assert fitted.score(texts, labels) == accuracy
    for scorer in (fitted, tmp_path, served):
        assert evaluate_model(scorer, texts, labels)["accuracy"] == accuracy


def test_an_answer_is_as_likely_as_abstain_below_asks(clouds):
    model = Classifier(abstain_below=0.3).fit(*clouds(600, 20))
    texts, _ = clouds(100, 100, start=1000)
    decided, rare = model.predict(texts), model.predict_proba(texts)[:, 1]
    assert set(decided) == {"common", "rare", None}
    assert rare[decided == "rare"].min() >= 0.3


def test_an_estimator_is_judged_at_its_own_threshold():
    texts, labels = ["cheap pills", "cheap lunch", "lunch today", "see you"], ["z", "z", "a", "a"]
    strict = FixedThresholdClassifier(MultinomialNB(), threshold=0.99)
    model = make_pipeline(CountVectorizer(), strict).fit(texts, labels)
    assert evaluate_model(model, texts, labels)["accuracy"] == 0.5
