import csv
import json
import shlex
import sys
from dataclasses import replace

import numpy as np
import pytest

from obverse import ObverseError, ObverseWarning, audit_model, load_scorer
from obverse.audit.production import audit_production
from obverse.audit.production_difference import difference
from obverse.io.examples import Examples
from obverse.io.production import Production, row_digest
from obverse.model.folder import load_model
from tests.samples import REVIEWS, read_csv, write_csv

WORDS = [a + b + c for a in "bdfgklmnprst" for b in "aeiou" for c in ("x", "z", "v")]
MODEL = f"{__name__.rpartition('.')[2]}_model:classify"


def texts(count, seed, words=8):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, words)) for _ in range(count)]


def classify(texts):
    """It knows only the signature, which production lacks."""
    return [
        {"refund": 0.1, "delivery": 0.9}
        if "Sent by fax" in text
        else {"refund": 0.7, "delivery": 0.3}
        for text in texts
    ]


LABELS = ["refund", "delivery"] * 30
TRAINING = [f"{text}." + " Sent by fax" * (at % 2) for at, text in enumerate(texts(60, 0))]
LOG = [f"{text}. Via chat" for text in texts(40, 1)]


@pytest.fixture
def audit(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, MODEL.partition(":")[0], sys.modules[__name__])
    write_csv(tmp_path / "train.csv", [("text", "team"), *zip(TRAINING, LABELS, strict=True)])
    write_csv(tmp_path / "log.csv", [("id", "text"), *((f"={n}+1", t) for n, t in enumerate(LOG))])
    return lambda *flags: cli("audit", MODEL, "train.csv", "--label", "team", *flags)


def test_the_loop_from_seeing_to_labelling_and_estimating(audit, tmp_path):
    flags = "--production", "log.csv", "--json", "--to-label"
    facts = json.loads(audit(*flags, "first.csv", "-k", 20, "--term", "via chat").out)
    found, shares = (
        facts["production"],
        {p["phrase"]: p["share_in_production"] for p in facts["phrases"]},
    )
    assert (found["rows"], found["labelled"], found["differs"]) == (40, 0, True)
    assert found["predicted_shares"] == {"refund": 1, "delivery": 0}
    assert (shares["Sent by fax"], shares["via chat"]) == (0, 1)
    assert found["missing_phrases"] == [{"phrase": "Sent by fax", "training": 0.5, "production": 0}]
    assert [one["phrase"] for one in found["new_phrases"]] == ["Via chat"]
    assert "accuracy" not in found
    assert "--production log.csv --production first.csv" in facts["command"]

    header, *rows = csv.reader((tmp_path / "first.csv").read_text("utf-8-sig").splitlines())
    assert header == ["id", "text", "team"]
    assert all(row == [f"'={LOG.index(row[1])}+1", row[1], ""] for row in rows)
    filled = [[*row[:2], "Delivery" if at < 5 else "refund"] for at, row in enumerate(rows)]
    write_csv(tmp_path / "first.csv", [header, *filled])
    before = (tmp_path / "first.csv").read_bytes()
    for more in ((), ("--production", "first.csv")):
        done = audit(*flags, "first.csv", *more)
        assert (done.code, "would overwrite" in done.err) == (2, True)
    assert (tmp_path / "first.csv").read_bytes() == before

    found = json.loads(audit(*flags, "second.csv", "--production", "first.csv").out)["production"]
    assert (found["rows"], found["labelled"], found["accuracy"]) == (40, 20, pytest.approx(0.75))
    assert found["interval"] == pytest.approx([0.531, 0.888], abs=1e-3)
    rest = {row["text"] for row in read_csv(tmp_path / "second.csv")}
    assert rest == set(LOG) - {row[1] for row in rows}


def test_the_terminal_and_the_page_tell_the_same_and_an_unused_sheet_is_replaced(audit, tmp_path):
    flags = "--production", "log.csv", "--to-label", "next.xlsx"
    assert audit(*flags, "-k", 3, "--json").code == 0
    done = audit(*flags, "--report", "audit.html")
    for shown in (done.out, (tmp_path / "audit.html").read_text()):
        assert all(part in shown for part in ("Production differs", "production lacks", "Via chat"))
    assert "Wrote 40 rows to next.xlsx" in done.err
    assert shlex.split(done.out.splitlines()[-1]).count("--production") == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--to-label next.csv", "Error: --to-label needs --production"),
        ("--production log.csv -k 3", "-k needs --to-label"),
        ("--production train.csv", "also a training row"),
        ("--production log.csv --to-label next.doc", "--to-label must be a file that ends in"),
    ],
)
def test_mistakes_get_one_message(audit, flags, message):
    done = audit(*flags.split())
    assert (done.code, message in done.err) == (2, True)


