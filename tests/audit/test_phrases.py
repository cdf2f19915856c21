"""The audit of phrases, with the real encoder as its judge."""

import json
import shlex
import subprocess

import numpy as np
import pytest
from scipy.special import expit

from obverse import Classifier, ObverseError, audit_model
from obverse.language.label_names import name_in_words
from obverse.report.audit import audit_page
from obverse.report.shell import shell_command
from obverse.report.training_shortcuts import training_shortcuts
from tests.audit import made_up
from tests.audit.made_up import SIGNATURE, messages, messages_file
from tests.samples import REVIEWS, read_csv

TEXTS, LABELS = messages()
ROWS = list(zip(TEXTS, LABELS, strict=True))
OPINIONS = {"negative": "awful", "positive": "great"}
NUMBERS = [int(label == "delivery") for label in LABELS]


def test_a_signature_is_a_shortcut_and_the_causes_are_not():
    first, *others = audit_model(made_up.misled, TEXTS, LABELS).phrases
    assert (first.phrase, first.shortcut) == (SIGNATURE, True)
    assert (first.pull, first.drop) == pytest.approx((5, 5))
    assert {(one.prediction, one.changed_prediction) for one in first.examples} == {
        ("refund", "delivery")
    }
    assert {one.verdict for one in others} == {"related"}


def test_a_signature_that_the_model_ignores_is_no_shortcut():
    found = audit_model(made_up.fair, TEXTS, LABELS)
    [signature] = [one for one in found.phrases if one.phrase == SIGNATURE]
    assert (found.shortcuts, signature.verdict, signature.reliance) == ([], "weak", 0)


def test_numbers_as_labels_need_a_description_or_pairs():
    blind = audit_model(made_up.numbered, TEXTS, NUMBERS)
    assert (blind.shortcuts, blind.undescribed, blind.words) == ([], [0, 1], [])
    described = audit_model(
        made_up.numbered, TEXTS, NUMBERS, describe={0: "a refund", 1: "a late delivery"}
    )
    assert (described.shortcuts, described.undescribed) == ([SIGNATURE], [])
    pairs = [(text, 1, text.replace(SIGNATURE, ""), 1) for text in TEXTS[18:21]]
    assert audit_model(made_up.numbered, TEXTS, NUMBERS, pairs=pairs).shortcuts == [SIGNATURE]
    with pytest.raises(ObverseError, match="--describe names"):
        audit_model(made_up.numbered, TEXTS, NUMBERS, describe={2: "other"})


@pytest.mark.parametrize("names", [("fake", "real"), ("other", "disaster"), ("ham", "not ham")])
def test_ordinary_labels_are_always_judged_even_if_they_do_not_fit_their_texts(names):
    model = made_up.by_weights(made_up.CAUSES | {"bob's": 5}, names)
    found = audit_model(model, TEXTS, [names[number] for number in NUMBERS])
    assert (found.shortcuts[0], found.undescribed) == (SIGNATURE, [])


@pytest.mark.parametrize("described", [{0: "a refund"}, {1: "a late delivery"}])
def test_one_description_is_enough_whichever_label_has_the_signature(described):
    found = audit_model(made_up.numbered, TEXTS, NUMBERS, describe=described)
    assert (found.shortcuts, found.undescribed) == ([SIGNATURE], [])


def test_reliance_is_the_share_of_the_gap_that_the_cue_accounts_for():
    [signature] = audit_model(made_up.by_weights({"bob's": 5}), TEXTS, LABELS, top=1).phrases
    assert (signature.strength, signature.reliance) == pytest.approx((1, 5 / 6))


def test_a_cue_that_works_only_beside_another_word_is_leaned_on():
    def model(texts):
        odds = [6 * ("Bob" in text and "my" in text.lower()) - 3 for text in texts]
        return [{"delivery": expit(x), "refund": expit(-x)} for x in odds]

    texts = [text.replace("my ", "the ") if y == "refund" else text for text, y in ROWS]
    [signature] = [one for one in audit_model(model, texts, LABELS).phrases if one.shortcut]
    assert (signature.phrase, signature.pull) == (SIGNATURE, 0)


@pytest.mark.parametrize(
    ("tag", "is_shortcut"),
    [
        ("[Shipping help desk]", True),
        ("【来自手机客户端】", True),
        ("The delivery is late.", False),
    ],
)
def test_what_the_model_leans_on_most_comes_first_whatever_its_verdict(tag, is_shortcut):
    model = made_up.by_weights(made_up.CAUSES | {tag.lower(): 9})
    found = audit_model(model, *messages(tag))
    assert (found.phrases[0].phrase, found.phrases[0].shortcut) == (tag, is_shortcut)
    reliances = [one.reliance for one in found.phrases]
    assert reliances == sorted(reliances, reverse=True)


