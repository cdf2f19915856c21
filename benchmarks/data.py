"""The benchmarks' real texts, from the pinned sources, and where their files are kept."""

import csv
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.research.corpora import sources

ROOT = Path(__file__).parents[1]
WORK = ROOT / "build" / "bench"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


class Labelled(NamedTuple):
    texts: list[str]
    labels: NDArray[np.int64]

    def take(self, rows: NDArray[np.int64]) -> "Labelled":
        return Labelled([self.texts[row] for row in rows], self.labels[rows])

    def sample(self, count: int) -> "Labelled":
        """Always the same rows. A smaller sample is the start of a larger one."""
        return self.take(np.random.RandomState(0).permutation(len(self.texts))[:count])


def source(ending: str) -> Path:
    return sources.fetch(*sources.pinned(ending), ROOT / ".obverse" / "downloads")


def _table(ending: str) -> Labelled:
    with source(ending).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    labels = np.array([row["Sentiment"] == "Positive" for row in rows], np.int64)
    return Labelled([row["Text"].replace("<br />", " ") for row in rows], labels)


def reviews(revised: bool = False, split: str = "train") -> Labelled:
    """The IMDb reviews of a split, of which 1,707 are for training, or their revisions."""
    both = _table(f"/{split}_paired.tsv")
    return both.take(np.arange(int(revised), len(both.texts), 2))


def tweets() -> Labelled:
    return _table("semeval_balanced.tsv")


def sst2(split: str) -> Labelled:
    lines = source(f"stsa.binary.{split}").read_text(encoding="utf-8").strip().split("\n")
    return Labelled([line[2:].strip() for line in lines], np.array([int(x[0]) for x in lines]))


def lexicon() -> dict[str, list[str]]:
    """WordNet's substitutes for the words of SST-2. They are kept, so NLTK is needed only once."""
    path = WORK / "lexicon.json"
    if not path.exists():
        from obverse.research.dca.paradigms import wordnet

        wordnet.fetch_packages()
        found = wordnet.build_lexicon([text.split() for text in sst2("train").texts])
        path.write_text(json.dumps({word: list(new) for word, new in found.items() if new}))
    return json.loads(path.read_bytes())
