"""The alternatives to Obverse. Each takes (text, label) rows, the pairs as rows, and texts."""

import time
from collections.abc import Callable
from itertools import count
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = list[tuple[str, int]]

_TUNING_TOKENS, _BATCH_SIZE = 128, 8
_SETFIT_ROWS = 256


class Outcome(NamedTuple):
    predictions: NDArray[np.int64]
    training_seconds: float
    predicting_seconds: float
    note: str


def outcome(start: float, predict: Callable[..., Any], texts: list[str], note: str = "") -> Outcome:
    """For a model whose training began at `start` and has just ended."""
    trained = time.perf_counter()
    predictions = np.asarray(predict(texts), np.int64)
    return Outcome(predictions, trained - start, time.perf_counter() - trained, note)


def _columns(rows: Rows) -> tuple[list[str], list[int]]:
    distinct = dict(rows)
    return list(distinct), list(distinct.values())


def tfidf(rows: Rows, sides: Rows, texts: list[str]) -> Outcome:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    start, words = (
        time.perf_counter(),
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
    )
    model = make_pipeline(words, LogisticRegression(C=10)).fit(*_columns(rows + sides))
    return outcome(start, model.predict, texts)


def setfit(rows: Rows, sides: Rows, texts: list[str], encoder: str, seconds: float) -> Outcome:
    """The body is tuned on the pairs for `seconds`. The head gets those and some rows."""
    from setfit import SetFitModel, Trainer, TrainingArguments
    from transformers import TrainerCallback

    class Cap(TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            control.should_training_stop |= time.perf_counter() - start > seconds

    def prompted(texts: list[str]) -> list[str]:
        return [f"query: {text}" for text in texts]

    start, model = time.perf_counter(), SetFitModel.from_pretrained(encoder)
    paired, paired_labels = _columns(sides)
    with TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder,
            _BATCH_SIZE // 2,
            max_length=_TUNING_TOKENS,
            save_strategy="no",
            report_to="none",
        )
        trainer = Trainer(model, settings, callbacks=[Cap()])
        trainer.train_embeddings(prompted(paired), paired_labels)
    model.model_body.max_seq_length = 512
    sample = [rows[row] for row in np.random.RandomState(0).permutation(len(rows))[:_SETFIT_ROWS]]
    known, labels = _columns(sample + sides)
    model.fit(prompted(known), labels, num_epochs=1)
    note = f"{trainer.st_trainer.state.global_step} steps; a head on {len(known)} rows"
    return outcome(start, lambda new: model.predict(prompted(new), batch_size=4), texts, note)


def distilbert(rows: Rows, sides: Rows, texts: list[str], seconds: float) -> Outcome:
    """Every weight is tuned for `seconds`, with one side of a pair in each batch."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.manual_seed(0)
    start, name = time.perf_counter(), "distilbert/distilbert-base-uncased"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name).train()
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    order = np.random.RandomState(0).permutation(len(rows))
    for step in count():
        if (done := (time.perf_counter() - start) / seconds) >= 1:
            break
        places = order.take(
            range(step * (_BATCH_SIZE - 1), (step + 1) * (_BATCH_SIZE - 1)), mode="wrap"
        )
        batch, labels = _columns([*(rows[row] for row in places), sides[step * 17 % len(sides)]])
        tokens = tokenizer(
            batch, padding=True, truncation=True, max_length=_TUNING_TOKENS, return_tensors="pt"
        )
        model(**tokens, labels=torch.tensor(labels)).loss.backward()
        optimiser.param_groups[0]["lr"] = 1e-4 * min(done / 0.1, (1 - done) / 0.9)
        optimiser.step()
        optimiser.zero_grad()

    @torch.inference_mode()
    def predict(new: list[str]) -> list[int]:
        model.eval()
        read = (tokenizer(text, truncation=True, return_tensors="pt") for text in new)
        return [int(model(**tokens).logits.argmax()) for tokens in read]

    return outcome(start, predict, texts, f"{step * _BATCH_SIZE} rows seen")
