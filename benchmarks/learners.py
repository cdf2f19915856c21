"""The alternatives to Obverse.

Each takes the old training rows, a few labelled ones from production, a seed, and new texts to
label. It returns an outcome for each way in which it can use the few.
"""

import time
from collections.abc import Callable
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

_ENCODER, _PROMPT = "intfloat/e5-small-v2", "query: "  # Obverse's own
_SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_CS = (1, 10, 100)
_SETFIT_ITERATIONS = 20
_REPEATS = 5


class Rows(NamedTuple):
    texts: list[str]
    labels: list[str]


class Outcome(NamedTuple):
    predictions: list[str]
    training_seconds: float
    predicting_seconds: float


Outcomes = dict[str, Outcome]


def outcome(start: float, predict: Callable[[list[str]], Any], new: list[str]) -> Outcome:
    """For a model whose training began at `start` and has just ended."""
    trained = time.perf_counter()
    predictions = list(map(str, predict(new)))
    return Outcome(predictions, trained - start, time.perf_counter() - trained)


def _counts(old: Rows, few: Rows) -> dict[str, Any]:
    """How often each of the old rows and then the few counts, in each way to use the few."""
    sizes = len(old.texts), len(few.texts)
    ways = {"added": (1, 1)}
    if few.texts:
        ways |= {"weighted": (1, sizes[0] // sizes[1]), "alone": (0, 1)}
    return {way: np.repeat(counts, sizes) for way, counts in ways.items()}


def _heads(
    start: float, encode: Callable[[list[str]], Any], old: Rows, few: Rows, new: list[str]
) -> Outcomes:
    """A logistic regression on what `encode` gives, for each way and C, each timed alone."""
    from sklearn.linear_model import LogisticRegression

    vectors, labels = encode(old.texts + few.texts), np.array(old.labels + few.labels)
    encoded = time.perf_counter()
    new_vectors = encode(new)
    encoding_new, outcomes = time.perf_counter() - encoded, {}
    for (way, counts), c in product(_counts(old, few).items(), _CS):
        began, rows = time.perf_counter(), np.flatnonzero(counts)
        head = LogisticRegression(C=c, class_weight="balanced", max_iter=500)
        head.fit(vectors[rows], labels[rows], counts[rows])
        found = outcome(began, head.predict, new_vectors)
        outcomes[f"{way}, C={c}"] = Outcome(
            found.predictions,
            found.training_seconds + encoded - start,
            found.predicting_seconds + encoding_new,
        )
    return outcomes


def tfidf_pipeline(seed: int) -> Any:
    """A logistic regression on words, pairs of words and runs of letters."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union

    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    return make_pipeline(features, LogisticRegression(C=10, max_iter=500, random_state=seed))


def tfidf(old: Rows, few: Rows, seed: int, new: list[str]) -> Outcomes:
    """The features of `tfidf_pipeline`, with each of the heads."""
    features = tfidf_pipeline(seed)[0]

    def encode(texts: list[str]) -> Any:
        return features.transform(texts) if texts is new else features.fit_transform(texts)

    return _heads(time.perf_counter(), encode, old, few, new)


def sentence_encoder(old: Rows, few: Rows, seed: int, new: list[str]) -> Outcomes:
    """Obverse's encoder, frozen, in sentence-transformers."""
    from sentence_transformers import SentenceTransformer

    start, model = time.perf_counter(), SentenceTransformer(_ENCODER)
    return _heads(start, lambda texts: model.encode(texts, prompt=_PROMPT), old, few, new)


def model2vec(old: Rows, few: Rows, seed: int, new: list[str]) -> Outcomes:
    """Its own classifier, with its defaults, on static vectors. Distilling them is not timed."""
    from model2vec import StaticModel
    from model2vec.distill import distill
    from model2vec.train import StaticModelForClassification

    from benchmarks.data import WORK

    if not (folder := WORK / "model2vec").exists():
        distill(_SMALL_ENCODER).save_pretrained(folder)
    outcomes = {}
    for way, counts in _counts(old, few).items():
        rows = (np.repeat(a + b, counts).tolist() for a, b in zip(old, few, strict=True))
        start, static = time.perf_counter(), StaticModel.from_pretrained(folder)
        model = StaticModelForClassification.from_static_model(model=static).fit(*rows)
        outcomes[way] = outcome(start, model.to_pipeline().predict, new)
    return outcomes


def setfit(old: Rows, few: Rows, seed: int, new: list[str]) -> Outcomes:
    """The body is tuned on the few rows, as SetFit intends, with its paper's 20 iterations."""
    from setfit import SetFitModel, Trainer, TrainingArguments

    start, model = time.perf_counter(), SetFitModel.from_pretrained(_SMALL_ENCODER)
    with TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder,
            num_iterations=_SETFIT_ITERATIONS,
            seed=seed,
            save_strategy="no",
            report_to="none",
        )
        classes = np.unique(few.labels, return_inverse=True)[1].tolist()
        Trainer(model, settings).train_embeddings(few.texts, classes)
    return _heads(start, model.encode, old, few, new)


def distilbert(old: Rows, few: Rows, seed: int, new: list[str]) -> Outcomes:
    """Every weight is tuned at `Trainer`'s rate: an epoch of the old rows, and one of the few.

    The second has the few five times over, beside as many old rows.
    """
    import torch
    from transformers import (
        AutoModelForSequenceClassification,
        AutoTokenizer,
        Trainer,
        TrainingArguments,
        pipeline,
    )

    torch.manual_seed(seed)
    start, name = time.perf_counter(), "distilbert/distilbert-base-uncased"
    tokenizer, names = AutoTokenizer.from_pretrained(name), sorted(set(old.labels))
    model = AutoModelForSequenceClassification.from_pretrained(
        name, id2label=dict(enumerate(names))
    )
    first, second = (
        [
            {**tokenizer(text, truncation=True), "label": names.index(label)}
            for text, label in zip(*rows, strict=True)
        ]
        for rows in (old, few)
    )
    recipe: dict[str, Any] = {"per_device_train_batch_size": 16, "num_train_epochs": 1}
    recipe |= {"group_by_length": True, "save_strategy": "no", "report_to": "none"}
    for rows in (first, second * _REPEATS + first[: len(second) * _REPEATS]):
        with TemporaryDirectory() as folder:
            settings = TrainingArguments(folder, seed=seed, **recipe)
            Trainer(model, settings, train_dataset=rows, processing_class=tokenizer).train()
    classify = pipeline("text-classification", model.eval(), tokenizer=tokenizer, batch_size=8)
    found = outcome(start, lambda some: [one["label"] for one in classify(some)], new)
    return {"tuned again": found}
