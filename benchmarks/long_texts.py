"""What reading in windows finds in a long text, and what it costs in accuracy. Nothing is timed."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import balanced_accuracy_score

from benchmarks import data
from benchmarks.timing import Record, Records
from obverse import Classifier
from obverse.encoding.encoder import Encoder
from obverse.language.sentences import split_sentences
from obverse.research.corpora import shifted
from obverse.spec import DEFAULT_ENCODER

Rows = tuple[Sequence[str], Any]

_ROWS, _OTHER_TOKENS = 300, 1000
_LONG_ARTICLE_CHARACTERS = 2000
_INTENTS = "card_payment_fee_charged", "balance_not_updated_after_bank_transfer"


def accuracies(training: Rows, truncate: bool = False, **tests: Rows) -> dict[str, float]:
    """The held-out accuracy that `train` reports, and the balanced accuracy on each of `tests`."""
    model = Classifier(truncate=truncate).fit(*training)
    found = {name: balanced_accuracy_score(y, model.predict(x)) for name, (x, y) in tests.items()}
    found["held_out"] = model.as_model().training["held_out_accuracy"]
    return {name: round(100 * share, 1) for name, share in found.items()}


def other_texts(articles: list[str]) -> Iterator[list[str]]:
    """From the start of each of the `articles`, the sentences that first make 1,000 tokens."""
    encoder, split = Encoder(DEFAULT_ENCODER), list(map(split_sentences, articles))
    [markers] = map(len, encoder.tokenise([""]))
    for first in range(_ROWS):
        sentences = list(chain.from_iterable(split[first : first + 4]))
        counts = np.cumsum([len(tokens) - markers for tokens in encoder.tokenise(sentences)])
        assert counts[-1] >= _OTHER_TOKENS
        yield [one.strip() for one in sentences[: np.searchsorted(counts, _OTHER_TOKENS) + 1]]


def deciding_sentence(news: shifted.ShiftedRows) -> Record:
    """Half of the rows train and half test. The other text has nothing to do with the label."""
    articles = pl.concat([news.alike, news.shifted])["text"]
    others = list(other_texts([one for one in articles if len(one) > _LONG_ARTICLE_CHARACTERS]))
    requests = pl.read_csv(data.source("banking_data/train.csv"))
    requests = requests.filter(pl.col("category").is_in(_INTENTS))
    intents = data.Labelled(requests["text"].to_list(), requests["category"].to_numpy())

    def accuracy(rows: data.Labelled, place: float | None, truncate: bool = False) -> float:
        texts, labels = rows.sample(_ROWS)
        if place is not None:
            texts = [
                " ".join([*other[: (at := round(place * len(other)))], text, *other[at:]])
                for text, other in zip(texts, others, strict=True)
            ]
        test = texts[1::2], labels[1::2]
        return accuracies((texts[::2], labels[::2]), truncate, test=test)["test"]

    return {
        name: {
            "alone": accuracy(rows, None),
            "at_the_end_truncated": accuracy(rows, 1, truncate=True),
            "at_the_end": accuracy(rows, 1),
            "three_quarters_in": accuracy(rows, 0.75),
        }
        for name, rows in {"intents": intents, "sentiment": data.sst2("test")}.items()
    }


def both_ways(training: Rows, **tests: Rows) -> Record:
    return {
        "truncated": accuracies(training, True, **tests),
        "windows": accuracies(training, False, **tests),
    }


def _rows(table: pl.DataFrame) -> Rows:
    return table["text"].to_list(), table["label"].to_list()


def run() -> Records:
    news, issues = shifted.news(data.source, "test"), shifted.issues(data.source, "test")
    found = {
        "news": both_ways(_rows(news.training), own=_rows(news.alike), shifted=_rows(news.shifted)),
        "issues": both_ways(_rows(issues.training), shifted=_rows(issues.shifted)),
        "imdb": both_ways(data.reviews(), own=data.reviews(split="test")),
        "deciding_sentence": deciding_sentence(news),
    }
    return {"long_texts": {"quality": found}}
