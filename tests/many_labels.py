"""Made-up rows of many labels, and classifiers of them whose behaviour is known exactly."""

import zlib

import numpy as np

from obverse import load_scorer
from obverse.io.examples import Examples
from obverse.io.questions import LabelSet
from tests.samples import write_csv

LABELS = [f"t{n}" for n in range(70)]  # more than an int64 has bits for
SIGNATURE = "Sent from my phone"


def rows(count=600, labels=LABELS[:28], seed=0, signed=()):
    """A row has the word `xt3` if it has the label `t3`. The `signed` ones end in the signature."""
    rng, found = np.random.default_rng(seed), Examples("rows")
    for row in range(count):
        own = LabelSet(map(str, rng.choice(labels, rng.choice(3, p=[0.2, 0.5, 0.3]))))
        words = [*(f"x{label}" for label in own), *(f"w{n}" for n in rng.integers(300, size=5))]
        is_signed = set(signed) & (set(own) or {None})
        found.add(
            row + 2, f"{' '.join(rng.permutation(words))}. {SIGNATURE * bool(is_signed)}", own
        )
    return found


def file_of(path, examples):
    cells = zip(examples.texts, map(",".join, examples.labels), strict=True)
    return write_csv(path, [("text", "label"), *cells])


def function(labels=LABELS[:28], noise=0.0, seed=0, extra=lambda text, label: 0):
    """Its log-odds are 3 with a label's word and -3 without, plus `noise`, plus what is `extra`."""

    def classify(texts):
        answers = []
        for text in texts:
            words = text.lower().partition(".")[0].split()
            rng = np.random.default_rng([seed, zlib.crc32(" ".join(words).encode())])
            odds = [6 * (f"x{y}" in words) - 3 + extra(text, y) for y in labels]
            chances = 1 / (1 + np.exp(-(odds + noise * rng.normal(size=len(labels)))))
            answers.append(dict(zip(labels, chances, strict=True)))
        return answers

    return classify


def scorer(*arguments, **options):
    return load_scorer(function(*arguments, **options), multi_label=True, timeout=None)


fair = function()
leaning = function(extra=lambda text, label: 5 * (label == "t3" and SIGNATURE in text))
silent = function(extra=lambda *_: -9)
without_t5 = function(extra=lambda _, label: -9 * (label == "t5"))
