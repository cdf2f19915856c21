"""The review folders that release 0.2.0 wrote. Release 0.1.0 had no review page."""

import json
import shutil
from shlex import split

import httpx
import pytest

from tests.release.stored import FIXTURES, SECOND, read
from tests.review.running import reviewing
from tests.services.cluster import until

REVIEWS = read(SECOND, "reviews")


@pytest.mark.parametrize("name", REVIEWS)
def test_a_review_goes_on_where_it_stopped(inputs, name):
    facts, before = REVIEWS[name], FIXTURES / SECOND / "reviews" / name
    folder = shutil.copytree(before, inputs / "reviews" / name)
    with reviewing(*split(facts["arguments"])) as url:

        def get(route):
            address = httpx.URL(url).copy_with(path=f"/api/{route}")
            return httpx.get(address, timeout=600, trust_env=False).raise_for_status().json()

        # The flags give a pair and a phrase that the user removed. Their digests keep them out.
        assert get("pairs")["count"] == facts["pairs"]
        for file in ("pairs.csv", "ignore.txt"):
            assert (folder / file).read_bytes() == (before / file).read_bytes()
        old, new = (json.loads((one / "review.json").read_bytes()) for one in (before, folder))
        assert {key: new[key] for key in old} == old

        until(lambda: get("status")["error"] or get("draft")["ready"], "the drafts")
        assert get("status")["error"] == ""
        # One row was paired and two were skipped.
        assert get("draft")["draft"]["row"] == facts["next_row"]
        assert "--strength 0.25" in get("results")["command"]
