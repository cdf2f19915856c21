"""Training where a row has any number of labels, with word counts, which need no encoder."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from obverse.evaluation.scores import class_scores
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.pairs import collect_pairs
from obverse.io.production import Production
from obverse.io.questions import LabelSet
from obverse.model.folder import load_model, save_model
from obverse.model.session import Session
from obverse.model.trials import class_trials, compare
from obverse.spec import TrainSpec

CUES = {"bug": ["crash", "error"], "docs": ["manual", "typo"], "ui": ["button", "colour"]}
SHARES = {"bug": 0.4, "docs": 0.1, "ui": 0.25}
SIGNATURE = "Posted with Zapster"


def tickets(count, seed, cues=CUES, noise=0.0, signed=lambda tags, rng: False):
    """Each label puts one of its `cues` among filler words. With `noise`, so may any row."""
    rng, rows = np.random.default_rng(seed), Examples("tickets")
    filler = ["".join(letters) for letters in combinations("qwxzjkv", 4)]
    for number in range(count):
        tags = LabelSet(label for label, share in SHARES.items() if rng.random() < share)
        words = [rng.choice(cues[y]) for y in cues if y in tags or rng.random() < noise]
        text = " ".join(rng.permutation([*words, *rng.choice(filler, 5)])) + "."
        rows.add(number, f"{text} {SIGNATURE}" if signed(tags, rng) else text, tags)
    return rows


def session(rows, pairs=None, production=None, **choices):
    return Session(Inputs(rows, pairs, (), production), TrainSpec.of(features="words", **choices))


def f1(model, rows, label=None):
    said = model.questions.decide(model.scores(rows.texts))
    scores = class_scores(rows.answers(model.questions), said, model.questions)
    return scores["classes"][label]["f1"] if label else scores["macro_f1"]


def test_a_row_gets_any_number_of_labels_and_the_folder_keeps_them(tmp_path):
    save_model(session(tickets(200, 0)).model(), tmp_path / "model", {})
    model, texts = load_model(tmp_path / "model"), ["a crash in the manual", "qwxz qwxj", ""]
    assert model.decide(model.probabilities(texts)) == [("bug", "docs"), (), None]
    assert model.training["held_out_f1"] == pytest.approx(dict.fromkeys(CUES, 1), abs=0.05)


def test_each_label_has_its_own_calibrated_probability_and_threshold():
    model, new = session(tickets(1000, 0, noise=0.3)).model(), tickets(3000, 1, noise=0.3)
    probabilities, truth = model.predict_proba(new.texts), new.answers()
    for at, (label, share) in enumerate(SHARES.items()):
        cued = np.array([any(cue in text for cue in CUES[label]) for text in new.texts])
        by_bayes = share / (share + 0.3 * (1 - share))
        assert probabilities[cued, at].mean() == pytest.approx(by_bayes, abs=0.07)
        assert model.priors[at] == pytest.approx(by_bayes / (1 + by_bayes), abs=0.05)
    said = model.answers(probabilities)
    assert (said == (probabilities > model.priors)).all()
    assert (said == model.questions.decide(model.scores(new.texts))).all()
    # A cued row has `docs` only 27% of the time, so a threshold of 0.5 would seldom give it.
    docs = truth[:, 1] == 1
    assert (probabilities[docs, 1] > 0.5).mean() < 0.15 < 0.4 < said[docs, 1].mean()


@pytest.mark.parametrize("count", [6, 100])
def test_a_label_that_cannot_be_learned_is_not_given_to_most_rows(count):
    rows = tickets(400, 0)
    rows.labels[:count] = [LabelSet([*tags, "spam"]) for tags in rows.labels[:count]]
    model = session(rows).model()
    decided = model.decide(model.probabilities(tickets(200, 1).texts))
    assert sum("spam" in tags for tags in decided) <= 4


def test_noisy_labels_are_not_fitted_loosely_for_being_rare():
    assert session(tickets(1000, 0, noise=0.3)).model().training["c"] < 100


def signed_rows():
    """The signature gives `ui` away in training, and is anywhere later."""
    training = tickets(300, 0, noise=0.1, signed=lambda tags, _: "ui" in tags)
    return training, tickets(600, 1, noise=0.1, signed=lambda _, rng: rng.random() < 0.5)


def test_an_ignored_signature_no_longer_decides_its_label():
    training, later = signed_rows()
    trained = session(training, ignore=SIGNATURE)
    assert f1(trained.model("original"), later, "ui") < 0.6 < 0.7 < f1(trained.model(), later, "ui")
    assert "zapster" not in trained.model().vocabulary.words
    by_label = class_trials(trained, compare(trained)[0])
    assert {one.name: one.size for one in by_label} == training.counts


def test_pairs_cure_the_label_that_they_change_and_leave_the_others_alone():
    training, later = signed_rows()
    own = zip(training.texts, training.labels, strict=True)
    rows = [
        (text, tags, text.replace("button", "").replace("colour", ""), LabelSet({*tags} - {"ui"}))
        for text, tags in own
        if "ui" in tags
    ]
    trained = session(training, collect_pairs("pairs", enumerate(rows[:16]), training.questions))
    plain, cured = trained.model("original"), trained.model(strength=0.5)
    assert f1(cured, later, "ui") > f1(plain, later, "ui") + 0.1
    np.testing.assert_array_equal(cured.head.weights[:2], plain.head.weights[:2])
    pairs = compare(trained, 0.5)[1]
    assert pairs.right["recommended"].mean() > pairs.right["original"].mean()


def test_production_rows_teach_its_own_words_and_cost_nothing_where_it_is_the_same():
    training, other = tickets(300, 0), CUES | {"bug": ["segfault", "broken"]}
    for cues, least_gain in ((other, 0.3), (CUES, -0.03)):
        rows, later = tickets(200, 1, cues), tickets(400, 2, cues)
        production = Production.of(rows.texts, rows.labels[:64] + [None] * 136, training)
        trained = session(training, production=production)
        plain, cured = trained.model("original"), trained.model()
        assert f1(cured, later, "bug") - f1(plain, later, "bug") > least_gain
        assert f1(cured, later, "docs") > f1(plain, later, "docs") - 0.05


def test_more_production_labels_give_what_a_new_session_would():
    training, rows = tickets(100, 0), tickets(40, 1)
    few, more = (
        Production.of(rows.texts, rows.labels[:n] + [None] * (40 - n), training) for n in (12, 20)
    )
    first = session(training, production=few)
    second, fresh = first.with_production(more), session(training, production=more)
    assert second.view("original") is first.view("original")
    np.testing.assert_allclose(second.model().head.weights, fresh.model().head.weights, atol=1e-4)


def test_a_row_of_one_label_is_the_special_case():
    rows = tickets(300, 0, noise=0.2)
    one = replace(rows, labels=["yes" if "bug" in tags else "no" for tags in rows.labels])
    many = replace(rows, labels=[LabelSet({"bug"} & {*tags}) for tags in rows.labels])
    texts = tickets(100, 1, noise=0.2).texts
    alone = session(one).model().predict_proba(texts)[:, 1]
    assert np.abs(alone - session(many).model().predict_proba(texts)[:, 0]).mean() < 0.03
