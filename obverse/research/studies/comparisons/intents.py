"""`intents`: ten Banking77 classes, each with a signature planted in its rows."""

from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl

from obverse.language.phrases import add_phrase
from obverse.records import Record, joined
from obverse.research.corpora.public import FileFetcher
from obverse.research.studies.comparisons.seed_data import (
    PAIRS_VARY,
    Predict,
    SeedData,
    Setup,
    balanced_accuracy,
    examples_of,
    of_each_label,
    pairs_of,
    shuffled,
)

CLASSES, ROWS_PER_CLASS = 10, 60
OWN_SIGNATURE = 0.95
"""The share of a label's training rows that have its signature."""

_HELD_OUT_PER_CLASS = 40
_FEWEST_ROWS = 80


@dataclass(frozen=True)
class UnsignedRows:
    """One seed's classes, before anything is planted.

    Attributes:
        training: `text` and `label`, in random order.
        held_out: The same, for scoring.
        signatures: A signature for each label.
    """

    training: pl.DataFrame
    held_out: pl.DataFrame
    signatures: dict[str, str]


class Intents:
    """Builds each seed's data.

    Args:
        source: Fetches the pinned files.
        score_on: `test` for Banking77's test file, or `dev` for unused rows of its training file.
    """

    question: ClassVar[str] = (
        "Each of ten banking intents has its own signature in training. Is it ignored? `shuffled` "
        "gives each test text a random signature, `misspelt` the same less one character, and "
        "`unsigned` none. `never_signed` is the ceiling, `by_hand` deletes the signatures from "
        "every text, and `clean` shows what pairs cost where nothing is planted."
    )
    seeds_vary: ClassVar[str] = f"the classes and so the rows, the signatures, {PAIRS_VARY}"
    setups: ClassVar[tuple[str, ...]] = (
        "same_label",
        "ignore",
        "by_hand",
        "clean",
        "never_signed",
        "auto_pairs",
        "clean_auto_pairs",
    )

    def __init__(self, source: FileFetcher, score_on: str) -> None:
        self.score_on = score_on
        self._train, self._test = (
            pl.read_csv(source(f"banking_data/{split}.csv")).select(
                pl.col("text").str.strip_chars(), label="category"
            )
            for split in ("train", "test")
        )

    def sample(self, seed: int) -> UnsignedRows:
        """The classes, rows and signatures that this seed draws."""
        random = np.random.RandomState(seed)
        large = self._train.filter(pl.len().over("label") >= _FEWEST_ROWS)["label"].unique().sort()
        classes = random.choice(large.to_list(), CLASSES, replace=False).tolist()
        signatures = random.choice(known_signatures(), CLASSES, replace=False).tolist()
        rows = shuffled(self._train.filter(pl.col("label").is_in(classes)), seed)
        held_out = of_each_label(rows, ROWS_PER_CLASS, ROWS_PER_CLASS + _HELD_OUT_PER_CLASS)
        if self.score_on == "test":
            held_out = self._test.filter(pl.col("label").is_in(classes))
        training = of_each_label(rows, 0, ROWS_PER_CLASS)
        return UnsignedRows(training, held_out, dict(zip(classes, signatures, strict=True)))

    def __call__(self, seed: int, k: int) -> SeedData:
        sample, random = self.sample(seed), np.random.RandomState([seed, 1])
        phrases = list(sample.signatures.values())
        texts, labels = sample.training["text"].to_list(), sample.training["label"].to_list()
        planted = [
            sample.signatures[label] if random.rand() < OWN_SIGNATURE else random.choice(phrases)
            for label in labels
        ]
        signed = list(map(add_phrase, texts, planted))
        training = examples_of(sample.training.with_columns(text=pl.Series(signed)))
        unsigned = examples_of(sample.training)
        at_random = random.choice(phrases, len(sample.held_out))
        mixed, misspelt = (
            sample.held_out.with_columns(
                text=pl.Series(list(map(add_phrase, sample.held_out["text"], signatures)))
            )
            for signatures in (at_random, map(_misspelt, at_random))
        )

        # The pairs start from each class in turn, and end at a random row of another class.
        turn = pl.int_range(pl.len()).over("label")
        starts = sample.training.with_row_index().sort(turn, maintain_order=True)["index"][:k]
        ends = [random.choice(np.flatnonzero(np.not_equal(labels, labels[i]))) for i in starts]
        moves = list(zip(starts, ends, strict=True))
        keeping = [(signed[i], labels[i], texts[i], labels[i]) for i in starts]
        changing = [
            (signed[i], labels[i], add_phrase(texts[j], planted[i]), labels[j]) for i, j in moves
        ]
        clean = [(texts[i], labels[i], texts[j], labels[j]) for i, j in moves]

        def measure(predict: Predict) -> dict[str, float]:
            return {
                "shuffled": balanced_accuracy(mixed, predict),
                "misspelt": balanced_accuracy(misspelt, predict),
                "unsigned": balanced_accuracy(sample.held_out, predict),
            }

        setups = {
            "": Setup(training, pairs_of(changing, training)),
            "same_label": Setup(training, pairs_of(keeping, training)),
            "ignore": Setup(training, choices={"ignore": phrases}),
            "by_hand": Setup(unsigned, prepare=partial(_deleted, phrases)),
            "clean": Setup(unsigned, pairs_of(clean, unsigned)),
            "never_signed": Setup(unsigned),
            "auto_pairs": Setup(training, choices={"auto_pairs": True}),
            "clean_auto_pairs": Setup(unsigned, choices={"auto_pairs": True}),
        }
        return SeedData(setups, measure)


def known_signatures() -> list[str]:
    """Model-written signatures, greetings and tags."""
    return Path(__file__).with_name("signatures.txt").read_text(encoding="utf-8").splitlines()


def _misspelt(signature: str) -> str:
    """The `signature` without its middle letter."""
    letters = [at for at, character in enumerate(signature) if character.isalpha()]
    at = letters[len(letters) // 2]
    return signature[:at] + signature[at + 1 :]


def _deleted(signatures: list[str], text: Record) -> Record:
    """What a user would write in place of `--ignore`. It makes the signed rows the unsigned."""
    return reduce(lambda left, one: left.replace(one, ""), signatures, joined(text)).strip()
