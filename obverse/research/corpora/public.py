"""The public data sets, each as one table with the columns `split`, `text` and `label`.

Labels are class indices from the most negative up. Splits of pairs also have `revised`, and
`stand_in` marks rows that take the place of a file of the paper's.
"""

import html
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from obverse.errors import ObverseError, warn
from obverse.research.corpora.treebank import treebank_words

FileFetcher = Callable[[str], Path]
"""Takes the end of a pinned file's path, and returns a local copy of that file."""

WANG_CULOTTA = ("predicted", "annotated", "all")

# Rows of each label. The draws are disjoint, so a method chosen on `dev` has not seen `test`.
_DRAWS = {"test": 500, "dev": 300, "train": 300}
_DRAW_SEED = 0
_YELP_ROWS, _SHORT_TEST_ROWS = 120_000, 100
_PAPER_FILES = {
    "amazon_test": "amazon_balanced.tsv",
    "yelp_test": "yelp_balanced.tsv",
    "extra": "orig/extra.tsv",
}
_LABEL = pl.col("Sentiment").replace_strict({"Negative": 0, "Positive": 1}).alias("label")


def _reviews(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t").select(_LABEL, text="Text")


def _pairs(path: Path) -> pl.DataFrame:
    """Read a file in which each original is followed by its revision."""
    rows = _reviews(path)
    return rows.gather_every(2).with_columns(revised=rows["text"].gather_every(2, offset=1))


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def _labelled(rows: list[tuple[str, str]]) -> pl.DataFrame:
    return pl.DataFrame(
        {"label": [int(label) for label, _ in rows], "text": [text.strip() for _, text in rows]}
    )


def _draws(name: str, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Split `rows` into balanced, disjoint samples with no repeated text."""
    rows = rows.unique("text", keep="first", maintain_order=True)
    # RandomState's stream is frozen, so the draw is the same in every release of NumPy.
    rows = rows[np.random.RandomState(_DRAW_SEED).permutation(len(rows))]
    rank, start, draws = pl.int_range(pl.len()).over("label"), 0, {}
    for split, size in _DRAWS.items():
        draws[f"{name}_{split}"] = rows.filter(rank.is_between(start, start + size, closed="left"))
        start += size
    return draws


def _stack(splits: dict[str, pl.DataFrame]) -> pl.DataFrame:
    named = (rows.select(pl.lit(name).alias("split"), pl.all()) for name, rows in splits.items())
    return pl.concat(named, how="diagonal_relaxed")


def imdb(fetch: FileFetcher) -> pl.DataFrame:
    """Kaushik et al.'s pairs, with De Raedt et al.'s out-of-domain and baseline sets."""
    splits = {name: _pairs(fetch(f"/{name}_paired.tsv")) for name in ("train", "dev", "test")}
    amazon = [
        (str(label), html.unescape(line))
        for product in ("electronics", "kitchen")
        for label, polarity in enumerate(("negative", "positive"))
        for line in _lines(fetch(f"{product}/review_{polarity}"))
    ]
    splits["tweets_test"] = _reviews(fetch("semeval_balanced.tsv"))
    splits |= _draws("amazon", _labelled(amazon))
    splits |= _draws("yelp", _reviews(fetch("yelp_test.tsv")))
    known = pl.concat([splits["train"], splits["dev"], splits["test"]])["text"]
    splits["extra"] = _reviews(fetch("iid_sa_test.tsv")).filter(
        ~pl.col("text").is_in(known.implode())
    )
    for setting in WANG_CULOTTA:
        cells = [line.rsplit("\t", 1) for line in _lines(fetch(f"by_{setting}_causal.csv"))]
        splits[f"wang_culotta_{setting}"] = _labelled([(label, text) for text, label in cells])
    splits["sst_dev"] = _sentences(fetch("stsa.binary.dev"))
    return _stack(splits).with_columns(stand_in=pl.col("split").is_in(list(_PAPER_FILES)))


def imdb_paper(fetch: FileFetcher) -> pl.DataFrame:
    """`imdb`, with each stand-in replaced by the paper's own file if `fetch` can get it."""
    rows = imdb(fetch)
    for split, ending in _PAPER_FILES.items():
        try:
            own = _stack({split: _reviews(fetch(ending))}).with_columns(stand_in=False)
        except ObverseError as error:
            warn(f"a stand-in takes the place of {split}. {error}")
        else:
            rows = pl.concat([rows.filter(pl.col("split") != split), own], how="diagonal_relaxed")
    return rows


def _sentences(path: Path) -> pl.DataFrame:
    return _labelled([(line[0], line[2:]) for line in _lines(path)])


def _treebank(stem: str) -> Callable[[FileFetcher], pl.DataFrame]:
    splits = ("train", "dev", "test")
    return lambda fetch: _stack({name: _sentences(fetch(f"{stem}.{name}")) for name in splits})


def star_ratings(texts: Sequence[str], labels: Sequence[str], name: str) -> pl.DataFrame:
    """Tokenise rated reviews, and split up to 120,000 of them 10:1:1, as Xin et al. do.

    Args:
        texts: The reviews.
        labels: Their ratings, from 1 to 5 or from 0 to 4.
        name: What to call the data in an error message.
    """
    stars = pl.Series(labels).str.extract(r"(\d+(\.\d+)?)").cast(pl.Float64)
    if stars.has_nulls() or sorted(set(stars)) not in ([0, 1, 2, 3, 4], [1, 2, 3, 4, 5]):
        raise ObverseError(f"The labels of {name} must be the ratings 1 to 5, or 0 to 4.")
    rows = pl.DataFrame({"label": (stars.rank("dense") - 1).cast(pl.Int64), "text": texts})
    rows = rows.unique("text", keep="first", maintain_order=True)
    rows = rows[np.random.RandomState(_DRAW_SEED).permutation(len(rows))[:_YELP_ROWS]]
    words = [" ".join(treebank_words(text.replace("\\n", " "))) for text in rows["text"]]
    held_out = len(rows) // 12
    rows = rows.with_columns(text=pl.Series(words)).filter(pl.col("text") != "")
    test, dev, train = rows[:held_out], rows[held_out : 2 * held_out], rows[2 * held_out :]
    return _stack({"train": train, "dev": dev, "test": test})


def yelp5(fetch: FileFetcher) -> pl.DataFrame:
    """10,000 Yelp reviews, which stand in for the 120,000 of Xin et al."""
    rows = pl.concat(pl.read_csv(fetch(f"yelp/{name}.csv")) for name in ("dev", "test"))
    ratings = star_ratings(rows["text"].to_list(), rows["label2"].to_list(), "yelp5")
    return ratings.with_columns(stand_in=True)


def yelp_short(fetch: FileFetcher) -> pl.DataFrame:
    """Two-class Yelp reviews. The 100 shortest of each class are the test split."""
    rows = _reviews(fetch("yelp_test.tsv")).unique("text", keep="first", maintain_order=True)
    short = pl.col("text").str.len_chars().rank("ordinal").over("label") <= _SHORT_TEST_ROWS
    return _stack({"train": rows.filter(~short), "test": rows.filter(short)})


CORPORA: dict[str, Callable[[FileFetcher], pl.DataFrame]] = {
    "imdb": imdb,
    "imdb_paper": imdb_paper,
    "sst2": _treebank("stsa.binary"),
    "sst5": _treebank("stsa.fine"),
    "rt": _treebank("rt-polarity.all"),
    "yelp5": yelp5,
    "yelp_short": yelp_short,
}


def without_markup(column: str) -> pl.Expr:
    """The column with each run of `<br />` replaced by a space."""
    return pl.col(column).str.replace_all(r"\s*(<br\s*/?>\s*)+", " ").str.strip_chars()
