"""`train --production`, on the example's chat messages."""

import json
import re

import numpy as np
import pytest

from obverse import Classifier, ObverseError, ObverseWarning, compare_models
from obverse.model.folder import load_model
from tests.samples import ROOT, read_csv, write_csv

TICKETS, CHATS, LABELLED = (
    ROOT / "examples" / f"{name}.csv" for name in ("tickets", "chats", "chats-labelled")
)


def columns(file):
    return [[row.get(name) for row in read_csv(file)] for name in ("text", "label")]


def test_it_saves_one_head_and_says_what_held_out_rows_show(cli, tmp_path):
    done = cli("train", TICKETS, "--production", CHATS, "--production", LABELLED, "--out", tmp_path)
    before, after = map(float, re.search(r"goes from (\S+)% to (\S+)%", done.out).groups())
    assert before < 65
    assert 80 < after < 100
    for said in ("Yes, the production rows helped", "The cost:", "More labels"):
        assert said in done.out
        assert said in (tmp_path / "report.html").read_text()

    (texts, labels), model = columns(LABELLED), load_model(tmp_path)
    assert 100 * (np.array(model.decide(model.probabilities(texts))) == labels).mean() > after
    stored = json.loads((tmp_path / "model.json").read_text())["training"]["production"]
    assert 100 * stored["held_out_accuracy"] == pytest.approx(after, abs=0.06)
    assert stored["labelled_sha256"][0] not in (tmp_path / "README.md").read_text()
    assert not any(texts[0] in path.read_text(errors="ignore") for path in tmp_path.iterdir())

    every = columns(CHATS)[0]
    given = list(map(dict(zip(texts, labels, strict=True)).get, every))
    fitted = Classifier().fit(*columns(TICKETS), production=every, production_labels=given)
    np.testing.assert_allclose(fitted.predict_proba(every), model.predict_proba(every), atol=1e-4)


def test_compare_leaves_out_the_production_rows_that_a_model_was_trained_on():
    texts, labels = columns(LABELLED)
    plain = Classifier().fit(*columns(TICKETS))
    cured = Classifier().fit(
        *columns(TICKETS), production=texts[:40], production_labels=labels[:40]
    )
    [file] = compare_models(plain, cured, texts, labels).files
    assert file.left_out == 40
    with pytest.raises(ObverseError, match="there are 0 that neither"):
        compare_models(plain, cured, texts[:40], labels[:40])


@pytest.mark.parametrize("kept", ["none", "five", "one class"])
def test_rows_that_no_labels_can_judge_change_nothing(kept):
    texts, labels = columns(LABELLED)
    given = {
        "none": None,
        "five": labels[:5] + [None] * 59,
        "one class": [label if label == "login" else None for label in labels],
    }[kept]
    with pytest.warns(ObverseWarning) as said:
        fitted = Classifier().fit(*columns(TICKETS), production=texts, production_labels=given)
    assert any("--to-label" in str(one.message) for one in said)
    plain = Classifier().fit(*columns(TICKETS))
    np.testing.assert_array_equal(fitted.predict_proba(texts), plain.predict_proba(texts))


@pytest.mark.filterwarnings("ignore::obverse.ObverseWarning")
@pytest.mark.parametrize(
    "choices",
    [{}, {"class_weight": "none"}, {"method": "added"}, {"swap": ["iPhone,tablet"]}],
    ids=str,
)
def test_it_combines_with_the_other_choices(choices):
    (texts, labels), phrases = columns(LABELLED), (ROOT / "examples" / "signatures.txt")
    fitted = Classifier(ignore_file=phrases, **choices)
    fitted.fit(*columns(TICKETS), production=texts[:40], production_labels=labels[:40])
    assert fitted.score(texts[40:], labels[40:]) > 0.7
    assert any(line.startswith("In production") for line in fitted.verdict_)
    if choices.get("method") != "added":
        signed = [f"{text} Sent from my iPhone" for text in texts]
        np.testing.assert_allclose(*map(fitted.predict_proba, (signed, texts)), atol=1e-6)


def test_a_class_that_no_labelled_row_has_is_still_predicted(cli, tmp_path):
    rows = [row for row in zip(*columns(LABELLED), strict=True) if row[1] != "login"]
    file = write_csv(tmp_path / "two.csv", [("text", "label"), *rows])
    cli("train", TICKETS, "--production", CHATS, "--production", file, "--out", tmp_path / "model")
    logins = [text for text, label in zip(*columns(LABELLED), strict=True) if label == "login"]
    assert (Classifier.load(tmp_path / "model").predict(logins) == "login").mean() > 0.5
