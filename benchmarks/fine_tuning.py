"""Ordinary fine-tuning of all-MiniLM-L6-v2, which makes the models that `cure` is measured on."""

import hashlib
import json
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.data import SMALL_ENCODER, WORK
from obverse.atomic import atomic_folder
from obverse.io.examples import Examples
from obverse.torch_training import Adam, share_done, shuffled_batches, train, warm_then_cool

_RATE, _BATCH, _TOKENS = 1e-4, 16, 128


def fine_tuned(rows: Examples, epochs: int, seed: int) -> Path:
    """The folder of a classifier with every layer tuned on the `rows`. It is trained only once."""
    key = json.dumps([rows.texts, rows.labels, epochs, seed]).encode()
    folder = WORK / "fine-tuned" / hashlib.sha256(key).hexdigest()[:16]
    if folder.exists():
        return folder
    torch.manual_seed(seed)
    names = dict(enumerate(rows.counts))
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_ENCODER, model_max_length=_TOKENS)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        SMALL_ENCODER, id2label=names, label2id={name: at for at, name in names.items()}
    )
    model.get_input_embeddings().sparse = True
    optimiser, labels = Adam(model, _RATE), torch.as_tensor(rows.classes)
    lengths = list(map(len, tokenizer(rows.texts, truncation=True)["input_ids"]))

    def epoch(index: int, rng: np.random.Generator) -> dict[str, float]:
        batches = shuffled_batches(lengths, _BATCH, rng)
        for step, batch in enumerate(batches):
            texts = [rows.texts[row] for row in batch]
            inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            pace = warm_then_cool(share_done(index, epochs, step, len(batches)))
            optimiser.step(model(**inputs, labels=labels[batch]).loss, pace)
        return {}

    train(model, optimiser, epoch, epochs, seed, "Fine-tuning")
    with atomic_folder(folder) as draft:
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
    return folder
