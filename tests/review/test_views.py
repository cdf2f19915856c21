"""What the views show, held to what the commands say of the same files."""

import json
import shlex
from itertools import product

import pytest

from obverse.evaluation.function_scorer import FunctionScorer
from obverse.review import server
from obverse.review.job import Base, SharedScorer
from tests.review.running import (
    CHATS,
    CHATS_LABELLED,
    SIGNATURES,
    TICKETS,
    TICKETS_TEST,
    Tab,
    opened,
)
from tests.samples import PAIRS, REVIEWS, TINY_BERT, read_csv, write_csv
from tests.tuning import tiny_classifiers as tiny

pytestmark = pytest.mark.services

QUICK = {"features": "words"}


def findings(tab):
    sections = tab.view("shortcuts")["sections"]
    return {one["name"]: one for part in sections for one in part["findings"] + part["more"]}


def cure(tab, *phrases):
    return tab.act("mark", remedies=[["ignore", one] for one in phrases], mark="cure")


def saved(tab):
    tab.act("save")
    assert tab.view("results")["saved"].startswith("Saved to")
    return tab.review.job.out


@pytest.fixture
def started(cli, monkeypatch, tmp_path):
    """Runs `obverse review` up to where it would serve."""

    def start(*arguments):
        reviews = []
        monkeypatch.setattr(server, "serve", lambda review, *_: reviews.append(review))
        done = cli("review", *arguments, "--features", "words", "--dir", tmp_path / "kept")
        assert reviews, done.err
        return Tab(reviews[0])

    return start


def test_results_are_what_compare_prints_for_the_saved_models(tmp_path, cli):
    tab = Tab(opened(TICKETS, tmp_path, "signature", tests=[str(TICKETS_TEST)], **QUICK))
    assert "nothing to compare" in tab.view("results")["verdict"]["lines"][0]
    old = saved(tab).rename(tmp_path / "old")
    cure(tab, *SIGNATURES)
    assert tab.view("results")["saved"].startswith("It will be saved")
    new, verdict = saved(tab), tab.view("results")["verdict"]
    flags = "--group", "signature", "--markdown", tmp_path / "out.md", "--json"
    facts = json.loads(cli("compare", old, new, TICKETS_TEST, *flags).out)
    printed = (tmp_path / "out.md").read_text().replace("\\", "")
    assert all(line in printed for line in verdict["lines"])
    rows = [row for grid in verdict["grids"] for row in grid["rows"]]
    assert len(rows) > 15
    assert all(f"| {' | '.join(row)} |" in printed for row in rows)
    first, shown = facts["files"][0]["mended"][0], verdict["changed"]["mended"]["rows"][0]
    assert shown[:4] == [first[key] for key in ("text", "label", "old", "new")]
    card, whole = tab.get("overview")["scores"][-1], rows[0]
    assert (card["after"], card["gain"]) == (f"{whole[3]}%", whole[4].split()[0])


def test_the_estimates_are_what_audit_says_and_the_verdict_is_held_out(tmp_path, cli):
    tab = Tab(opened(TICKETS, tmp_path, production=[str(CHATS_LABELLED), str(CHATS)], **QUICK))
    for label in ("billing", "login"):
        row = tab.get("production/next")["row"]
        assert set(row) == {"text", "where"}
        tab.act("production/label", text=row["text"], labels=[label])
    after = tab.view("production")["estimates"][1]
    files = [f"--production={one}" for one in tab.review.spec().production]
    audit = json.loads(cli("audit", saved(tab), TICKETS, *files, "--json").out)["production"]
    assert audit["labelled"] == 66
    assert after["shares"] == pytest.approx([audit["accuracy"], *audit["interval"]])
    facts = json.loads((tmp_path / "model" / "model.json").read_text())["training"]["production"]
    [grid, _] = tab.view("results")["verdict"]["grids"]
    assert (grid["title"], grid["rows"][0][1]) == ("held-out production rows", "66")
    assert float(grid["rows"][0][3]) == pytest.approx(100 * facts["held_out_accuracy"], abs=0.06)


def test_with_no_other_rows_a_real_cause_is_refused_and_pairs_get_no_verdict(tmp_path):
    texts, labels = tiny.tickets(60, signed=None)
    file = tiny.write_rows(tmp_path / "in.csv", texts, labels)
    tab = Tab(opened(file, tmp_path / "causes", ignore=list(tiny.CAUSES.values()), **QUICK))
    assert "seems to cause the label" in " ".join(tab.view("results")["verdict"]["lines"])
    verdict = Tab(opened(REVIEWS, tmp_path, pairs=PAIRS, **QUICK)).view("results")["verdict"]
    assert (verdict["tone"], verdict["lines"][0]) == ("", "Too little evidence for a verdict.")


def test_every_one_of_24_signatures_can_be_reached(tmp_path):
    names = [
        f"Regards, {a} {b}"
        for a, b in product(("Ann", "Raj", "Tom", "Zoe"), "Li Fox Kay Roy Day Ng".split())
    ]
    texts, _ = tiny.tickets(6 * 24, signed=None)
    rows = [[f"{text}. {names[at % 24]}", f"team {at % 24}"] for at, text in enumerate(texts)]
    tab = Tab(opened(write_csv(tmp_path / "in.csv", [["text", "label"], *rows]), tmp_path, **QUICK))
    assert set(names) <= findings(tab).keys()


