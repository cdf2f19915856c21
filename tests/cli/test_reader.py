"""The real reader and two text fields, through the commands and Python. Model-written texts."""

import json
from itertools import product

import numpy as np
import polars as pl
import pytest

import obverse
from obverse import Classifier, ObverseError
from tests.samples import parse_csv, read_csv, write_csv

STATES = [("open", "closed"), ("full", "empty"), ("clean", "dirty"), ("hot", "cold")]
FIELDS = ("--text", "claim", "--text", "evidence")


def claims(things):
    """Each claim and each piece of evidence has both labels."""
    return [
        [
            f"The {thing} is {said}.",
            f"The {thing} is very {seen}.",
            "holds" if said == seen else "fails",
        ]
        for thing, states in product(things, STATES)
        for said, seen in product(states, states)
    ]


HEADER, TRAINING, UNSEEN = (
    ["claim", "evidence", "verdict"],
    claims(["shop", "oven"]),
    claims(["pool"]),
)


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    rows, folder = pl.DataFrame(TRAINING, HEADER, orient="row"), tmp_path_factory.mktemp("reader")
    Classifier(features="reader").fit(rows["claim", "evidence"], rows["verdict"]).save(folder)
    return folder


@pytest.fixture
def unseen(tmp_path):
    """The columns are in another order than in training."""
    return write_csv(tmp_path / "unseen.csv", [row[::-1] for row in [HEADER, *UNSEEN]])


def test_the_reader_checks_one_field_against_the_other(cli, checker, unseen):
    assert json.loads(cli("evaluate", checker, unseen, "--json").out)["accuracy"] > 0.9
    assert json.loads((checker / "model.json").read_bytes())["format"] == 3
    done = cli("predict", checker, "--input", "The door is shut.", "--input", "The door is open.")
    assert [list(row.values())[:3] for row in parse_csv(done.out)] == [
        ["The door is shut.", "The door is open.", "fails"]
    ]
    assert "reader model cross-encoder/" in done.err


def test_python_takes_tuples_or_a_data_frame_by_its_names(cli, checker, unseen):
    model = Classifier.load(checker)
    assert model.get_params()["features"] == "reader"
    from_tuples = model.predict_proba([row[:2] for row in UNSEEN])
    np.testing.assert_array_equal(model.predict_proba(pl.read_csv(unseen)), from_tuples)
    written = [float(row["p_holds"]) for row in parse_csv(cli("predict", checker, unseen).out)]
    np.testing.assert_allclose(written, from_tuples[:, 1], atol=1e-6)
    with pytest.raises(ObverseError, match="two text fields"):
        model.predict(["The pool is open.", "The pool is closed."])


def test_the_encoder_alone_points_to_the_reader(cli, unseen, tmp_path):
    done = cli("train", unseen, *FIELDS, "--out", tmp_path / "model")
    assert (done.code, "--features reader" in done.out) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "--input", "Only one."], "Give --input twice"),
        (["predict", "FILE", "--text", "claim"], "Give --text twice"),
        (["evaluate", "FILE", *FIELDS, "--text", "verdict"], "the limit is 2"),
        (["evaluate", "FILE", "--text", "claim", "--text", "Claim"], "twice"),
        (["suggest", "FILE", "--drafter", "masked"], "one text field"),
    ],
)
def test_a_mistake_is_named(cli, checker, unseen, arguments, message):
    done = cli(arguments[0], checker, *(unseen if one == "FILE" else one for one in arguments[1:]))
    assert (done.code, message in done.err) == (2, True), done.err


def test_the_reader_asks_what_numbered_labels_mean(cli, tmp_path):
    file = write_csv(
        tmp_path / "in.csv", [["text", "label"], *([f"Row {n}", n % 2] for n in range(8))]
    )
    done = cli("train", file, "--features", "both", "--out", tmp_path / "model")
    assert (done.code, "--describe '1=" in done.err) == (2, True)


def test_a_description_tells_the_food_from_the_service(tmp_path):
    dishes, good, bad = ["soup", "fish", "pizza", "curry"], "delicious", "inedible"

    def review(dish, food, kind):
        return f"The {dish} was {food}. The waiter was {'lovely' if kind else 'rude'}. Cheers"

    texts = [review(dish, food, food == good) for dish in dishes for food in (good, bad)]
    pairs = [
        (text, label, review("soup", food, food != good), label)
        for text, label, food in zip(texts, (1, 0), (good, bad), strict=False)
    ]
    model = Classifier(features="both", describe={1: "The food was good."}, ignore=["Cheers"])
    model.fit(texts, [1, 0] * 4, pairs).save(tmp_path)
    mixed = [review("steak", good, False), review("steak", bad, True)]
    assert Classifier.load(tmp_path).predict(mixed).tolist() == [1, 0]


def biased(tmp_path):
    """The claim alone gives the label away, and the evidence does not."""
    rows = [
        [
            f"The {thing} is {'never ' * false}open on day {day}.",
            f"Report {2 * day + at} of the week.",
            ["holds", "fails"][false],
        ]
        for day, (at, thing), false in product(range(10), enumerate(["shop", "pool"]), (0, 1))
    ]
    return write_csv(tmp_path / "biased.csv", [HEADER, *rows])


def test_any_model_gets_both_fields_and_the_audit_finds_the_one_that_suffices(
    cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "by_claim.py").write_text(
        "def classify(rows):\n"
        "    false = [float('never' in claim) for claim, _ in rows]\n"
        "    return [{'fails': one, 'holds': 1 - one} for one in false]"
    )
    file, model = biased(tmp_path), "by_claim:classify"
    assert json.loads(cli("evaluate", model, file, *FIELDS, "--json").out)["accuracy"] == 1
    assert (
        cli("test", model, file, *FIELDS, "--ignore", "of the week", "--max-failures", 0.1).code
        == 0
    )
    found = json.loads(cli("audit", model, file, *FIELDS, "--json").out)
    assert [(one["field"], one["predicts"]) for one in found["fields"]] == [
        ("claim", True),
        ("evidence", False),
    ]
    rows = pl.read_csv(file)
    audit = obverse.audit_model(model, rows["claim", "evidence"], rows["verdict"])
    assert [one.predicts for one in audit.fields] == [True, False]


def test_pairs_and_copies_keep_each_field_in_its_column(cli, unseen, tmp_path):
    header = [*HEADER, "revised_evidence"]
    pairs = write_csv(
        tmp_path / "pairs.csv", [header, [*UNSEEN[0], "It was shut."], [*UNSEEN[1], ""]]
    )
    assert json.loads(cli("check", unseen, *FIELDS, "--pairs", pairs, "--json").out)["pairs"] == 1
    cli(
        "augment",
        unseen,
        *FIELDS,
        "--pairs",
        pairs,
        "--ignore",
        "very",
        "--out",
        tmp_path / "a.csv",
    )
    copies = {(r["claim"], r["evidence"], r["verdict"]) for r in read_csv(tmp_path / "a.csv")}
    claim = UNSEEN[0][0]
    assert {(claim, "It was shut.", "fails"), (claim, claim, "holds")} <= copies


def test_drafts_of_two_fields_can_be_trained_on(cli, tmp_path):
    file, model, drafts = biased(tmp_path), tmp_path / "model", tmp_path / "drafts.csv"
    cli("train", file, *FIELDS, "--out", model)
    cli("suggest", model, file, "-k", 4, "--out", drafts)
    assert all(row["revised_claim"] and row["drafter"] == "nearest" for row in read_csv(drafts))
    assert json.loads(cli("check", file, *FIELDS, "--pairs", drafts, "--json").out)["pairs"] == 4
