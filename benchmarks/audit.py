"""How well `audit`, `test`, `augment` and `check --labels` work, on `intents`. Nothing is timed.

Three of ten classes get a signature. `python -m benchmarks.audit` scores the development seeds,
on which the audit's constants were chosen.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import data
from benchmarks.timing import Record, Records
from obverse import Classifier, audit_model, augment_rows, load_scorer
from obverse.evaluation.function_scorer import Classify
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.language.phrases import add_phrase
from obverse.model.session import Session
from obverse.proof.options import Expectations
from obverse.proof.outcomes import VARIED
from obverse.research.studies.comparisons.intents import Intents, UnsignedRows
from obverse.spec import TrainSpec
from obverse.workflow.suspect_labels import suspect_labels
from obverse.workflow.testing import check_behaviour

TEST_SEEDS, DEV_SEEDS = range(10), range(100, 110)

_PLANTED, _SIGNED_SHARE = 3, 0.95
_TOP_PHRASES = 5
_WRONG_LABELS = 30


def tfidf(texts: Sequence[str], labels: Sequence[str]) -> Classify:
    """A logistic regression on words and pairs of words, behind a function."""
    steps = TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=10, max_iter=500)
    model = make_pipeline(*steps).fit(texts, labels)
    return lambda new: [dict(zip(model.classes_, p, strict=True)) for p in model.predict_proba(new)]


def plant(
    texts: Sequence[str], labels: Sequence[str], signatures: dict[str, str], seed: int
) -> list[str]:
    """The texts, nearly all of them signed in the classes that have a signature."""
    random = np.random.RandomState([seed, 2])
    return [
        add_phrase(text, signatures[label])
        if label in signatures and random.rand() < _SIGNED_SHARE
        else text
        for text, label in zip(texts, labels, strict=True)
    ]


def _accuracy(function: Classify, texts: list[str], labels: list[str]) -> float:
    predicted = [max(answer, key=answer.get) for answer in function(texts)]
    return 100 * float(np.mean(np.equal(predicted, labels)))


def _wrong_labels_found(texts: list[str], labels: list[str], seed: int) -> float:
    """The percentage of the top suspects whose label was changed. A missing suspect is a miss."""
    random, noisy = np.random.RandomState([seed, 3]), Examples("rows")
    changed = set(random.choice(len(texts), _WRONG_LABELS, replace=False).tolist())
    for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
        others = sorted(set(labels) - {label})
        noisy.add(row, text, str(random.choice(others)) if row in changed else label)
    found = suspect_labels(Session(Inputs(noisy), TrainSpec()))[:_WRONG_LABELS]
    return 100 * sum(one.row in changed for one in found) / _WRONG_LABELS


def _figures(sample: UnsignedRows, seed: int) -> Iterator[tuple[str, float]]:
    clean, labels = sample.training["text"].to_list(), sample.training["label"].to_list()
    signatures = dict(list(sample.signatures.items())[:_PLANTED])
    signed, phrases = plant(clean, labels, signatures, seed), list(signatures.values())
    unseen, answers = sample.held_out["text"].to_list(), sample.held_out["label"].to_list()
    at_random = np.random.RandomState([seed, 4]).choice(phrases, len(unseen))
    shuffled = list(map(add_phrase, unseen, at_random))

    models: dict[str, list[Any]] = {
        "obverse": [Classifier().fit(texts, labels) for texts in (clean, signed)],
        "tfidf": [tfidf(texts, labels) for texts in (clean, signed)],
    }
    models["obverse"].append(Classifier(ignore=phrases).fit(signed, labels))
    models["tfidf"].append(tfidf(*augment_rows(signed, labels, ignore=phrases)))
    for name, (never_signed, misled, cured) in models.items():
        listed = audit_model(misled, signed, labels).phrases
        hits = [one.shortcut and one.phrase in phrases for one in listed]
        yield f"{name}_planted_found", 100 * sum(hits[:_TOP_PHRASES]) / _PLANTED
        yield f"{name}_planted_listed", 100 * sum(hits) / _PLANTED
        innocent = audit_model(never_signed, clean, labels).details
        yield f"{name}_false_alarms", sum(one.shortcut for one in innocent.findings + innocent.sets)
        for moment, model in (("before", misled), ("after", cured)):
            asked = Inputs(Examples("unseen", unseen)), TrainSpec(ignore=phrases), Expectations()
            outcomes = check_behaviour(load_scorer(model), *asked, built_in=False)
            of_phrases = [test for test in outcomes.tests if test.name != VARIED]
            worst = max(test.failures / test.cases for test in of_phrases)
            yield f"{name}_test_passed_{moment}", 100 * outcomes.passed
            yield f"{name}_worst_test_{moment}", 100 * worst
    never_signed, misled, cured = models["tfidf"]
    yield "tfidf_never_signed", _accuracy(never_signed, shuffled, answers)
    yield "tfidf_never_signed_on_unsigned", _accuracy(never_signed, unseen, answers)
    yield "tfidf_shuffled_before", _accuracy(misled, shuffled, answers)
    yield "tfidf_shuffled_after", _accuracy(cured, shuffled, answers)
    yield "wrong_labels_found", _wrong_labels_found(clean, labels, seed)


def measure(split: str, seeds: Sequence[int]) -> Record:
    """Each figure for each seed, and its mean. All but the false alarms are percentages."""
    intents, by_seed = Intents(data.source, split), dict[str, list[float]]()
    for seed in seeds:
        for name, value in _figures(intents.sample(seed), seed):
            by_seed.setdefault(name, []).append(round(value, 2))
        print(f"Seed {seed} is done.", file=sys.stderr)
    means = {name: round(float(np.mean(values)), 2) for name, values in by_seed.items()}
    return {"quality": means, "by_seed": by_seed, "seeds": list(seeds)}


def run() -> Records:
    return {"audit": measure("test", TEST_SEEDS)}


if __name__ == "__main__":
    print(json.dumps(measure("dev", DEV_SEEDS)["quality"], indent=1))
