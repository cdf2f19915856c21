"""Four public tasks whose production rows come from another source than their training rows."""

import zipfile
from pathlib import PurePosixPath
from typing import NamedTuple

import chardet
import numpy as np
import polars as pl

from obverse.errors import ObverseError
from obverse.research.corpora.public import FileFetcher

_EVENTS = (
    "Queensland_Floods", "Boston_Bombings", "Alberta_Floods", "West_Texas_Explosion",
    "Sandy_Hurricane", "Oklahoma_Tornado",
)  # fmt: skip
# What tells a retweet from its original, and one copy of a text from another.
_NOT_THE_TEXT = r"(?i)\brt\b|@\w+|https?://\S+|\W"


class ShiftedRows(NamedTuple):
    """Tables of `text` and `label`, each in a random order. No two hold the same text.

    Attributes:
        training: The rows to train on.
        alike: Other rows from the same source, if it has any.
        shifted: Rows from elsewhere.
    """

    training: pl.DataFrame
    alike: pl.DataFrame
    shifted: pl.DataFrame


def crisis(source: FileFetcher, score_on: str) -> ShiftedRows:
    """CrisisLexT6: tweets of two disasters, and of four others. Development swaps the events."""
    events, first = [], 2 if score_on == "dev" else 0
    for event in _EVENTS:
        rows = pl.read_csv(source(f"{event}-ontopic_offtopic.csv"), infer_schema=False)
        label = pl.col(" label").replace_strict({"on-topic": "disaster", "off-topic": "other"})
        events.append(rows.select(text=" tweet", label=label, event=pl.lit(event)))
    every = _distinct(pl.concat(events))
    place = pl.int_range(pl.len()).over("event") - (3000 if score_on == "dev" else 0)
    own = pl.col("event").is_in(_EVENTS[first : first + 2])
    return _tables(
        every.filter(own, place.is_between(0, 999)),
        every.filter(own, place.is_between(1000, 1999)),
        every.filter(~own, place.is_between(0, 499)),
    )


def hateval(source: FileFetcher, score_on: str) -> ShiftedRows:
    """HatEval, whose test tweets were collected with other keywords than its training tweets."""
    _refuse_development("hateval", score_on)

    def split(name: str) -> pl.DataFrame:
        texts, labels = (
            source(f"hate/{name}_{part}.txt").read_bytes().decode().removesuffix("\n").split("\n")
            for part in ("text", "labels")
        )
        names = [("harmless", "hateful")[int(label)] for label in labels]
        return pl.DataFrame({"text": texts, "label": names, "split": name})

    every = _distinct(pl.concat([split("train"), split("test")]))
    own = every.filter(split="train")
    return _tables(own[:4000], own[4000:6000], every.filter(split="test")[:2000])


def news(source: FileFetcher, score_on: str) -> ShiftedRows:
    """ISOT's articles, whose real ones are all from Reuters, and those of Horne and Adalı."""
    _refuse_development("news", score_on)
    files = {"real": "True_sample.csv", "fake": "Fake_sample.csv"}
    own = [
        pl.read_csv(source(file)).select("text", label=pl.lit(label))
        for label, file in files.items()
    ]
    with zipfile.ZipFile(source("Horne2017_FakeNewsData.zip")) as archive:
        articles = [
            (_decoded(archive.read(name)), path.parent.name.lower())
            for name in sorted(archive.namelist())
            if (path := PurePosixPath(name)).suffix == ".txt" and path.parent.name.lower() in files
        ]
    every, place = _distinct(pl.concat(own)), pl.int_range(pl.len()).over("label")
    return _tables(
        every.filter(place < 300),
        every.filter(place.is_between(300, 599)),
        _distinct(pl.DataFrame(articles, ["text", "label"], orient="row")),
    )


def issues(source: FileFetcher, score_on: str) -> ShiftedRows:
    """NLBSE'24: the issues of one repository, and of four others. Development swaps them."""
    own, split = ("microsoft/vscode", "train") if score_on == "dev" else ("facebook/react", "test")
    text = pl.concat_str("title", "body", separator="\n\n", ignore_nulls=True)
    every = pl.concat(
        pl.read_csv(source(f"issues_{name}.csv")).with_columns(text=text, split=pl.lit(name))
        for name in ("train", "test")
    )
    every = _distinct(every)
    others = every.filter(pl.col("repo") != own, split=split)
    return _tables(every.filter(repo=own), every.clear(), others[:600])


def _decoded(article: bytes) -> str:
    found = chardet.detect(article, include_encodings=["utf-8", "cp1252"])
    return article.decode(found["encoding"] or "cp1252", errors="replace")


def _distinct(rows: pl.DataFrame) -> pl.DataFrame:
    """The `rows` in a fixed random order, without empty texts, copies and retweets."""
    rows = rows[np.random.RandomState(0).permutation(len(rows))]
    words = pl.col("text").str.replace_all(_NOT_THE_TEXT, "").str.to_lowercase()
    return rows.filter(words != "", words.is_first_distinct())


def _tables(*parts: pl.DataFrame) -> ShiftedRows:
    return ShiftedRows(*(part.select(pl.col("text").str.strip_chars(), "label") for part in parts))


def _refuse_development(name: str, score_on: str) -> None:
    if score_on != "test":
        raise ObverseError(f"{name} has no development rows. Develop on crisis and issues.")
