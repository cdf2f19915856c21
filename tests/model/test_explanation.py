"""Explanations of a model whose reasons are known, and of a real one."""

import csv
import io
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from obverse import Classifier
from obverse.encoding.encoder import Inspection
from obverse.language.cleaning import Cleaning
from obverse.model.explanation import explain
from obverse.model.folder import load_model
from obverse.model.trained import Head, Model
from obverse.records import fields_of, joined

WEIGHTS = {"superb": 3, "fine": 1, "okay": 0.5, "dull": -2, "好吃": 2, "👍": 1, "отлично": 2}
FILLER = "and so it went on " * 40


class Counts:
    """Features that count the words of `WEIGHTS` among a field's first `max_tokens` words."""

    max_tokens, words_read = 500, 0

    def encode(self, texts, quiet):
        read = [" ".join(w for f in fields_of(t) for w in f.lower().split()[:500]) for t in texts]
        self.words_read += sum(len(text.split()) for text in read)
        return np.array([[text.count(word) for word in WEIGHTS] for text in read], np.float32)

    def inspect(self, texts):
        return (Inspection(len(joined(text).split()) > 500, False) for text in texts)


@pytest.fixture
def features(monkeypatch):
    counts = Counts()
    monkeypatch.setattr(Model, "load_features", lambda _: counts)
    return counts


@pytest.fixture
def model(features):
    head = Head(np.outer([0, 1], list(WEIGHTS.values())), np.zeros(2))
    return Model(["bad", "good"], None, head, temperature=2.0)


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("Fine cast, okay plot, dull end, SUPERB score", [("SUPERB", 1.5), ("Fine", 0.5)]),
        ("Dull, dull, dull, if superb", [("Dull", 3.0)]),
        (("A fine one", "It is superb"), [("superb", 1.5), ("fine", 0.5)]),
        ("Всё отлично👍", [("отлично", 1.0), ("👍", 0.5)]),
        ("好吃的菜", [("好吃", 1.0)]),
        (f"{FILLER} fine {FILLER} superb {FILLER * 99} dull", [("superb", 1.5), ("fine", 0.5)]),
        (f"fine {FILLER * 3} superb", [("fine", 0.5)]),
        ("Nothing counts", []),
        ("?!", []),
        ("", []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_reasons_are_the_words_that_the_label_depends_on(model, text, reasons):
    assert list(explain(model, [text])) == [reasons]


def test_what_is_ignored_or_unanswered_has_no_reason(model):
    ignoring = replace(model, cleaning=Cleaning(["superb"]))
    assert list(explain(ignoring, ["Fine, superb", "Superb"])) == [[("Fine", 0.5)], []]
    assert list(explain(replace(model, abstain_below=0.7), ["fine"])) == [[]]


def test_a_model_that_reads_in_windows_is_explained_to_the_end(model_folder):
    model = load_model(model_folder)
    text = "The next stop on the line is the one by the river. " * 60 + "It was dreadful."
    [whole], [start] = (explain(one, [text]) for one in (model, replace(model, windows=None)))
    assert whole[0].word == "dreadful"
    assert "dreadful" not in [reason.word for reason in start]


def test_each_of_many_labels_gives_its_own_reasons(model):
    weights = np.zeros((3, len(WEIGHTS)))
    weights[[0, 0, 1, 2], [0, 1, 2, 3]] = 80, 40, 4, 4
    head = Head(weights, np.full(3, -1.0))
    tags = replace(model, labels=["a", "b", "c"], head=head, multi_label=True)
    found = list(explain(tags, ["Fine, okay and superb", "Nothing counts"]))
    assert found == [[("superb", 40), ("okay", 2), ("Fine", 20)], []]


def test_any_other_classifier_is_explained_by_its_scores(model):
    other = SimpleNamespace(labels=model.labels, scores=model.scores)
    assert list(explain(other, ["A superb end"])) == [[("superb", pytest.approx(1.5))]]


def test_a_long_text_costs_a_few_readings_of_it(model, features):
    [[reason]] = explain(model, [" ".join([*map("w{}".format, range(300)), "fine"] * 100)])
    assert reason.word == "fine"
    assert features.words_read < 8 * features.max_tokens


def test_the_command_and_python_name_the_same_words(cli, model_folder):
    texts = ["I saw it on Monday and it was dreadful", " "]
    out = cli("predict", model_folder, "--explain", *(f"--input={text}" for text in texts)).out
    rows = list(csv.DictReader(io.StringIO(out)))
    assert list(rows[0])[:3] == ["text", "prediction", "because"]
    found = Classifier.load(model_folder).explain(texts)
    assert [row["because"] for row in rows] == list(map(", ".join, found))
    assert (found[0][0], found[1]) == ("dreadful", [])
