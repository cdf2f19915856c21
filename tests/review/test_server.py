"""The review's routes and files, without a browser."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from obverse.io.examples import clean
from obverse.io.inputs import read_inputs
from obverse.records import Pair
from obverse.review import state as review_module
from obverse.review.decisions import Decisions
from obverse.review.server import make_app
from obverse.review.state import Review, ReviewJob
from obverse.spec import TrainSpec
from tests.review.running import reviewing
from tests.samples import PAIRS, REVIEWS, read_csv
from tests.services.cluster import until

INPUTS, ADDRESS = read_inputs(REVIEWS, TrainSpec()), "http://127.0.0.1:1234"
PAIR = {"text": "=Fine.", "label": 1, "revised": ["Poor."], "target": 0}


def review_in(folder):
    return Review(ReviewJob(str(REVIEWS), INPUTS, TrainSpec(), folder, folder / "model"))


@pytest.fixture
def client(tmp_path):
    client = TestClient(make_app(review_in(tmp_path), 1234, "secret"), ADDRESS)
    client.params = {"token": "secret"}
    return client


@pytest.mark.parametrize(
    "change",
    [
        {"params": {"token": "wrong"}},
        {"params": {"token": "é"}},
        {"headers": {"Host": "other.example:1234"}},
        {"headers": {"Origin": "http://127.0.0.1:1235"}},
        {"headers": {"Origin": "null"}},
    ],
)
def test_a_request_from_elsewhere_is_refused(client, tmp_path, change):
    answers = client.get("/", **change), client.post("/api/pairs", json=PAIR, **change)
    assert [answer.status_code for answer in answers] == [403, 403]
    assert not list(tmp_path.iterdir())


def test_production_rows_judge_the_phrases_and_are_listed_when_mended(tmp_path):
    file, spec = REVIEWS.with_name("tickets.csv"), TrainSpec()
    spec = spec.but(production=[str(REVIEWS.with_name("chats-labelled.csv"))])
    review = Review(ReviewJob(str(file), read_inputs(file, spec), spec, tmp_path, tmp_path / "m"))
    thread = threading.Thread(target=review.work)
    thread.start()
    try:
        until(lambda: review.findings or review.status()["error"], "the audit")
    finally:
        review.stop()
        thread.join()
    assert [one.basis for one in review.findings if one.shortcut] == ["production"] * 3
    labels = {row["text"]: row["label"] for row in read_csv(spec.production[0])}
    mended = review.results()["mended"]["rows"]
    assert len(mended) > 10
    assert all(labels[row["text"]] == row["label"] for row in mended)


def test_the_page_has_a_strict_policy(client):
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("pairs", PAIR | {"target": 2}, 400),
        ("pairs", PAIR | {"revised": ["=Fine."]}, 400),
        ("pairs", PAIR | {"revised": ["x" * 1_000_001]}, 413),
        ("mark", {"phrase": " ", "mark": "ignore"}, 400),
        ("strength", {"strength": 2}, 422),
    ],
)
def test_a_wrong_action_changes_nothing(client, tmp_path, path, body, status):
    assert client.post(f"/api/{path}", json=body).status_code == status
    assert not list(tmp_path.iterdir())


def test_actions_from_two_tabs_are_neither_lost_nor_doubled(client, tmp_path):
    bodies = [PAIR | {"revised": [f"Poor {number % 6}."]} for number in range(12)]
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda body: client.post("/api/pairs", json=body).raise_for_status(), bodies))
    rows = read_csv(tmp_path / "pairs.csv")
    assert (len(rows), {row["text"] for row in rows}) == (6, {"'=Fine."})


def test_what_the_user_added_to_the_pairs_file_stays(client, tmp_path):
    (tmp_path / "pairs.csv").write_text("Text;Label;Revised;note\nNot yet done.;positive;;ask Jo\n")
    client.post("/api/pairs", json=PAIR).raise_for_status()
    assert client.get("/api/pairs").json()["count"] == 1
    client.post("/api/pairs/remove", json=PAIR).raise_for_status()
    assert [row["note"] for row in read_csv(tmp_path / "pairs.csv")] == ["ask Jo"]


TEXTS = st.text("a =',\";\n\té中", min_size=1).map(clean).filter(bool)


@given(
    st.lists(
        st.tuples(TEXTS, TEXTS).filter(lambda two: two[0] != two[1]),
        min_size=1,
        max_size=4,
        unique=True,
    )
)
def test_pairs_are_read_back_as_they_were_accepted(tmp_path_factory, texts):
    decisions = Decisions(tmp_path_factory.mktemp("kept"), INPUTS.training)
    for text, revised in texts:
        decisions.add_pairs([Pair(0, text, 0, revised, 1)])
    assert [(pair.text, pair.revised) for pair in decisions.pairs().usable] == texts


def test_a_large_file_is_sampled_and_a_fault_is_shown_until_it_is_mended(tmp_path, monkeypatch):
    monkeypatch.setattr(review_module, "MOST_ROWS", 20)
    review = review_in(tmp_path)
    review.findings, review.suspect_labels = [], []
    (tmp_path / "pairs.csv").write_text("text,label,revised\nFine.,neutral,Poor.\n")
    worker = threading.Thread(target=review.work, daemon=True)
    worker.start()
    until(lambda: "neutral" in review.status()["error"], "the fault", 60)
    (tmp_path / "pairs.csv").unlink()
    until(lambda: review.status()["current"], "the model", 60)
    review.stop()
    worker.join()
    assert (review.results()["trials"][0]["size"], review.status()["error"]) == (20, "")


def test_a_killed_server_loses_nothing_and_changes_no_input(tmp_path, cli):
    flags, before = (
        (REVIEWS, "--pairs", PAIRS, "--ignore", "the", "--dir", tmp_path),
        PAIRS.read_bytes(),
    )

    def call(url, path, body=None):
        address = url.replace("/?", f"/api/{path}?")
        return (
            httpx.request("POST" if body else "GET", address, json=body).raise_for_status().json()
        )

    with reviewing(*flags) as url:
        call(url, "pairs/remove", call(url, "pairs")["pairs"][0])
        call(url, "mark", {"phrase": "THE", "mark": "matters"})
        assert "Another review is using" in cli("review", *flags).err
    with reviewing(*flags) as url:
        assert (call(url, "pairs")["count"], call(url, "shortcuts")["own"]) == (15, [])
    assert PAIRS.read_bytes() == before


def test_a_report_without_examples_quotes_no_text(cli, tmp_path):
    def quoted(*flags):
        cli("train", REVIEWS, "--pairs", PAIRS, "--out", tmp_path, *flags)
        page = (tmp_path / "report.html").read_text()
        assert "held-out pairs" in page
        return [word for word in ("coffee", "carriage", "scones") if word in page]

    assert (len(quoted()), quoted("--no-examples")) == (3, [])
