"""A review in this process, with or without a socket, and `obverse review` as a real process."""

import subprocess
import sys
import time
from contextlib import contextmanager
from uuid import uuid4

from fastapi.testclient import TestClient

from obverse.review.job import ReviewJob
from obverse.review.opening import open_review
from obverse.review.server import make_app
from obverse.spec import TrainSpec
from tests.samples import ROOT

TICKETS, TICKETS_TEST, CHATS, CHATS_LABELLED = (
    ROOT / "examples" / f"{name}.csv"
    for name in ("tickets", "tickets-test", "chats", "chats-labelled")
)
SIGNATURES = (ROOT / "examples" / "signatures.txt").read_text().splitlines()


def opened(file, folder, group=None, base=None, **choices):
    folder.mkdir(exist_ok=True)
    job = ReviewJob(str(file), TrainSpec.of(**choices), folder, folder / "model", group, base)
    review, take_in_flags = open_review(job)
    take_in_flags()
    return review


def soon(condition):
    """The first true value. The limit only keeps a broken run from hanging."""
    deadline = time.monotonic() + 600
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return value


class Tab:
    """Calls a review's routes as the page does."""

    def __init__(self, review):
        self.review = review
        self.client = TestClient(make_app(review, 1234, "secret"), "http://127.0.0.1:1234")
        self.client.params = {"token": "secret"}

    def get(self, path, **query):
        return self.call("GET", path, None, query)

    def act(self, path, **body):
        action = uuid4().hex
        return self.call("POST", path, body, {"action": action}) | {"id": action}

    def call(self, method, path, body, query=()):
        params = {"token": "secret", **dict(query)}
        answer = self.client.request(method, f"/api/{path}", json=body, params=params)
        assert answer.status_code in (200, 400), answer.text
        return answer.json()

    def error(self, view):
        """What stops a view, if anything, once nothing is running."""
        soon(lambda: not self.review.advance(view).activity)
        return self.get("status", view=view)["error"]

    def view(self, name):
        assert self.error(name) == ""
        return self.get(name)


@contextmanager
def reviewing(*arguments):
    """Yields the page's URL. The server is then killed, with no chance to tidy up."""
    command = [sys.executable, "-m", "obverse", "review", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()
