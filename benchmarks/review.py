"""How long the review page waits for its server, with 2,000 short rows of 10 classes."""

import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import polars as pl

from benchmarks import data
from benchmarks.timing import Records, cold_cache

_ROWS, _CLASSES, _PAIRS, _LABELS = 2000, 10, 16, 64
_PHRASES = ("Sent from my iPhone", "Kind regards", "[via app]")
_SECONDS_BETWEEN_LOOKS = 0.15  # as the page does


def write_tickets(file: Path, production: Path | None = None) -> Path:
    """Banking77's ten largest classes. Most rows of three of them end in a signature.

    A file of `production` rows gets as many other texts, with no label.
    """
    splits = (data.source(f"banking_data/{split}.csv") for split in ("train", "test"))
    every = pl.concat(map(pl.read_csv, splits)).rename({"category": "label"})
    largest = (
        every["label"].value_counts().sort("count", "label", descending=True)["label"][:_CLASSES]
    )
    is_large, rng = pl.col("label").is_in(largest.to_list()), np.random.RandomState(0)
    rows, signed = every.filter(is_large), dict(zip(largest, _PHRASES, strict=False))
    rows = rows[rng.permutation(len(rows))[:_ROWS]]
    texts = [
        f"{text} {signed[y]}" if y in signed and rng.rand() < 0.9 else text
        for text, y in rows.rows()
    ]
    rows.with_columns(text=pl.Series(texts)).write_csv(file)
    if production:
        every.filter(~is_large).select("text").sample(_ROWS, seed=0).write_csv(production)
    return file


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _measure(client: httpx.Client) -> dict[str, Any]:
    def call(path: str, body: dict[str, Any] | None = None) -> Any:
        return client.request("POST" if body else "GET", path, json=body).raise_for_status().json()

    def wait(view: str) -> None:
        while (status := client.get("status", params={"view": view}).json())["activity"]:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        if status["error"]:
            sys.exit(status["error"])

    def timed(view: str, path: str, body: dict[str, Any]) -> tuple[float, float]:
        """The seconds until the action is confirmed, and until a `view` has the new figures."""
        start = time.perf_counter()
        call(path, body)
        confirmed = time.perf_counter() - start
        wait(view)
        call("overview")
        return confirmed, time.perf_counter() - start

    def until(path: str, found: Callable[[Any], Any]) -> Any:
        while not (value := found(call(path))):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return value

    def pair() -> tuple[float, float]:
        draft = until("draft", lambda got: got["ready"] and not got["draft"]["pending"] and got)
        return timed("pairs", "pairs", draft["draft"])

    def label(name: str) -> float:
        row = call("production/next")["row"]
        return timed("production", "production/label", row | {"labels": [name]})[1]

    def phrase(text: str) -> float:
        return timed("pairs", "mark", {"remedies": [["ignore", text]], "mark": "cure"})[1]

    first = _seconds(lambda: until("overview", lambda got: got["scores"]))
    rest = _seconds(lambda: wait("pairs"))
    confirmed, figures = zip(*(pair() for _ in range(_PAIRS)), strict=True)
    found = {
        "pair_confirmed": confirmed,
        "pair_figures": figures,
        "phrase": list(map(phrase, _PHRASES)),
        "dial": [timed("pairs", "strength", {"strength": step / 10})[1] for step in range(11)],
        "label": list(map(label, islice(cycle(call("overview")["about"]["labels"]), _LABELS))),
    }
    spread = {name: {"median": median(one), "most": max(one)} for name, one in found.items()}
    return {"first_model": first, "first_audit": rest, **spread}


def run() -> Records:
    with TemporaryDirectory() as folder, cold_cache():
        file = write_tickets(Path(folder, "tickets.csv"), Path(folder, "live.csv"))
        command = [sys.executable, "-m", "obverse", "review", str(file), "--no-browser"]
        command += ["--production", "live.csv"]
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
