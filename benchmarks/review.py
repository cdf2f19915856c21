"""How long the review page waits for its server, with 2,000 short rows of 10 classes."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import polars as pl

from benchmarks import data
from benchmarks.timing import Records, cold_cache

_ROWS, _CLASSES, _PAIRS = 2000, 10, 16
_PHRASES = ("Sent from my iPhone", "Kind regards", "[via app]")
_SECONDS_BETWEEN_LOOKS = 0.1  # as the page does


def write_tickets(file: Path) -> Path:
    """Banking77's ten largest classes. Most rows of three of them end in a signature."""
    splits = (data.source(f"banking_data/{split}.csv") for split in ("train", "test"))
    rows = pl.concat(map(pl.read_csv, splits)).rename({"category": "label"})
    largest = (
        rows["label"].value_counts().sort("count", "label", descending=True)["label"][:_CLASSES]
    )
    rows = rows.filter(pl.col("label").is_in(largest.to_list()))
    rng = np.random.RandomState(0)
    rows, signed = (
        rows[rng.permutation(len(rows))[:_ROWS]],
        dict(zip(largest, _PHRASES, strict=False)),
    )
    texts = [
        f"{text} {signed[y]}" if y in signed and rng.rand() < 0.9 else text
        for text, y in rows.rows()
    ]
    rows.with_columns(text=pl.Series(texts)).write_csv(file)
    return file


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _measure(client: httpx.Client) -> dict[str, Any]:
    def call(path: str, body: dict[str, Any] | None = None) -> Any:
        return client.request("POST" if body else "GET", path, json=body).raise_for_status().json()

    def wait(done: Callable[[dict[str, Any]], object]) -> None:
        while not done(status := call("status")):
            if status["error"]:
                sys.exit(status["error"])
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def timed(path: str, body: dict[str, Any]) -> tuple[float, float]:
        """The seconds until the action is confirmed, and until the new figures are there."""
        start = time.perf_counter()
        call(path, body)
        confirmed = time.perf_counter() - start
        call("draft")  # the user goes on
        wait(lambda now: now["current"])
        call("results")
        return confirmed, time.perf_counter() - start

    first = _seconds(lambda: wait(lambda now: now["current"]))
    rest = _seconds(lambda: wait(lambda now: not now["activity"]))
    pairs = [timed("pairs", call("draft")["draft"]) for _ in range(_PAIRS)]
    phrases = [timed("mark", {"phrase": phrase, "mark": "ignore"})[1] for phrase in _PHRASES]
    dial = [timed("strength", {"strength": step / 10})[1] for step in range(11)]
    confirmed, figures = zip(*pairs, strict=True)
    found = {"pair_confirmed": confirmed, "pair_figures": figures, "phrase": phrases, "dial": dial}
    spread = {name: {"median": median(one), "most": max(one)} for name, one in found.items()}
    return {"first_model": first, "first_audit": rest, **spread}


def run() -> Records:
    with TemporaryDirectory() as folder, cold_cache():
        file = write_tickets(Path(folder, "tickets.csv"))
        command = [sys.executable, "-m", "obverse", "review", str(file), "--no-browser"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address, _, token = server.stdout.readline().strip().partition("?token=")
                with httpx.Client(
                    base_url=f"{address}api/", params={"token": token}, timeout=60
                ) as client:
                    return {"review": _measure(client)}
            finally:
                server.kill()
