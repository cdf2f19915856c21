"""Generated files for a comparison: three classes, each with its own noun in training."""

import numpy as np

from obverse.research.settings.comparisons import ComparisonStudy
from tests.samples import SMALL_ENCODER, write_csv

WORDS = {
    "bad": ("awful", "dire", "dreary"),
    "good": ("lovely", "superb", "pleasant"),
    "so-so": ("average", "ordinary", "passable"),
}
NOUNS = ("train to the coast", "bowl of onion soup", "chamber music concert")
_STARTS = ("The", "I found that the", "Frankly, the", "We agreed that the", "Last week the")
_ENDS = ("", " overall", " at times", " from the start")


def write_files(folder, rows=45, revised=12):
    """train.csv, whose first rows have a revision, and test.csv, where the nouns mislead."""
    rng, labels = np.random.default_rng(0), list(WORDS)
    train = [("text", "label", "revised", "revised_label")]
    test = [("text", "label", "topic")]
    for row in range(rows):
        own, other = labels[row % 3], labels[(row + 1 + row // 3 % 2) % 3]
        frame = f"{rng.choice(_STARTS)} {{}} was {{}}{rng.choice(_ENDS)}.".format
        revision = (frame(NOUNS[row % 3], rng.choice(WORDS[other])), other)
        text = frame(NOUNS[row % 3], rng.choice(WORDS[own]))
        train.append((text, own, *(revision if row < revised else ("", ""))))
        noun = NOUNS[row // 3 % 3]
        test.append((f"Well, the {noun} seemed {rng.choice(WORDS[own])}.", own, noun))
    write_csv(folder / "train.csv", train)
    write_csv(folder / "test.csv", test)
    return folder


def study(**changes):
    usual = {
        "data": "train.csv",
        "pairs": "train.csv",
        "tests": ["test.csv"],
        "text": "text",
        "label": "label",
        "encoder": SMALL_ENCODER,
        "methods": ["original", "recommended"],
        "k": [6],
        "seeds": 2,
    }
    return ComparisonStudy(**usual | changes)
