"""The server's guards, and the command that starts it."""

import shutil

import httpx
import pytest

from tests.review.running import CHATS, TICKETS, Tab, opened, reviewing
from tests.samples import PAIRS, REVIEWS, read_csv

PAIR = {"text": ["=Fine."], "labels": ["positive"], "revised": ["Poor."], "target": ["negative"]}


@pytest.fixture
def client(tmp_path):
    client = Tab(opened(REVIEWS, tmp_path)).client
    (tmp_path / "review.json").unlink()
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


def test_the_page_has_a_strict_policy(client):
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]


def test_a_wrong_action_changes_nothing(client, tmp_path):
    def mark(*remedy):
        return "mark", {"remedies": [remedy], "mark": "cure"}

    for path, body, status in [
        ("pairs", PAIR | {"target": ["neutral"]}, 400),
        ("pairs", PAIR | {"target": []}, 400),
        ("pairs", PAIR | {"revised": ["=Fine."]}, 400),
        ("pairs", PAIR | {"revised": ["Poor.", "Very."]}, 400),
        ("pairs", PAIR | {"revised": ["x" * 1_000_001]}, 413),
        ("production/label", {"text": [" "], "labels": ["positive"]}, 400),
        (*mark("ignore", " "), 400),
        (*mark("ignore_pattern", "("), 400),
        (*mark("ignore_pattern", ".*"), 400),
        (*mark("strip", "words"), 400),
        (*mark("balance_by", "source"), 400),
        (*mark("encoder", "another"), 422),
        ("strength", {"strength": 2}, 422),
    ]:
        assert client.post(f"/api/{path}", json=body).status_code == status, body
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--dir production.csv", "--dir must be a folder, and production.csv is a file."),
        ("--dir production.csv/more", "--dir must be a folder, and production.csv is a file."),
        ("--dir . --production production.csv", "would change production.csv"),
        ("--group source", "has the column 'source' (--group)"),
        ("--balance-by source", "no column 'source' (--balance-by)"),
        ("--describe spam=junk", "--describe"),
        ("--rename a=b", "--base"),
        ("--base production.csv", "does not unpickle"),
    ],
)
def test_wrong_flags_are_refused_before_anything_is_written(
    cli, tmp_path, monkeypatch, flags, said
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CHATS, "production.csv")
    assert said in " ".join(cli("review", TICKETS, "--no-browser", *flags.split()).err.split())
    assert [one.name for one in tmp_path.iterdir()] == ["production.csv"]


@pytest.mark.services
def test_a_killed_server_loses_nothing_and_changes_no_input(tmp_path, cli):
    flags = REVIEWS, "--pairs", PAIRS, "--ignore", "the", "--production", CHATS, "--dir", tmp_path
    before = PAIRS.read_bytes(), CHATS.read_bytes()

    def call(url, path, body=None):
        address, method = url.replace("/?", f"/api/{path}?"), "POST" if body else "GET"
        answer = httpx.request(method, address, json=body, timeout=600, trust_env=False)
        return answer.raise_for_status().json()

    with reviewing(*flags) as url:
        assert "Another review is using" in cli("review", *flags).err
        call(url, "pairs/remove", call(url, "pairs")["pairs"][0])
        call(url, "mark", {"remedies": [["ignore", "THE"]], "mark": "matters"})
        row = call(url, "production/next")["row"]
        call(url, "production/label", row | {"labels": ["negative"]})
    with reviewing(*flags) as url:
        assert (call(url, "pairs")["count"], (tmp_path / "ignore.txt").read_text()) == (15, "")
        assert call(url, "production/next")["row"] != row
    assert read_csv(tmp_path / "production.csv") == [{"text": row["text"][0], "label": "negative"}]
    assert (PAIRS.read_bytes(), CHATS.read_bytes()) == before


def test_a_report_without_examples_quotes_no_text(cli, tmp_path):
    def quoted(*flags):
        cli("train", REVIEWS, "--pairs", PAIRS, "--out", tmp_path, *flags)
        page = (tmp_path / "report.html").read_text()
        assert "held-out pairs" in page
        return [word for word in ("coffee", "carriage", "scones") if word in page]

    assert (len(quoted()), quoted("--no-examples")) == (3, [])
