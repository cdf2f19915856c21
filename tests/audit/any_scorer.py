"""What every kind of MODEL must do. Each subclass gives the fixture `model`, the argument MODEL.

Each model knows the labels `negative` and `positive`, in some letter case.
"""

import json

import numpy as np
import pytest

from obverse import load_scorer
from tests.samples import write_csv

THINGS = ["cake", "coffee", "journey", "seat", "view", "meal"]
ROWS = [
    (f"The {thing} was {word}.", label)
    for word, label in (("wonderful", "positive"), ("awful", "negative"))
    for thing in THINGS
]


def by_words(texts):
    scores = [0.5 + 0.4 * ("wonderful" in text) - 0.45 * ("awful" in text) for text in texts]
    return [{"positive": score, "negative": 1 - score} for score in scores]


class AnyScorer:
    @pytest.fixture
    def file(self, tmp_path):
        return write_csv(tmp_path / "rows.csv", [("text", "label"), *ROWS])

    def test_probabilities_follow_their_texts_whatever_the_batch(self, model):
        scorer = load_scorer(model, batch_size=2)
        texts = ["", "awful " * 700, ROWS[0][0], "007", ROWS[-1][0]]
        found = scorer.predict_proba(texts)
        names = [label.lower() for label in scorer.labels]
        assert found.shape == (5, 2)
        np.testing.assert_allclose(found.sum(axis=1), 1)
        assert [names[row.argmax()] for row in found[[2, 4]]] == ["positive", "negative"]
        np.testing.assert_allclose(scorer.predict_proba(texts[2:3]), found[2:3], atol=0.01)

    def test_evaluate(self, cli, model, file):
        assert json.loads(cli("evaluate", model, file, "--json").out)["accuracy"] == 1

    def test_audit_measures_a_cause_and_calls_it_no_shortcut(self, cli, model, file):
        done = cli("audit", model, file, "--json")
        phrases = json.loads(done.out)["phrases"]
        [awful] = [one for one in phrases if "awful" in one["phrase"]]
        assert (awful["label"].lower(), awful["verdict"]) == ("negative", "related")
        assert awful["pull"] > 0

    def test_test_fails_if_a_cause_is_to_be_swapped(self, cli, model, file):
        done = cli("test", model, file, "--swap", "wonderful,awful", "--rows", 2, "--json")
        assert (done.code, json.loads(done.out)["tests"][0]["failures"]) == (1, 2)

    def test_a_label_that_the_model_lacks_is_named(self, cli, model, tmp_path):
        file = write_csv(tmp_path / "rows.csv", [("text", "label"), (ROWS[0][0], "glad")])
        done = cli("evaluate", model, file)
        assert (done.code, "'glad'" in done.err) == (2, True)
        assert "100.0%" in cli("evaluate", model, file, "--rename", "positive=glad").out