def test_a_greeting_is_measured_in_the_field_that_has_it():
    def model(rows):
        return made_up.by_weights({"dear team": 4})([body for _, body in rows])

    rows = [
        ("Hello", "Dear team, " * (label == "delivery") + text)
        for text, label in zip(*messages(""), strict=True)
    ]
    first = audit_model(model, rows, LABELS).phrases[0]
    assert (first.phrase, first.shortcut, first.pull) == (
        "Dear team,",
        True,
        pytest.approx(4),
    )


def test_a_function_word_is_listed_and_a_negation_is_never_to_be_ignored():
    texts = [f"Order {n} has {'not ' * (n % 2)}come" for n in range(40)]
    found = audit_model(
        made_up.by_weights({" not ": 6, " not": 1}), texts, ["refund", "delivery"] * 20
    )
    assert "not" in found.phrases[0].phrase
    assert not found.cure


@pytest.mark.parametrize(
    ("label", "words"),
    [(0, None), ("LABEL_1", None), ("C17", None), (True, None), ("lostCard_2", "lost card")],
)
def test_the_words_of_a_label(label, words):
    assert name_in_words(label) == words


def test_a_topic_is_unrelated_to_a_sentiment_and_an_opinion_is_not():
    rows = read_csv(REVIEWS)
    texts = [f"{row['text']} It was {OPINIONS[row['label']]}, we said." for row in rows[:30]]
    texts += [row["text"] for row in rows[30:]]
    function = made_up.by_weights({"coffee": 1, "train": -1}, ("negative", "positive"))
    found = audit_model(function, texts, [row["label"] for row in rows])
    related = " ".join(one.phrase for one in found.phrases if one.verdict == "related")
    assert {"train", "coffee"} <= {word.word for word in found.words}
    assert all(opinion in related for opinion in OPINIONS.values())


def test_a_term_is_measured_though_no_text_holds_it():
    function = made_up.by_weights(made_up.CAUSES | {"lisbon": -3})
    found = audit_model(function, TEXTS, LABELS, terms=["Lisbon"], top=1)
    [term] = [one for one in found.phrases if one.phrase == "Lisbon"]
    assert term.label == "refund"
    assert (term.pull, term.drop) == (pytest.approx(3), None)
    assert (term.shortcut, len(found.phrases)) == (True, 2)


def test_the_command_ends_with_a_cure_and_the_page_escapes_the_phrase(cli, tmp_path):
    file, page = messages_file(tmp_path / "my rows.csv"), tmp_path / "audit.html"
    arguments = "audit", "tests.audit.made_up:misled", file
    done = cli(*arguments, "--report", page)
    words = shlex.split(done.out.splitlines()[-1])
    assert words[:6] == ["obverse", "train", str(file), "--ignore", SIGNATURE, "--out"]
    assert "$PHONE &lt;b&gt;" in page.read_text()
    assert "<b>" not in page.read_text()
    found = json.loads(cli(*arguments, "--json").out)
    assert shlex.split(found["command"]) == words
    assert {"phrase": SIGNATURE, "label": "delivery", "shortcut": True}.items() <= (
        found["phrases"][0].items()
    )
    assert "phone" in {one["word"] for one in found["words"]}
    assert "--report would overwrite the input" in cli(*arguments, "--report", file).err


def test_a_shell_gets_back_every_word():
    words = ["it's", "$HOME `id` !!", "a\\b\x1b[2J'\x85", "-x", "", "é\n"]
    line = shell_command(["printf", r"%s\0", *words])
    assert line.isprintable()
    assert subprocess.check_output(["bash", "-c", line]).decode().split("\0")[:-1] == words


def test_the_training_report_shows_the_pull_before_and_after():
    plain = Classifier().fit(TEXTS, LABELS).model_
    unsigned = Classifier().fit(*messages("")).model_
    labels = np.array([plain.labels.index(label) for label in LABELS])
    alone = training_shortcuts(plain, None, TEXTS, labels)
    assert [shlex.split(flags) for flags in alone.commands.values()] == [["--ignore", SIGNATURE]]
    compared = training_shortcuts(unsigned, plain, TEXTS, labels)
    [[phrase, *_, before, after]] = compared.grids[0].rows
    assert phrase == SIGNATURE
    assert float(after) < float(before)
    assert "pull after" in audit_page(compared, "")
