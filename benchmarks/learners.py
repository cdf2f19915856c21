"""The alternatives to Obverse. Each takes training texts, their labels, a seed and texts to label.

None is stopped early: each follows its own documentation's recipe to the end.
"""

import time
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

_SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SETFIT_SHOTS, _SETFIT_ITERATIONS = 16, 20


class Outcome(NamedTuple):
    predictions: list[str]
    training_seconds: float
    predicting_seconds: float


def outcome(start: float, predict: Callable[[list[str]], Any], new: list[str]) -> Outcome:
    """For a model whose training began at `start` and has just ended."""
    trained = time.perf_counter()
    predictions = list(map(str, predict(new)))
    return Outcome(predictions, trained - start, time.perf_counter() - trained)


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


def tfidf(texts: list[str], labels: list[str], seed: int, new: list[str]) -> Outcome:
    """`tfidf_pipeline`, trained and then asked."""
    model, start = tfidf_pipeline(seed), time.perf_counter()
    return outcome(start, model.fit(texts, labels).predict, new)


def model2vec(texts: list[str], labels: list[str], seed: int, new: list[str]) -> Outcome:
    """Its own classifier, with its defaults, on static vectors. Distilling them is not timed."""
    from model2vec import StaticModel
    from model2vec.distill import distill
    from model2vec.train import StaticModelForClassification

    from benchmarks.data import WORK

    if not (folder := WORK / "model2vec").exists():
        distill(_SMALL_ENCODER).save_pretrained(folder)
    start, static = time.perf_counter(), StaticModel.from_pretrained(folder)
    model = StaticModelForClassification.from_static_model(model=static).fit(texts, labels)
    return outcome(start, model.to_pipeline().predict, new)


def setfit(texts: list[str], labels: list[str], seed: int, new: list[str]) -> Outcome:
    """The body is tuned on a few rows of each class, as SetFit intends. The head gets all."""
    from setfit import SetFitModel, Trainer, TrainingArguments

    start, model = time.perf_counter(), SetFitModel.from_pretrained(_SMALL_ENCODER)
    order = np.random.RandomState(seed).permutation(len(texts))
    classes = [[row for row in order if labels[row] == label] for label in sorted(set(labels))]
    shots = {texts[row]: index for index, own in enumerate(classes) for row in own[:_SETFIT_SHOTS]}
    with TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder,
            num_iterations=_SETFIT_ITERATIONS,
            seed=seed,
            save_strategy="no",
            report_to="none",
        )
        Trainer(model, settings).train_embeddings(list(shots), list(shots.values()))
    model.fit(texts, labels, num_epochs=1)
    return outcome(start, lambda some: model.predict(some, as_numpy=True), new)


def distilbert(texts: list[str], labels: list[str], seed: int, new: list[str]) -> Outcome:
    """Every weight is tuned, at `Trainer`'s rate. One epoch shows each source row 11 times."""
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
    tokenizer, names = AutoTokenizer.from_pretrained(name), sorted(set(labels))
    model = AutoModelForSequenceClassification.from_pretrained(
        name, id2label=dict(enumerate(names))
    )
    rows = [
        {**tokenizer(text, truncation=True), "label": names.index(label)}
        for text, label in zip(texts, labels, strict=True)
    ]
    with TemporaryDirectory() as folder:
        recipe: dict[str, Any] = {"per_device_train_batch_size": 32, "num_train_epochs": 1}
        recipe |= {"group_by_length": True, "save_strategy": "no", "report_to": "none"}
        settings = TrainingArguments(folder, seed=seed, **recipe)
        Trainer(model, settings, train_dataset=rows, processing_class=tokenizer).train()
    classify = pipeline("text-classification", model.eval(), tokenizer=tokenizer, batch_size=8)
    return outcome(start, lambda some: [one["label"] for one in classify(some)], new)