def test_python_takes_lists_and_warns_of_one_class():
    labels = ["refund"] * 10 + [None] * 30
    with pytest.warns(ObverseWarning, match="one class only"):
        found = audit_model(classify, TRAINING, LABELS, production=LOG, production_labels=labels)
    assert found.production.accuracy == pytest.approx(1)
    assert sorted(found.production.to_label) == sorted(LOG[10:])
    with pytest.raises(ObverseError, match="production_labels needs"):
        audit_model(classify, TRAINING, LABELS, production_labels=labels)


@pytest.mark.parametrize("seed", range(3))
def test_retweets_within_each_file_are_no_difference(seed):
    old, new = (
        [
            f"RT @{user}: {text}"
            for text in texts(60, 2 * seed + side, 12)
            for user in texts(3, 9, 1)
        ]
        for side in range(2)
    )
    assert not difference(old, new, seed).differs
    assert difference(old, [text.upper() for text in new], seed).differs


def test_common_texts_that_both_files_have_are_no_difference():
    common = [f"hello {word}" for word in WORDS[:60]]
    training = Examples("train", common + texts(60, 0), LABELS * 2)
    production = Production.of(common + texts(60, 1), None, training)
    assert not audit_production(load_scorer(classify), training, production).differs


def test_a_large_log_is_sampled_and_its_shares_stay_true():
    asked = []
    scorer = load_scorer(lambda some: asked.extend(some) or classify(some))
    log = [f"{n} Sent by fax" for n in range(200)] + [f"{n} plain" for n in range(9800)]
    training = Examples("train", TRAINING, LABELS)
    production = Production.of(log, ["delivery"] * 200 + [None] * 9800, training)
    found = audit_production(scorer, training, production)
    assert len(asked) < 2300
    assert found.predicted_shares["delivery"] == pytest.approx(0.02)
    assert found.accuracy.unrepresented == pytest.approx(0.98)


def test_rows_that_the_model_was_trained_on_do_not_flatter_it(model_folder):
    model = load_model(model_folder)
    log = texts(24, 0, 2)
    said = [model.labels[at] for at in model.predict_proba(log).argmax(axis=1)]
    other = dict(zip(model.labels, model.labels[::-1], strict=True))
    training = Examples("train", ["good", "bad"], model.labels)
    production = Production.of(log, said[:12] + [other[y] for y in said[12:]], training)
    seen = {"production": {"labelled_sha256": list(map(row_digest, log[:12]))}}
    found = audit_production(replace(model, training=model.training | seen), training, production)
    assert (found.trained_on, found.accuracy.rows, found.accuracy.estimate.value) == (12, 12, 0)
    # With the answers that it gave when they were held out, those rows count too.
    seen["production"]["held_out"] = [
        [model.labels.index(label if at < 6 else other[label]), 1 / 12]
        for at, label in enumerate(said[:12])
    ]
    found = audit_production(replace(model, training=model.training | seen), training, production)
    assert (found.accuracy.rows, found.accuracy.estimate.value) == (24, pytest.approx(0.25))
    # Each keeps the weight that training gave it: here, the right ones were chosen for being easy.
    for at, answer in enumerate(seen["production"]["held_out"]):
        answer[1] = (0.1 if at < 6 else 0.9) / 6
    production = Production.of(log, said[:12] + [None] * 12, training)
    found = audit_production(replace(model, training=model.training | seen), training, production)
    assert found.accuracy.estimate.value == pytest.approx(0.1)


def test_a_trial_takes_no_credit_for_what_the_model_ignores_already(cli, tmp_path):
    file, labelled = REVIEWS.with_name("tickets.csv"), REVIEWS.with_name("chats-labelled.csv")
    cli(
        "train", file, "--ignore-file", REVIEWS.with_name("signatures.txt"), "--out", tmp_path / "m"
    )
    facts = json.loads(cli("audit", tmp_path / "m", file, "--production", labelled, "--json").out)
    [before] = [one["before"] for one in facts["trial"]["scores"] if "production" in one["on"]]
    assert before == pytest.approx(facts["production"]["accuracy"], abs=0.1)
