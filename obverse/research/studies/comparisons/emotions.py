"""`emotions`: GoEmotions, whose comments have one or more of 28 labels."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from obverse.io.examples import Examples
from obverse.io.questions import LabelSet, Questions
from obverse.language.phrases import add_phrase
from obverse.research.corpora.public import FileFetcher
from obverse.research.studies.comparisons.intents import OWN_SIGNATURE, known_signatures
from obverse.research.studies.comparisons.seed_data import Predict, SeedData, Setup, scores_on

_SIGNED_LABELS, _COMMONEST_LABELS = 3, 10


class Emotions:
    """Builds each seed's data. A seed draws three of the ten commonest labels to sign.

    Args:
        source: Fetches the pinned files.
        score_on: `test` or `dev`.
    """

    question: ClassVar[str] = (
        "Which of 28 emotions does a comment show? It may show several. In `signed`, the training "
        "rows of three labels end in that label's signature, and each scored text in a random one "
        "of the three. `ignore` has the same rows, and ignores the signatures."
    )
    seeds_vary: ClassVar[str] = "the validation folds, the signed labels and their signatures"
    setups: ClassVar[tuple[str, ...]] = ("signed", "ignore")

    def __init__(self, source: FileFetcher, score_on: str) -> None:
        self._training, self._scored = _read(source, "train"), _read(source, score_on)

    def __call__(self, seed: int, k: int) -> SeedData:
        training, scored, random = self._training, self._scored, np.random.RandomState(seed)
        counts = training.counts
        commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:_COMMONEST_LABELS]
        labels, phrases = (
            random.choice(pool, _SIGNED_LABELS, replace=False).tolist()
            for pool in (commonest, known_signatures())
        )
        texts = list(training.texts)
        for label, phrase in zip(labels, phrases, strict=True):
            for row in np.flatnonzero(random.rand(len(texts)) < OWN_SIGNATURE):
                if label in training.labels[row]:
                    texts[row] = add_phrase(texts[row], phrase)
        at_random = random.choice(phrases, len(scored.texts)).tolist()
        mixed = replace(scored, texts=list(map(add_phrase, scored.texts, at_random)))
        plain = Setup(training, choices={"multi_label": True})
        signed = replace(
            plain,
            training=replace(training, texts=texts),
            measure=partial(_measure, mixed, training.questions),
        )
        ignoring = replace(signed, choices={**plain.choices, "ignore": phrases})
        setups = {"": plain, "signed": signed, "ignore": ignoring}
        return SeedData(setups, partial(_measure, scored, training.questions))


def _read(source: FileFetcher, split: str) -> Examples:
    names = source("data/original/labels.txt").read_text(encoding="utf-8").split()
    file = source(f"data/original/{split}.tsv")
    rows = pl.read_csv(file, separator="\t", has_header=False, infer_schema=False)
    examples = Examples(f"GoEmotions' {split} file")
    for number, (text, places, _) in enumerate(rows.iter_rows(), 1):
        examples.add(number, text, LabelSet(names[int(at)] for at in places.split(",")))
    return examples


def _measure(rows: Examples, questions: Questions, predict: Predict) -> dict[str, float]:
    scores = scores_on(rows, questions, predict)
    return {name: 100 * scores[name] for name in ("macro_f1", "micro_f1")}
