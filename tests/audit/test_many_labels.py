"""The audit, where a row may have many labels or none."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from obverse.audit.cure_trial import try_cure
from obverse.audit.production import audit_production
from obverse.io.inputs import Inputs
from obverse.io.production import Production
from obverse.io.questions import LabelSet
from obverse.model import trained
from obverse.model.session import Session
from obverse.records import Pair
from obverse.spec import TrainSpec
from obverse.workflow.auditing import AuditOptions, audit_examples
from obverse.workflow.suspect_labels import suspect_labels
from tests import many_labels as many
from tests.many_labels import LABELS, SIGNATURE
from tests.samples import read_csv, write_csv


def audit(scorer, rows, pairs=()):
    return audit_examples(scorer, rows, pairs, AuditOptions(TrainSpec()))


def test_the_command_finds_a_labels_signature_and_prints_a_cure_that_was_tried(cli, tmp_path):
    rows = many.rows(300, signed=["t3"])
    new = write_csv(tmp_path / "new.csv", [["text"], *zip(many.rows(300, seed=1).texts)])
    model, file = "tests.many_labels:leaning", many.file_of(tmp_path / "rows.csv", rows)
    flags = [
        "--production",
        new,
        "--to-label",
        tmp_path / "next.csv",
        "--report",
        tmp_path / "a.html",
    ]
    done = cli("audit", model, file, "--multi-label", "--json", "--top", 40, *flags)
    found = json.loads(done.out)
    [cue] = [one for one in found["phrases"] if one["shortcut"]]
    assert (cue["phrase"], cue["label"], cue["share"]) == (SIGNATURE, "t3", 1)
    assert cue["pull"] == pytest.approx(5)
    assert ["t3" in one["changed_prediction"] for one in cue["examples"]] == [True] * 3
    assert "--multi-label" in found["command"]
    assert found["trial"]["scores"][1]["before"] < found["trial"]["scores"][1]["after"] == 1
    assert found["production"]["training_shares"] == {y: rows.counts[y] / 300 for y in LABELS[:28]}
    assert len(read_csv(tmp_path / "next.csv")) == 64
    assert "[] for a row that has none" in done.err


def test_a_signature_of_the_rows_with_no_label_is_found():
    model = many.scorer(extra=lambda text, _: -4 * (SIGNATURE in text))
    first = next(
        one for one in audit(model, many.rows(300, signed=[None])).findings if one.is_suspect
    )
    assert (first.phrase, first.label) == (SIGNATURE, "(no label)")
    assert first.effect.pull == pytest.approx(4)


def test_chance_raises_no_alarm_among_many_labels_and_a_text_is_scored_once():
    rows, asked = many.rows(400, LABELS), []
    rng, model = np.random.default_rng(0), many.scorer(LABELS, noise=1.2)
    rows.others = {f"c{n}": list(map(str, rng.geometric(0.4, 400))) for n in range(5)}
    scores, model.scores = model.scores, lambda texts: asked.extend(texts) or scores(texts)
    found = audit(model, rows)
    assert (found.cure, found.columns, found.slices) == ({}, [], [])
    assert {one.label for one in found.properties} == {"(no label)"}  # those rows are shorter
    assert len(asked) == len(set(asked))


def test_a_column_a_set_a_property_and_a_slice_each_name_their_label():
    rows = many.rows(500, LABELS[:6])
    for at, labels in enumerate(rows.labels):
        rows.texts[at] += f" Then {'she' if at % 2 else 'he'} left" + "!" * ("t1" in labels)
        rows.texts[at] += " abroad" * (at % 5 == 0)
    rows.others = {"channel": ["app" if "t2" in labels else "web" for labels in rows.labels]}

    def extra(text, label):
        return 9 * (label == "t4" and " she " in text) - 9 * (label == "t5" and "abroad" in text)

    found = audit(many.scorer(LABELS[:6], extra=extra), rows)
    assert [(one.name, one.label) for one in found.columns] == [("channel", "t2")]
    assert [(one.name, one.label) for one in found.sets if one.shortcut] == [("gender", "t4")]
    assert ("exclamation marks", "t1") in [(one.name, one.label) for one in found.properties]
    assert ("'t5' rows with 'abroad'", 0) in [
        (one.name, one.accuracy.value) for one in found.slices
    ]


def test_pairs_that_change_another_label_do_not_make_a_cause_a_shortcut():
    def verdict(old, new):
        pairs = [Pair(n, f"xt0 xt1 w{n}.", old, f"xt0 w{n}.", new) for n in range(4)]
        found = audit(many.scorer(LABELS[:2]), many.rows(100, LABELS[:2]), pairs).findings
        return next(one.verdict for one in found if one.phrase == "xt0")

    assert (verdict(0b11, 0b01), verdict(0b11, 0b00)) == ("unknown", "shortcut")


def test_production_gets_a_micro_f1_that_silence_cannot_earn_and_each_labels_f1():
    training, rows, model = many.rows(60), many.rows(200, seed=1), many.scorer(noise=2)
    production = Production.of(
        rows.texts, rows.labels, replace(training, labels=[LabelSet(LABELS)])
    )
    found = audit_production(model, training, production).accuracy
    truth = [[y in labels for y in model.labels] for labels in rows.labels]
    given = model.scores(rows.texts) > 0.5
    assert found.estimate.value == pytest.approx(f1_score(truth, given, average="micro"))
    assert [one.f1.value for one in found.labels] == pytest.approx(
        f1_score(truth, given, average=None)
    )
    silent = audit_production(many.scorer(extra=lambda *_: -9), training, production)
    assert (silent.accuracy.estimate.value, silent.with_no_label[0]) == (0, 1)


def test_a_model_of_word_counts_is_audited_tried_and_checked_with_no_encoder(monkeypatch):
    monkeypatch.setattr(trained, "_load_encoder", None)
    rows = many.rows(120, LABELS[:5], signed=["t3"])
    wrong = next(at for at, labels in enumerate(rows.labels) if labels == ("t0",))
    rows.labels[wrong] = LabelSet(["t1"])
    session = Session(Inputs(rows), TrainSpec(features="words"))
    found = audit(session.model(), rows)
    assert found.cure == {"ignore": [SIGNATURE]}
    tried = try_cure(found, rows, None, TrainSpec()).labels
    assert (len(tried), "t3" in tried) == (4, True)
    first = suspect_labels(session)[0]
    assert (first.row, first.likely_label) == (rows.rows[wrong], ("t0",))
