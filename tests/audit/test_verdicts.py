"""What the audit does with production's rows, with `--top`, and with a cure before it prints it."""

import json
from itertools import product

import pytest

from obverse import audit_model
from obverse.audit.cues import Candidate
from obverse.audit.verdicts import production_lacks
from obverse.language.cleaning import Cue
from tests.audit import made_up
from tests.audit.made_up import SIGNATURE, messages, messages_file
from tests.samples import write_csv

HEADINGS = {"bug": "### Steps to repeat", "feature": "### Willing to help?"}
OPENINGS = {"bug": ["Crash in", "Error from", "Freeze in"], "feature": ["Add", "Allow", "Support"]}
PLACES = ["export dialog", "file tree", "search box", "status bar", "login page"]
WEIGHTS = {"### willing": 3, "### steps": -3} | {
    opening.lower(): 1.5 if label == "feature" else -1.5
    for label, openings in OPENINGS.items()
    for opening in openings
}
tracker = made_up.by_weights(WEIGHTS, ("bug", "feature"))


def test_top_limits_only_what_is_shown_and_the_cure_spares_the_causes(cli, tmp_path):
    rows = [
        (f"{opening} the {place}\n{HEADINGS[label]}", label)
        for label in HEADINGS
        for opening, place in product(OPENINGS[label], PLACES)
    ]
    arguments = (
        "audit",
        f"{__name__}:tracker",
        write_csv(tmp_path / "in.csv", [("text", "label"), *rows]),
    )
    one, twenty = (json.loads(cli(*arguments, "--top", top, "--json").out) for top in (1, 20))
    assert (one["phrases"], one["command"]) == (twenty["phrases"][:1], twenty["command"])
    assert (one["more_phrases"], twenty["more_phrases"]) == (len(twenty["phrases"]) - 1, 0)
    assert {one["phrase"] for one in twenty["phrases"] if one["shortcut"]} == {*HEADINGS.values()}
    shown = cli(*arguments, "--top", 1).out
    assert "Found 2 shortcut phrases" in shown
    assert f"leaves out {one['more_phrases']} more, 1 shortcut among them" in shown


@pytest.mark.parametrize("labels", [("refund", "delivery"), (0, 1)])
def test_what_production_lacks_is_a_shortcut_with_no_guess(labels):
    tag = "The delivery is late."
    model, (texts, names) = (
        made_up.by_weights(made_up.CAUSES | {"is late": 5}, labels),
        messages(tag),
    )
    classes = [labels[name == "delivery"] for name in names]
    for kept, shortcuts in ((tag, []), ("", [tag])):
        production = [f"{n}. {text}" for n in range(3) for text in messages(kept)[0]]
        found = audit_model(model, texts, classes, production=production)
        assert found.shortcuts == shortcuts
        assert found.phrases[0].share_in_production == pytest.approx(15 / 36 * bool(kept))


@pytest.mark.parametrize(
    ("holding", "rows", "predicted", "lacks"),
    [
        (0, 200, 0.5, True),
        (0, 200, 0.0, True),  # without its cue, the model never predicts the class
        (0, 5, 0.5, False),
        (16, 200, 0.1, False),  # the class is five times rarer, and its cause with it
    ],
)
def test_production_lacks_a_cue_only_beyond_chance_and_beyond_its_class(
    holding, rows, predicted, lacks
):
    cue = Candidate("x", 1, 0.8, 0.0, 9.0, [], 0, False, False, Cue("ignore", "x"), "phrase", ["x"])
    assert production_lacks(cue, holding, rows, predicted, 0.5) == lacks


def test_an_obverse_model_is_retrained_with_its_cure_before_that_is_printed(cli, tmp_path):
    file = messages_file(tmp_path / "rows.csv")
    cli("train", file, "--out", tmp_path / "model")
    found = json.loads(cli("audit", tmp_path / "model", file, "--json").out)
    own, moved = found["trial"]["scores"]
    assert (found["trial"]["retrained"], found["phrases"][0]["phrase"]) == (True, SIGNATURE)
    assert (own["rows"], own["after"], moved["after"]) == (36, 1, 1)
    assert "The cost" in found["trial"]["summary"]