def test_a_pattern_and_a_property_are_each_cured_by_one_action(tmp_path):
    texts, labels = tiny.tickets(120, signed=None, causes={"billing": "bill", "login": "code"})
    is_odd = [(label == "billing") == bool(at % 9) for at, label in enumerate(labels)]
    texts = [
        f"{text} https://x.example/{at}" if is_odd[at] else text for at, text in enumerate(texts)
    ]
    tab = Tab(
        opened(tiny.write_rows(tmp_path / "in.csv", texts, labels), tmp_path, encoder=TINY_BERT)
    )
    found = findings(tab)
    [links] = [name for name in found if name.startswith("Links")]
    done = tab.act("mark", remedies=[found["Length"]["remedy"]], mark="cure")
    lean, before = findings(tab)["Length"]["bar"]
    assert lean < before
    assert "--balance length" in tab.get("results")["command"]
    assert tab.act("undo", id=done["id"])["said"] == "Undone: you had balanced “length”."
    tab.act("mark", remedies=[found[links]["remedy"]], mark="cure")
    assert findings(tab)[links]["badge"] == "cured"
    assert "--strip links --out" in tab.get("results")["command"]


def test_a_set_and_a_slice_are_each_cured_by_one_action(tmp_path):
    def classify(texts):
        """Right, but for one word and for women."""
        wrong = [bool({"visa", "she"} & set(text.split())) for text in texts]
        said = [("bill" in text) != is_wrong for text, is_wrong in zip(texts, wrong, strict=True)]
        return [{"billing": float(one), "login": float(not one)} for one in said]

    texts, labels = tiny.tickets(120, signed=None, causes={"billing": "bill", "login": "code"})
    texts = [f"he says {text}" + " visa" * (at % 7 == 0) for at, text in enumerate(texts)]
    base = Base("mine", SharedScorer(FunctionScorer(classify, "mine")))
    file = tiny.write_rows(tmp_path / "in.csv", texts, labels)
    tab, names = (
        Tab(opened(file, tmp_path, base=base, **QUICK)),
        ["Gendered words", "Rows with 'visa'"],
    )
    found = findings(tab)
    assert [found[name]["remedy"] for name in names] == [["swap", "gender"], ["balance", "visa"]]
    assert found[names[1]]["figure"] == "0.0 → 100.0% right"
    for name in names:
        tab.act("mark", remedies=[found[name]["remedy"]], mark="cure")
    assert [findings(tab)[name]["badge"] for name in names] == ["cured", "cured"]
    assert "--swap gender --features words --balance visa" in tab.get("results")["command"]


def test_a_hugging_face_base_is_the_before_of_every_figure_and_its_cure_runs(
    started, cli, tmp_path
):
    rows, tested = tiny.tickets(60), tiny.tickets(45, seed=1, signed="any")
    base = tiny.save_classifier(tmp_path / "mine", rows=rows)
    file, test = (
        tiny.write_rows(tmp_path / n, *r) for n, r in (("in.csv", rows), ("t.csv", tested))
    )
    tab = started(file, "--base", base, "--test", test)
    cure(tab, *tiny.SIGNATURES.values())
    assert {findings(tab)[one]["badge"] for one in tiny.SIGNATURES.values()} == {"cured"}
    results = tab.view("results")
    olds = [f"{100 * tiny.accuracy(base, *one):.1f}" for one in (rows, tested)]
    assert [row[2] for row in results["held_out"]["rows"]] == olds
    assert results["verdict"]["grids"][0]["rows"][0][2] == olds[1]
    before, _ = tab.call("POST", "try", {"text": [rows[0][0]]})
    assert before["decision"].lower() == rows[1][0]
    assert any(kind == "counts" for _, kind in before["fields"][0])
    _, *words = shlex.split(results["own_model"]["command"])
    assert cli(*words, "--layers", "last").code in (0, 1)
    assert (tmp_path / "kept" / "mine-cured" / "config.json").exists()


def test_an_obverse_base_gives_its_cures_and_a_function_gets_rows(
    started, cli, tmp_path, monkeypatch
):
    first = Tab(opened(TICKETS, tmp_path / "first", ignore=SIGNATURES[:1], seed=3, **QUICK))
    results = started(TICKETS, "--base", saved(first)).get("results")
    assert ("--seed 3" in results["command"], results["own_model"]) == (True, None)
    assert (tmp_path / "kept" / "ignore.txt").read_text().splitlines() == SIGNATURES[:1]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_model.py").write_text(
        "f = lambda texts: [{'a': 1, 'billing': 0, 'login': 0}] * len(texts)"
    )
    tab = started(TICKETS, "--base", "own_model:f", "--rename", "a=delivery")
    results = tab.view("results")
    assert results["held_out"]["rows"][0][2] == "33.3"
    assert cli(*shlex.split(results["own_model"]["command"])[1:]).code == 0
    assert len(read_csv(tmp_path / "kept" / "augmented.csv")) > 72


def test_a_fault_in_the_labelled_rows_goes_once_their_file_is_mended(tmp_path):
    tab = Tab(opened(TICKETS, tmp_path, **QUICK))
    (file := tab.review.job.folder / "production.csv").write_text("text,label\nHi there,oops\n")
    cure(tab, SIGNATURES[0])
    assert "oops" in tab.error("results")
    file.write_text("text,label\nHi there,billing\n")
    assert not tab.error("results")
