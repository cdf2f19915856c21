"""What every drafter must do, and how one is chosen."""

import pytest

from obverse import Classifier
from obverse.editing.drafter import flip_texts
from obverse.model.folder import load_model
from obverse.spec import TrainSpec
from obverse.workflow.drafters import choose_drafter
from tests.editing.chat_server import chat_server, completion
from tests.samples import REVIEWS, ROOT, parse_csv, read_csv

TICKETS, SIGNATURES = ROOT / "examples" / "tickets.csv", ROOT / "examples" / "signatures.txt"
TEXTS, SOURCES = ["The coffee was wonderful.", "The guard was horrible."], [1, 0]


def opposite(_, text):
    old, new = ("wonderful", "horrible") if "wonderful" in text else ("horrible", "wonderful")
    return completion(f'Sure, here is the edit:\n"{text.replace(old, new)}"')


def rows_of(file, model):
    rows = read_csv(file)
    return [row["text"] for row in rows], [model.labels.index(row["label"]) for row in rows]


@pytest.fixture(scope="module", params=["masked", "nearest", "llm"])
def drafter(request, model_folder):
    model = load_model(model_folder)
    with chat_server(opposite) as (url, _):
        server = {"llm": "mock", "llm_url": url} if request.param == "llm" else {}
        made = choose_drafter(
            model, *rows_of(REVIEWS, model), TrainSpec(drafter=request.param, **server)
        )
        assert made.name == request.param
        yield made


def test_each_text_gets_a_draft_with_the_other_label(drafter, model_folder):
    flips = flip_texts(drafter, TEXTS, SOURCES)
    assert [flip.target for flip in flips] == [0, 1]
    assert all(0.5 < flip.confidence <= 1 for flip in flips)
    predicted = load_model(model_folder).predict_proba([flip.revised for flip in flips])
    assert predicted.argmax(axis=1).tolist() == [0, 1]


def test_no_text_and_odd_texts_are_no_error(drafter):
    assert drafter.draft([], []) == drafter.likeliest_targets([]) == []
    odd = ["!!!", "<mask> {0} %s", "😀"]
    flips = flip_texts(drafter, odd, [0, 0, 0], target=1)
    assert [(f.target, f.revised != text) for f, text in zip(flips, odd, strict=True)] == [
        (1, True)
    ] * 3


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    """A model that has learned the tickets' signatures."""
    rows, folder = read_csv(TICKETS), tmp_path_factory.mktemp("signed")
    Classifier().fit([r["text"] for r in rows], [r["label"] for r in rows]).save(folder)
    return folder


def test_auto_chooses_by_the_task(model_folder, signed):
    def chosen(folder, file, **server):
        model = load_model(folder)
        return choose_drafter(model, *rows_of(file, model), TrainSpec(**server), suspects=[]).name

    with chat_server(opposite) as (url, requests):
        server = {"llm": "mock", "llm_url": url}
        assert chosen(model_folder, REVIEWS, **server) == "masked"
        assert [chosen(signed, TICKETS, **server), chosen(signed, TICKETS)] == ["llm", "nearest"]
    assert not requests


def test_nearest_keeps_the_signature_that_the_model_would_reject(cli, signed):
    drafts = parse_csv(cli("suggest", signed, TICKETS, "-k", 9).out)
    signatures, model = SIGNATURES.read_text().splitlines(), Classifier.load(signed)
    assert {row["drafter"] for row in drafts} == {"nearest"}
    for row in drafts:
        assert [s in row["text"] for s in signatures] == [s in row["revised"] for s in signatures]
    assert model.score([r["revised"] for r in drafts], [r["revised_label"] for r in drafts]) < 0.5


def test_auto_pairs_cure_signatures_with_no_help(cli, signed, tmp_path):
    assert cli("train", TICKETS, "--auto-pairs", "--out", tmp_path).code == 0
    rows = read_csv(TICKETS.with_name("tickets-test.csv"))
    test = [row["text"] for row in rows], [row["label"] for row in rows]
    assert Classifier.load(tmp_path).score(*test) > Classifier.load(signed).score(*test) + 0.2
